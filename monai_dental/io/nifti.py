"""Two-dimensional NIfTI files."""

from pathlib import Path

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from monai_dental.anatomy.results import Spacing
from monai_dental.io.files import replacing
from monai_dental.io.image import Image, plane_axes, plane_image

SUFFIXES = (".nii", ".nii.gz")
_MM_PER_UNIT = {"meter": 1000, "micron": 0.001}


def read_nifti(path: Path) -> Image:
    """Read the array with its first axis as x. The file's directions are not applied."""
    file = nibabel.load(path, mmap=False)
    assert isinstance(file, nibabel.Nifti1Image)
    axes = plane_axes(file.shape)
    values = np.asarray(file.dataobj)
    if values.dtype.names:  # NIfTI's own RGB type.
        values = structured_to_unstructured(values)
    scale = _MM_PER_UNIT.get(file.header.get_xyzt_units()[0], 1)
    return plane_image(values, axes, [float(file.header.get_zooms()[axis]) * scale for axis in axes], "NIfTI")


def write_nifti(mask: np.ndarray, spacing: Spacing, path: Path) -> None:
    """Write a mask (H, W) as one slice, with pixel (column, row) at LPS (column * sx, row * sy, 0)."""
    with replacing(path) as temporary:
        nibabel.save(nibabel.Nifti1Image(mask.T[..., None], np.diag([-spacing[0], -spacing[1], 1, 1])), temporary)
