"""Inferers."""

from monai_dental.inferers.arch import ArchInferer
from monai_dental.inferers.landmarks import LandmarkInferer

__all__ = ["ArchInferer", "LandmarkInferer"]
