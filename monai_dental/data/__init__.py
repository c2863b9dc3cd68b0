"""Finding cases, and splitting them."""

from monai_dental.data.cephalograms import landmark_cases
from monai_dental.data.collate import collate_one
from monai_dental.data.images import image_cases
from monai_dental.data.photos import mixing_sampler, tooth_cases
from monai_dental.data.readable import ReadableImages
from monai_dental.data.replay import ReplayLoader
from monai_dental.data.splits import split_cases

__all__ = [
    "ReadableImages",
    "ReplayLoader",
    "collate_one",
    "image_cases",
    "landmark_cases",
    "mixing_sampler",
    "split_cases",
    "tooth_cases",
]
