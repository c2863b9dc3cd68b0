"""Inferers."""

from monai_dental.inferers.arch import ArchInferer
from monai_dental.inferers.landmarks import LandmarkInferer
from monai_dental.inferers.precision import Bfloat16Inferer

__all__ = ["ArchInferer", "Bfloat16Inferer", "LandmarkInferer"]
