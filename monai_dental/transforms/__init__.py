"""Transforms. Images are (C, H, W), from 0 to 255; points are (x, y)."""

from monai_dental.transforms.arch import ArchTargetsd, RandFlipArchd, RandTurnArchd, UprightArchd
from monai_dental.transforms.intensity import RandColourd, RandToned, Standardize
from monai_dental.transforms.load import LoadDentalImaged, LoadToothMaskd
from monai_dental.transforms.steps import RandCloseUp, RandCrop, RandRotate, RandStretch, Resize
from monai_dental.transforms.view import View
from monai_dental.transforms.warp import RandBendd, RandWarpd, Shrinkd, Unmirrord, Unwarpd, UprightHeadd, Warpd

__all__ = [
    "ArchTargetsd",
    "LoadDentalImaged",
    "LoadToothMaskd",
    "RandBendd",
    "RandCloseUp",
    "RandColourd",
    "RandCrop",
    "RandFlipArchd",
    "RandRotate",
    "RandStretch",
    "RandToned",
    "RandTurnArchd",
    "RandWarpd",
    "Resize",
    "Shrinkd",
    "Standardize",
    "Unmirrord",
    "Unwarpd",
    "UprightArchd",
    "UprightHeadd",
    "View",
    "Warpd",
]
