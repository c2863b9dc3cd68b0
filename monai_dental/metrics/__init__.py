"""Metrics."""

from monai_dental.metrics.radial_error import RadialErrorMetric
from monai_dental.metrics.tooth_iou import ToothIoUMetric

__all__ = ["RadialErrorMetric", "ToothIoUMetric"]
