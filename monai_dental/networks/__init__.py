"""The networks."""

from monai_dental.networks.encoders import OpenClipEncoder, TimmEncoder
from monai_dental.networks.nets.dcelr import DCeLR
from monai_dental.networks.nets.teethseg import TeethSEG

__all__ = ["DCeLR", "OpenClipEncoder", "TeethSEG", "TimmEncoder"]
