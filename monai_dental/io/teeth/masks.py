"""FDI masks: 8-bit PNGs whose pixel value is the tooth's number, 0 for background."""

from pathlib import Path

import numpy as np
import PIL.Image

from monai_dental.anatomy.teeth import TOOTH_NAMES
from monai_dental.errors import InputError
from monai_dental.io.files import reading, replacing


def read_mask(path: Path) -> np.ndarray:
    """Read a mask saved as grey, 16-bit grey, palette indices or grey in RGB: (H, W)."""
    with reading(path, "a mask"), PIL.Image.open(path) as picture:
        channels = np.atleast_3d(np.asarray(picture.convert("RGB") if picture.mode in ("LA", "RGBA") else picture))
        if (channels != channels[..., :1]).any():
            raise InputError("the mask is in colour; its pixel values must be FDI numbers")
        if unknown := set(np.bincount(channels.ravel()).nonzero()[0].tolist()) - {0, *TOOTH_NAMES}:
            raise InputError(f"the pixel value {min(unknown)} is not the FDI number of a tooth")
    return channels[..., 0].astype(np.uint8)


def write_mask(mask: np.ndarray, path: Path) -> None:
    with replacing(path) as temporary:
        PIL.Image.fromarray(mask).save(temporary)
