"""From predictions to results, inside a bundle."""

from monai_dental.postprocessing.results import CephResultd, TeethResultd

__all__ = ["CephResultd", "TeethResultd"]
