import numpy as np
import pytest
import torch
from monai.data import MetaTensor

from monai_dental.analysis.conventions import table
from monai_dental.transforms import ExpectedPointsd, Shrinkd, StretchTo, Warpd

IDS = ["S", "N", "Me", "C"]
FACE = np.array([table("mean")[id_] * (2 + 0.2j) + 50 + 50j for id_ in IDS])[:, None].view(float)


def test_a_missing_point_is_expected_on_the_mean_face_and_moves_with_the_label():
    label = np.vstack([FACE[:3], [np.nan, np.nan]])
    sample = Shrinkd(200, "label")({"image": MetaTensor(torch.rand(1, 400, 400)), "label": label})
    sample = Warpd([StretchTo((100, 100))], ["label", "expected_label"])(ExpectedPointsd(IDS)(sample))
    assert np.asarray(sample["expected_label"]) == pytest.approx((FACE + 0.5) / 4 - 0.5)
    assert sample["label"][3].isnan().all()


@pytest.mark.parametrize("ids", [["S", "N", "Me", "R"], ["S", "R", "UPM", "C"]])
def test_a_point_that_cannot_be_placed_stays_missing(ids):
    label = np.vstack([FACE[:3], [np.nan, np.nan]])
    np.testing.assert_array_equal(ExpectedPointsd(ids)({"label": label})["expected_label"], label)
