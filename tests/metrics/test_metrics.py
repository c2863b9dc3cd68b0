import numpy as np
import pytest
import torch

from monai_dental.metrics import RadialErrorMetric, ToothIoUMetric
from monai_dental.metrics.bootstrap import bootstrap
from monai_dental.metrics.tooth_iou import numbered_correctly


@pytest.mark.parametrize(("within_mm", "expected"), [(None, (2 + 0.5 + 3) / 3), (2, 2 / 3), (3, 1)])
def test_radial_error_uses_each_images_spacing_and_skips_what_is_unknown(within_mm, expected):
    truth = torch.tensor([[[20, 0], [3, 4]], [[0, 10], [np.nan, np.nan]], [[9, 9], [9, 9]]])
    metric = RadialErrorMetric(within_mm)
    metric(torch.zeros(3, 2, 2), truth, spacing=[[0.1, 0.1], [0.1, 0.3], [np.nan, np.nan]])
    assert metric.aggregate().item() == pytest.approx(expected)


def test_miou_pools_images_and_jaws_and_needs_the_exact_number():
    metric = ToothIoUMetric()
    for predicted, truth in (([11, 11, 11, 0, 18], [11, 11, 11, 11, 0]), ([11, 11, 32, 0, 0], [31, 31, 32, 0, 0])):
        metric(torch.tensor([[[predicted]]]), torch.tensor([[[truth]]]))
    assert metric.aggregate().item() == pytest.approx((3 / 8 + 1) / 2)
    assert numbered_correctly(metric.get_buffer()).item() == pytest.approx(2 / 3)


def test_the_bootstrap_resamples_patients_not_images():
    values = torch.tensor(np.random.default_rng(0).normal(size=100)).repeat_interleave(4)
    estimate = bootstrap(values, torch.mean, [str(index // 4) for index in range(400)])
    assert estimate.value == values.mean()
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std().item() / 10, rel=0.15)
