"""mIoU as an ignite metric."""

import logging
import math
from typing import Any

import torch
from monai.handlers import IgniteMetricHandler

from monai_dental.inferers.arch_prediction import ArchPrediction
from monai_dental.metrics.tooth_iou import ToothIoUMetric

logger = logging.getLogger(__name__)


def _masks(output: Any) -> tuple[torch.Tensor, torch.Tensor]:
    (found,) = output if isinstance(output, list) else [output]
    mask = torch.from_numpy(ArchPrediction(found["pred"]).fdi_mask())[None, None]
    return mask, found["label"].reshape(mask.shape)


class ToothIoU(IgniteMetricHandler):
    """``ToothIoUMetric`` for an evaluator that runs ``ArchInferer`` on images with FDI masks.

    Example:
        >>> key_val_metric = {"val_miou": ToothIoU()}
    """

    def __init__(self) -> None:
        super().__init__(ToothIoUMetric(), output_transform=_masks)

    def compute(self) -> Any:
        if math.isnan(value := super().compute()):
            logger.warning("mIoU is NaN, since no tooth is labelled or found in the validation images.")
        return value
