"""Affine views of an image: the one place where pixels and points are moved.

Images are (C, H, W), from 0 to 255. Points are (..., 2) as (x, y), with (0, 0) at the centre of the top-left pixel.
Sizes are (width, height).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from monai.data import MetaTensor
from monai.data.utils import to_affine_nd
from numpy.typing import ArrayLike, DTypeLike
from torch.nn import functional as F

Size = tuple[int, int]
#: The entries of a 4x4 affine on (row, column, slice, 1) that act on (x, y, 1).
_PLANE = np.ix_([1, 0, 3], [1, 0, 3])


def as_array(values: ArrayLike, dtype: DTypeLike = float) -> np.ndarray:
    """NumPy alone cannot take a tensor that is on a GPU."""
    return np.asarray(values.detach().cpu() if isinstance(values, torch.Tensor) else values, dtype)


def size_of(image: torch.Tensor | np.ndarray) -> Size:
    """(width, height) of an image."""
    return image.shape[-1], image.shape[-2]


def is_outside(points: np.ndarray, size: Size) -> np.ndarray:
    """Which of the points (K, 2) lie beyond an image's edges."""
    return ((points < -0.5) | (points > np.subtract(size, 0.5))).any(axis=1)


def view_of(image: MetaTensor) -> View:
    """From the image as it was read to this tensor, through our transforms and MONAI's alike."""
    height, width = np.asarray(image.meta.get("spatial_shape", image.shape[-2:])).reshape(2).tolist()
    before, after = (
        np.asarray(each).squeeze() for each in (image.meta.get("original_affine", np.eye(4)), image.affine)
    )
    return View.between((width, height), size_of(image), before, after)


def _centre(size: Sequence[float]) -> np.ndarray:
    return (np.asarray(size, dtype=float) - 1) / 2


@dataclass(frozen=True)
class View:
    """A 3x3 ``matrix`` from the pixels of an image of size ``source`` to those of one of size ``size``.

    Example:
        >>> view = View.turn((40, 30), 90)
        >>> view.size, view.move([0, 0]).tolist(), view.resample(torch.rand(1, 30, 40)).shape
        ((30, 40), [29.0, 0.0], torch.Size([1, 40, 30]))
    """

    matrix: np.ndarray
    source: Size
    size: Size

    @classmethod
    def linear(cls, source: Size, size: Size, linear: ArrayLike, centre: ArrayLike | None = None) -> View:
        """Apply a 2x2 matrix about ``centre`` (by default the image's), which lands in the middle of the view."""
        matrix = np.eye(3)
        matrix[:2, :2] = linear
        matrix[:2, 2] = _centre(size) - matrix[:2, :2] @ (_centre(source) if centre is None else np.asarray(centre))
        return cls(matrix, source, size)

    @classmethod
    def identity(cls, source: Size) -> View:
        return cls(np.eye(3), source, source)

    @classmethod
    def resize(cls, source: Size, size: Size) -> View:
        """Stretch the whole image to ``size``."""
        return cls.linear(source, size, np.diag(np.divide(size, source)))

    @classmethod
    def fit(cls, source: Size, size: Size, centre: ArrayLike | None = None, extent: ArrayLike | None = None) -> View:
        """Show a box of the image (by default all of it) as large as ``size`` allows, undistorted."""
        scale = np.min(np.divide(size, np.maximum(source if extent is None else extent, 1)))
        return cls.linear(source, size, np.eye(2) * scale, centre)

    @classmethod
    def around(cls, source: Size, size: Size, points: np.ndarray, zoom: float) -> View:
        """Show the points' bounding box, enlarged ``zoom`` times."""
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        return cls.fit(source, size, (low + high) / 2, (high - low) * zoom)

    @classmethod
    def turn(cls, source: Size, degrees: float, mirror: bool = False) -> View:
        """Turn clockwise, then mirror left to right, on a canvas that holds the whole image."""
        cos, sin = np.round([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))], 15)
        linear = np.diag([-1 if mirror else 1, 1]) @ np.array([[cos, -sin], [sin, cos]])
        width, height = np.ceil(np.abs(linear) @ source - 1e-6).astype(int).tolist()
        return cls.linear(source, (width, height), linear)

    @classmethod
    def between(cls, source: Size, size: Size, before: ArrayLike, after: ArrayLike) -> View:
        """From an image with one of MONAI's affines, whose first axis is y, to the same image with another."""
        matrix = np.linalg.solve(*(to_affine_nd(3, np.asarray(each, dtype=float)) for each in (after, before)))
        return cls(matrix[_PLANE].round(12), source, size)

    @property
    def affine(self) -> np.ndarray:
        """What MONAI's affine of the source is multiplied by to give the view's."""
        affine = np.eye(4)
        affine[_PLANE] = np.linalg.inv(self.matrix)
        return affine

    @property
    def scale(self) -> float:
        """View pixels per source pixel."""
        return math.sqrt(abs(np.linalg.det(self.matrix)))

    def then(self, other: View) -> View:
        """This view followed by ``other``."""
        return View(other.matrix @ self.matrix, self.source, other.size)

    def inverse(self) -> View:
        return View(np.linalg.inv(self.matrix), self.size, self.source)

    def move(self, points: ArrayLike) -> np.ndarray:
        """Where points of the source lie in the view. Missing points (NaN) stay missing."""
        return as_array(points) @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def resample(self, image: torch.Tensor, mode: str = "bicubic", fill: float = 0.0) -> torch.Tensor:
        """The image as the view shows it, with ``fill`` outside. Shrinking is antialiased unless mode is nearest."""
        to_source = self.inverse()
        steps = np.linalg.norm(self.matrix[:2, :2], axis=0)
        for quarters, mirror in product(range(4), (False, True)) if np.array_equal(steps, (1, 1)) else ():
            turn = View.turn(self.source, 90 * quarters, mirror)
            if self.size == turn.size and np.array_equal(self.matrix, turn.matrix):
                turned = image.rot90(-quarters, (-2, -1)) if quarters else image
                return turned.flip(-1) if mirror else turned
        only_resizes = np.allclose(self.matrix, View.resize(self.source, self.size).matrix)
        if only_resizes and mode != "nearest":
            return F.interpolate(image[None], self.size[::-1], mode="bilinear", antialias=True)[0]
        if mode != "nearest" and steps.min() < 0.8:
            width, height = np.maximum(np.round(np.minimum(steps, 1) * self.source), 1).astype(int).tolist()
            image = F.interpolate(image[None], (height, width), mode="bilinear", antialias=True)[0]
            to_source = to_source.then(View.resize(self.source, (width, height)))
        # grid_sample's coordinates run from -1 to 1 between the image's outer edges.
        to_unit = View.linear(to_source.size, (1, 1), np.diag(np.divide(2, to_source.size)))
        matrix = torch.as_tensor(to_source.then(to_unit).matrix[:2], dtype=torch.float32, device=image.device)
        xs, ys = (torch.arange(count, device=image.device) for count in self.size)
        grid = xs[None, :, None] * matrix[:, 0] + ys[:, None, None] * matrix[:, 1] + matrix[:, 2]
        sampled = F.grid_sample(image[None].float(), grid[None], mode, padding_mode="border", align_corners=False)[0]
        return torch.where((grid[..., 0].abs() > 1) | (grid[..., 1].abs() > 1), fill, sampled)
