"""What every image reader does with its array: check the size, find the plane, and bring it to 8 bits."""

import math
from collections.abc import Sequence

import numpy as np

from monai_dental.anatomy.images import Image
from monai_dental.errors import InputError

MAX_MEGAPIXELS = 150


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
        raise InputError(f"it is an array of {' x '.join(map(str, shape))}, not one two-dimensional image")
    check_size(shape[axes[0]], shape[axes[1]])
    return axes[0], axes[1]


def plane_image(values: np.ndarray, axes: tuple[int, int], steps: np.ndarray, origin: np.ndarray, source: str) -> Image:
    """The image in such an array. A step of exactly 1 is these formats' default, and no calibration.

    Args:
        steps: (2, 3), from one pixel to the next along x and along y, in LPS and mm.
        origin: (3,), where the first pixel lies.
    """
    values = np.moveaxis(values, axes, (1, 0))
    values = values.reshape(*values.shape[:2], -1)
    pixels = to_8_bits(np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values[..., :3]))
    x, y = (float(f"{step:.7g}") for step in np.linalg.norm(steps, axis=1))  # Headers hold float32.
    if not (x > 0 and y > 0):
        return Image(pixels)
    normal = np.cross(*steps)
    rows = np.array([*steps, normal / (np.linalg.norm(normal) or np.nan), origin])
    placement = (
        tuple(tuple(float(f"{each:.7g}") + 0 for each in row) for row in rows) if np.isfinite(rows).all() else None
    )
    if 1 in (x, y):
        return Image(pixels, pixel_aspect=y / x, placement=placement)
    return Image(pixels, (x, y), source, placement=placement)


def in_space(vectors: object) -> np.ndarray:
    """Vectors of two, three or more coordinates, with three."""
    vectors = np.asarray(vectors, dtype=float)
    return np.concatenate([vectors, np.zeros_like(vectors)], axis=-1)[..., :3]
