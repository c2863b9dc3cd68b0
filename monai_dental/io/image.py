"""An image as the rest of the package sees it, whatever file it came from."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monai_dental.anatomy.results import ImageInfo, Spacing
from monai_dental.errors import InputError

MAX_MEGAPIXELS = 150


@dataclass(frozen=True)
class Image:
    """8-bit ``pixels``, (H, W) or RGB (H, W, 3), as a viewer shows them. The rest is as in ``ImageInfo``.

    Attributes:
        warnings: what in the file was passed over.
    """

    pixels: np.ndarray
    spacing_mm: Spacing | None = None
    spacing_source: str | None = None
    pixel_aspect: float = 1.0
    life_size: bool = False
    name: str | None = None
    sha256: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def info(self) -> ImageInfo:
        fingerprint = hashlib.sha256(np.atleast_3d(self.pixels)[::3, ::3, 0].tobytes()).hexdigest()[:16]
        geometry = (self.pixels.shape[1], self.pixels.shape[0], self.spacing_mm, self.spacing_source, self.pixel_aspect)
        return ImageInfo(*geometry, self.name, self.sha256, fingerprint, self.life_size)


def check_size(width: int, height: int) -> None:
    """Refuse an image that is too large. Readers call this with the header's size, before they decode."""
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"the image has {width} x {height} pixels; the limit is {MAX_MEGAPIXELS} megapixels")


def to_8_bits(values: np.ndarray, shown: np.ndarray | None = None) -> np.ndarray:
    """Spread deeper values over 0..255. The outermost 0.05 % at each end, such as dead pixels, are clipped.

    Args:
        shown: where the picture is. Padding around it has no say in the range.
    """
    if values.dtype == np.uint8:
        return values
    exact = np.promote_types(values.dtype, np.float32)  # Float32 would round 32-bit integers.
    values = np.nan_to_num(values.astype(exact), copy=False, posinf=0, neginf=0)
    sample = values[::3, ::3] if shown is None or not shown[::3, ::3].any() else values[::3, ::3][shown[::3, ::3]]
    low, high = np.percentile(sample, [0.05, 99.95])
    values -= low
    values *= 255 / (high - low) if high > low else 0
    return values.clip(0, 255, out=values).round(out=values).astype(np.uint8)


def plane_axes(shape: Sequence[int]) -> tuple[int, int]:
    """The x and y axes of an array that holds one image, grey or in colour."""
    axes = [axis for axis, size in enumerate(shape) if size > 4]
    if len(axes) != 2 or math.prod(shape) // (shape[axes[0]] * shape[axes[1]]) not in (1, 3, 4):
        raise InputError(f"the file holds an array of {' x '.join(map(str, shape))}, not one two-dimensional image")
    check_size(shape[axes[0]], shape[axes[1]])
    return axes[0], axes[1]


def plane_image(values: np.ndarray, axes: tuple[int, int], steps: Sequence[float], source: str) -> Image:
    """The image in such an array. A step of exactly 1 is these formats' default, and no calibration."""
    values = np.moveaxis(values, axes, (1, 0))
    values = values.reshape(*values.shape[:2], -1)
    pixels = to_8_bits(np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values[..., :3]))
    x, y = (float(f"{step:.7g}") for step in steps)  # Headers hold float32.
    if not (x > 0 and y > 0):
        return Image(pixels)
    return Image(pixels, pixel_aspect=y / x) if 1 in (x, y) else Image(pixels, (x, y), source)
