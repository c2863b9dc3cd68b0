"""Two-dimensional NIfTI files."""

from pathlib import Path

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.io.files import replacing
from monai_dental.io.images.pixels import in_space, plane_axes, plane_image

SUFFIXES = (".nii", ".nii.gz")
_MM_PER_UNIT = {"meter": 1000, "micron": 0.001}
_TO_LPS = np.diag([-1, -1, 1, 1])


def read_nifti(path: Path) -> Image:
    """Read the array with its first axis as x. The file's directions place the image, and do not turn it."""
    file = nibabel.load(path, mmap=False)
    assert isinstance(file, nibabel.Nifti1Image)
    axes = plane_axes(file.shape)
    values = np.asarray(file.dataobj)
    if values.dtype.names:  # NIfTI's own RGB type.
        values = structured_to_unstructured(values)
    scale = _MM_PER_UNIT.get(file.header.get_xyzt_units()[0], 1)
    if (file.header["sform_code"] or file.header["qform_code"]) and max(axes) < 3:
        affine = (_TO_LPS @ file.affine)[:3] * scale
        return plane_image(values, axes, affine.T[list(axes)], affine[:, 3], "NIfTI")
    steps = np.diag([float(file.header.get_zooms()[axis]) * scale for axis in axes])
    return plane_image(values, axes, in_space(steps), np.zeros(3), "NIfTI")


def write_nifti(mask: np.ndarray, image: ImageInfo, path: Path) -> None:
    """Write a mask (H, W) as one slice that lies on the image."""
    with replacing(path) as temporary:
        nibabel.save(nibabel.Nifti1Image(mask.T[..., None], _TO_LPS @ image.affine), temporary)
