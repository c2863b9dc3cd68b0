"""From predictions to results and files, inside a bundle."""

from monai_dental.postprocessing.results import CephResultd, TeethResultd
from monai_dental.postprocessing.saving import SaveResultd, image_cases

__all__ = ["CephResultd", "SaveResultd", "TeethResultd", "image_cases"]
