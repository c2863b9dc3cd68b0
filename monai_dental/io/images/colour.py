"""Colours as a viewer shows them: in sRGB, whatever profile the camera embedded."""

from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
import PIL.Image
from PIL import ImageCms

#: How far two programs' profiles for sRGB differ, in levels.
_ROUNDING = 2


def in_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    """An RGB or CMYK picture through its ICC profile. Like a viewer, this passes over one that it cannot use."""
    transform = _transform(profile, picture.mode) if profile and picture.mode in ("RGB", "CMYK") else None
    return transform.apply(picture) if transform else picture


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB too, so that such a photo keeps the very pixels by which the records know it."""
    try:
        transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "CMYK":
        return transform
    colours = np.array([list(product(range(30, 256, 50), repeat=3))], np.uint8)
    moved = np.asarray(transform.apply(PIL.Image.fromarray(colours)), int)
    return transform if np.abs(moved - colours).max() > _ROUNDING else None
