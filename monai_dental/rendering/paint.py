"""Small tools for painting float32 images, with colours from 0 to 1."""

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from monai_dental.rendering.cast import unit

Rng = np.random.Generator


def resized(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize (H, W) or (H, W, C) to (width, height), smoothly."""
    if values.ndim == 3:
        return np.stack([resized(channel, size) for channel in np.moveaxis(values, 2, 0)], axis=2)
    return np.asarray(PIL.Image.fromarray(values.astype(np.float32)).resize(size, PIL.Image.Resampling.BICUBIC))


def noise(rng: Rng, size: int, cells: float, rows: float | None = None) -> np.ndarray:
    """Smooth noise of deviation near 1, with about ``cells`` blobs across and ``rows`` down: (size, size)."""
    shape = (max(2, round(rows or cells)), max(2, round(cells)))
    return resized(rng.standard_normal(shape, np.float32), (size, size))


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at ``start``, 1 at ``end``, and linear between."""
    return ((values - float(start)) / float(end - start)).clip(0, 1)


def mix(under: ArrayLike, over: ArrayLike, amount: np.ndarray) -> np.ndarray:
    """Lay one colour, or image, over another."""
    base = np.asarray(under, np.float32)
    return base + amount[..., None].astype(np.float32, copy=False) * (np.asarray(over, np.float32) - base)


def near(rng: Rng, colour: ArrayLike, spread: float = 0.04) -> np.ndarray:
    """A colour like the given one, a little lighter or darker and off in hue."""
    return (
        (np.asarray(colour) * np.exp(rng.normal(0, spread, 3) + rng.normal(0, 1.5 * spread)))
        .clip(0, 1)
        .astype(np.float32)
    )


def light_direction(rng: Rng, spread: float) -> np.ndarray:
    """A direction towards a lamp near the camera."""
    return unit(np.array([*rng.normal(0, spread, 2), 1], np.float32))
