"""Geometric steps for ``Warpd`` and ``RandWarpd``, which chain them and resample once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import RandomState

from monai_dental.transforms.view import Size, View


class Step(Protocol):
    """Chooses a view, given the image's size and the points (N, 2) that mark its subject."""

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View: ...


@dataclass
class StretchTo:
    """Stretch to ``size``, as (width, height).

    Example:
        >>> StretchTo((20, 10))((40, 40), np.empty((0, 2)), RandomState()).size
        (20, 10)
    """

    size: Sequence[int]

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View:
        return View.resize(source, (self.size[0], self.size[1]))


@dataclass
class RandTurn:
    """Turn by up to ``degrees`` either way, with probability ``prob``.

    Example:
        >>> round(RandTurn(15)((40, 40), np.empty((0, 2)), RandomState()).scale, 6)
        1.0
    """

    degrees: float
    prob: float = 1.0

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View:
        return View.turn(source, rng.uniform(-self.degrees, self.degrees) * (rng.rand() < self.prob))


@dataclass
class RandStretch:
    """Change the aspect ratio and shear, each by up to the share ``amount``.

    Example:
        >>> RandStretch(0.1)((40, 30), np.empty((0, 2)), RandomState()).size
        (40, 30)
    """

    amount: float

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View:
        stretch, shear = rng.uniform(-self.amount, self.amount, 2) / 2
        return View.linear(source, source, [[1 + stretch, shear], [shear, 1 - stretch]])


@dataclass
class RandCrop:
    """A crop at a random place that keeps every point. It may reach past the image's edge.

    Args:
        zoom: range of the crop's size, in multiples of the smallest that holds the points.
        wide_zoom: the range used instead with probability ``wide_prob``, to imitate a first look at a whole image.
        shape: the crop's width and height are in this proportion.

    Example:
        >>> RandCrop((2, 2))((99, 99), np.array([[40, 40], [50, 40], [45, 44]]), RandomState()).size
        (21, 21)
    """

    zoom: Sequence[float]
    wide_zoom: Sequence[float] = (1.0, 1.0)
    wide_prob: float = 0.0
    shape: Sequence[float] = (1, 1)

    def __post_init__(self) -> None:
        if min(*self.zoom, *self.wide_zoom) < 1:
            raise ValueError("A zoom under 1 cannot keep every point.")

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View:
        least, most = self.wide_zoom if rng.rand() < self.wide_prob else self.zoom
        zoom = rng.uniform(least, most)
        points = points[~np.isnan(points).any(axis=1)]
        if len(points) < 3:  # Too few to tell the subject's size, so the image's middle stands in.
            points = np.vstack([points, np.outer((0.2, 0.8), source)])
        low, high = points.min(axis=0), points.max(axis=0)
        size = np.ceil(np.max((high - low) / self.shape) * zoom * np.array(self.shape)).astype(int) + 1
        slack = size - 1 - (high - low)
        centre = (low + high) / 2 + slack * rng.triangular(-0.5, 0, 0.5, 2)
        return View.linear(source, (int(size[0]), int(size[1])), np.eye(2), centre)


@dataclass
class RandCloseUp:
    """With probability ``prob``, cut up to the share ``most`` off some sides of the subject, as close-ups do.

    Example:
        >>> RandCloseUp(prob=1)((99, 99), np.array([[40, 40], [60, 60]]), RandomState()).size < (34, 34)
        True
    """

    prob: float
    most: float = 0.4

    def __call__(self, source: Size, points: np.ndarray, rng: RandomState) -> View:
        if rng.rand() >= self.prob:
            return View.identity(source)
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (np.zeros(2), np.array(source))
        cuts = np.where(rng.rand(2, 2) < 0.4, self.most * rng.rand(2, 2) ** 2, -0.3 * rng.rand(2, 2)) * (high - low)
        first, last = np.maximum(low + cuts[0], 0).round(), np.minimum(high - cuts[1], np.subtract(source, 1)).round()
        width, height = np.maximum(last - first + 1, 1).astype(int).tolist()
        return View.linear(source, (width, height), np.eye(2), (first + last) / 2)
