"""Ignite handlers."""

from monai_dental.handlers.anchors import AnchorFitter
from monai_dental.handlers.calibration import RadiusCalibrator
from monai_dental.handlers.checkpoint import ResumableCheckpoint, WeightsSaver
from monai_dental.handlers.convention import ConventionFitter
from monai_dental.handlers.radial_error import RadialError
from monai_dental.handlers.result_saver import ResultSaver
from monai_dental.handlers.tooth_iou import ToothIoU
from monai_dental.handlers.training import BufferSync, EpochSeeder, GradientClipper

__all__ = [
    "AnchorFitter",
    "BufferSync",
    "ConventionFitter",
    "EpochSeeder",
    "GradientClipper",
    "RadialError",
    "RadiusCalibrator",
    "ResultSaver",
    "ResumableCheckpoint",
    "ToothIoU",
    "WeightsSaver",
]
