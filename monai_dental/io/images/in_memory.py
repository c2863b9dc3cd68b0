"""Images that a program already holds."""

import warnings
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import PIL.Image
import pydicom

from monai_dental.anatomy.images import Image
from monai_dental.errors import InputError
from monai_dental.io.images.dicom import dicom_image
from monai_dental.io.images.files import read_image
from monai_dental.io.images.pixels import plane_axes, plane_image
from monai_dental.io.images.raster import pillow_image


def to_image(given: Any) -> Image:
    """The image in a file, a NumPy array, a tensor, a ``MetaTensor``, a PIL image or a pydicom data set.

    An array is (H, W), with any channels first or last. One that MONAI's own readers gave is (W, H), as they give it.
    """
    if isinstance(given, Image):
        return given
    if isinstance(given, str | PathLike):
        return read_image(given)
    try:
        with warnings.catch_warnings(action="ignore"):
            if isinstance(given, pydicom.Dataset):
                return dicom_image(deepcopy(given))
            if isinstance(given, PIL.Image.Image):
                return pillow_image(given)
            return _array_image(given)
    except InputError:
        raise
    except Exception as error:  # Decoders raise every kind of exception.
        raise InputError(f"this {type(given).__name__} cannot be read as an image: {error}") from error


def _array_image(given: Any) -> Image:
    values, meta = np.array(given.detach().cpu() if hasattr(given, "detach") else given), getattr(given, "meta", {})
    if values.size and 0 <= values.min() <= values.max() <= 255 and (values % 1 == 0).all() and values.max() > 1:
        values = values.astype(np.uint8)  # LoadImage gives 8-bit pictures as floats.
    axes, ours = plane_axes(values.shape), "spacing_source" in meta
    x_first = "spatial_shape" in meta and not ours
    steps = np.eye(2, 3)
    if hasattr(given, "affine") and not (ours and meta["spacing_source"] == "unknown"):
        columns = np.linalg.norm(np.asarray(given.affine).squeeze()[:-1, :2], axis=0)
        steps = steps * (columns if x_first else columns[::-1])[:, None]
    source = meta["spacing_source"] if ours else "MetaTensor"
    image = plane_image(values, axes if x_first else axes[::-1], steps, np.zeros(3), source)
    if not ours:
        return replace(image, placement=None)

    from monai_dental.io.images.reader import image_info  # Only here is MONAI sure to be imported already.

    if getattr(given, "applied_operations", None) or (info := image_info(given)).width != image.pixels.shape[1]:
        return replace(image, placement=None)
    return Image(image.pixels, info.spacing_mm, info.spacing_source, info.pixel_aspect, info.life_size, info.placement)
