"""Transforms. Images are (C, H, W), from 0 to 255; points are (K, 2) as (x, y)."""

from monai_dental.transforms.arch import ArchTargetsd, RandFlipArchd, RandTurnArchd, UprightArchd
from monai_dental.transforms.batch import RandVaryBatchd
from monai_dental.transforms.bend import RandBendd
from monai_dental.transforms.evidence import RandOmitPointsd
from monai_dental.transforms.expected import ExpectedPointsd
from monai_dental.transforms.intensity import RandColourd, RandToned, Standardize
from monai_dental.transforms.load import Calibrated, LoadToothMaskd
from monai_dental.transforms.occlusion import RandCutd, RandScribbled
from monai_dental.transforms.steps import RandCloseUp, RandCrop, RandStretch, RandTurn, StretchTo
from monai_dental.transforms.view import View
from monai_dental.transforms.warp import RandWarpd, Shrinkd, Unmirrord, UprightHeadd, Warpd

__all__ = [
    "ArchTargetsd",
    "Calibrated",
    "ExpectedPointsd",
    "LoadToothMaskd",
    "RandBendd",
    "RandCloseUp",
    "RandColourd",
    "RandCrop",
    "RandCutd",
    "RandFlipArchd",
    "RandOmitPointsd",
    "RandScribbled",
    "RandStretch",
    "RandToned",
    "RandTurn",
    "RandTurnArchd",
    "RandVaryBatchd",
    "RandWarpd",
    "Shrinkd",
    "Standardize",
    "StretchTo",
    "Unmirrord",
    "UprightArchd",
    "UprightHeadd",
    "View",
    "Warpd",
]
