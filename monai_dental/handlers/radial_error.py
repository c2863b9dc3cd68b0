"""MRE and SDR as an ignite metric."""

from typing import Any

import torch
from monai.handlers import IgniteMetricHandler

from monai_dental.metrics.radial_error import RadialErrorMetric


class RadialError(IgniteMetricHandler):
    """``RadialErrorMetric`` for an evaluator that runs ``LandmarkInferer`` without decollating.

    Each image's own spacing comes from the batch.
    """

    def __init__(self, within_mm: float | None = None) -> None:
        super().__init__(RadialErrorMetric(within_mm), output_transform=lambda out: (out["pred"], out["label"]))

    def update(self, output: Any) -> None:
        prediction, truth = output
        batch: Any = self._engine and self._engine.state.batch
        self.metric_fn(torch.from_numpy(prediction.points)[None], truth, spacing=batch["spacing"])
