"""mIoU as an ignite metric."""

from typing import Any

import torch
from monai.handlers import IgniteMetricHandler

from monai_dental.metrics.tooth_iou import ToothIoUMetric


def _masks(output: Any) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.from_numpy(output["pred"].fdi_mask())[None, None], output["label"]


class ToothIoU(IgniteMetricHandler):
    """``ToothIoUMetric`` for an evaluator that runs ``ArchInferer`` without decollating."""

    def __init__(self) -> None:
        super().__init__(ToothIoUMetric(), output_transform=_masks)
