"""Training losses."""

from monai_dental.losses.dcelr import DCeLRLoss
from monai_dental.losses.rle import RLELoss
from monai_dental.losses.teethseg import TeethSEGLoss

__all__ = ["DCeLRLoss", "RLELoss", "TeethSEGLoss"]
