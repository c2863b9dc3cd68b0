"""Random transforms that hide parts of a film (1, H, W), from 0 to 255. Its points stay, for the network to infer."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import MapTransform, RandomizableTransform
from monai.utils import convert_to_tensor
from PIL import Image, ImageDraw

from monai_dental.transforms.spatial import like
from monai_dental.transforms.view import Size, as_array, size_of


class _RandCoverd(RandomizableTransform, MapTransform):
    """With probability ``prob``, lay one grey over the same part of all the images under ``keys``."""

    def __init__(
        self,
        prob: float,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        point_key: str = "label",
    ) -> None:
        MapTransform.__init__(self, keys, allow_missing_keys)
        RandomizableTransform.__init__(self, prob)
        self.point_key = point_key

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d, points = dict(data), as_array(data[self.point_key])
        self.randomize(None)
        points, keys = points[~np.isnan(points).any(axis=1)], list(self.key_iterator(d))
        if self._do_transform and keys and len(points):
            opacity, grey = self._cover(size_of(d[keys[0]]), points)
            for key in keys:
                values = convert_to_tensor(d[key], dtype=torch.float32)
                values = values + torch.as_tensor(opacity).to(values) * (grey - values)
                d[key] = like(values, d[key]) if isinstance(d[key], MetaTensor) else values
        return d

    def _cover(self, size: Size, points: np.ndarray) -> tuple[np.ndarray, float]:
        """The cover's opacity (H, W), and its grey."""
        raise NotImplementedError


class RandCutd(_RandCoverd):
    """Imitate a film that ends too soon: blank one or two sides, by up to a fifth of the points' extent.

    Args:
        point_key: the points (K, 2), which tell where the head is.

    Example:
        >>> sample = {"image": torch.ones(1, 32, 32), "label": [[0, 0], [31, 31]]}
        >>> RandCutd(prob=0.4)(sample)["image"].shape
        torch.Size([1, 32, 32])
    """

    def _cover(self, size: Size, points: np.ndarray) -> tuple[np.ndarray, float]:
        xs, ys, turn = np.arange(size[0]), np.arange(size[1])[:, None], self.R.uniform(-10, 10)
        beyond = np.zeros(size[::-1], bool)
        for side in self.R.choice(4, self.R.choice([1, 1, 2]), replace=False, p=[0.25, 0.35, 0.3, 0.1]):
            outward = np.cos(np.radians([turn + 90 * side, turn + 90 * side - 90]))
            reach = points @ outward
            beyond |= xs * outward[0] + ys * outward[1] > reach.max() - self.R.uniform(-0.05, 0.2) * np.ptp(reach)
        return beyond, max(0.0, self.R.uniform(-765, 255))


class RandScribbled(_RandCoverd):
    """Imitate a tracing drawn on the film: lines, dots and letters near the points, but too far off to give them away.

    Args:
        point_key: the points (K, 2).

    Example:
        >>> sample = {"image": torch.ones(1, 32, 32), "label": [[4, 4], [20, 25]]}
        >>> RandScribbled(prob=0.15)(sample)["image"].shape
        torch.Size([1, 32, 32])
    """

    def _cover(self, size: Size, points: np.ndarray) -> tuple[np.ndarray, float]:
        sheet = Image.new("L", (2 * size[0], 2 * size[1]))  # Halving it afterwards smooths the strokes.
        pen, width = ImageDraw.Draw(sheet), self.R.randint(1, 4)
        marks = 2 * (points + self.R.normal(0, 0.012 * max(size), points.shape))
        for start, end in marks[self.R.randint(len(marks), size=(self.R.randint(4, 20), 2))]:
            pen.line([*start, *(end + self.R.uniform(0, 0.3) * (end - start))], 255, width)
        for mark in marks[self.R.rand(len(marks)) < self.R.rand()]:
            nearest = marks[np.linalg.norm(marks - mark, axis=1).argsort()[:3]]
            pen.line(nearest.ravel().tolist(), 255, width)
            pen.circle(mark.tolist(), width + 2, 255)
            pen.text((mark + 8).tolist(), "".join(self.R.choice(list("ABNSPogMe125"), 2)), 255, font_size=16)
        return np.array(sheet.reduce(2)) / 255, self.R.choice([0, 255, self.R.uniform(0, 255)])
