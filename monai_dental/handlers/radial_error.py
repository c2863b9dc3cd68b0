"""MRE and SDR as an ignite metric."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import torch
from monai.handlers import IgniteMetricHandler

from monai_dental.metrics.radial_error import RadialErrorMetric

logger = logging.getLogger(__name__)


class RadialError(IgniteMetricHandler):
    """``RadialErrorMetric`` for an evaluator that runs ``LandmarkInferer``, or ``DCeLR`` itself.

    Each image's own ``spacing`` comes from the batch, where ``Calibrated`` puts it.

    Args:
        within_mm: give the share of points at or under this distance instead of the mean error.

    Example:
        >>> from monai.engines import SupervisedEvaluator
        >>> batch = {"image": torch.tensor([[[3.0, 4.0]]]), "label": torch.zeros(1, 1, 2), "spacing": torch.ones(1, 2)}
        >>> evaluator = SupervisedEvaluator("cpu", [batch], torch.nn.Identity(), key_val_metric={"mre": RadialError()})
        >>> evaluator.run()
        >>> evaluator.state.metrics
        {'mre': 5.0}
    """

    def __init__(self, within_mm: float | None = None) -> None:
        super().__init__(RadialErrorMetric(within_mm), output_transform=lambda output: [output])
        self._is_mean = within_mm is None

    def update(self, output: Any) -> None:
        batches: Any = self._engine and self._engine.state.batch
        pairs = zip(output[0], batches, strict=True) if isinstance(batches, list) else [(output[0], batches)]
        for found, batch in pairs:
            points = found["pred"]["points"] if isinstance(found["pred"], Mapping) else found["pred"]
            points, truth = (torch.as_tensor(each).reshape(-1, *each.shape[-2:]) for each in (points, found["label"]))
            self.metric_fn(points, truth, spacing=batch["spacing"])

    def compute(self) -> Any:
        if math.isnan(value := super().compute()) and self._is_mean:
            logger.warning("Errors in mm are NaN, since no validation image has a known pixel size. Set the spacing.")
        return value
