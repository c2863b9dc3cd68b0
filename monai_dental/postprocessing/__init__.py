"""From predictions to results, inside a bundle."""

from monai_dental.postprocessing.ceph import CephResultd
from monai_dental.postprocessing.teeth import TeethResultd

__all__ = ["CephResultd", "TeethResultd"]
