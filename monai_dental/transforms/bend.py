"""A smooth random deformation that, unlike MONAI's elastic one, carries points along and can be inverted."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import RandomizableTransform
from torch.nn import functional as F

from monai_dental.networks.blocks.positions import cell_centres, width_and_height
from monai_dental.transforms.spatial import Data, Move, Spatiald
from monai_dental.transforms.view import Size, View, as_array, size_of


@dataclass(frozen=True)
class Bend:
    """``field`` (B, 2, H, W) leads from each place in the bent image to the straight one, which spans -1 to 1."""

    field: torch.Tensor
    undo: bool = False

    @classmethod
    def of(cls, shifts: Any, size: Size, undo: bool = False) -> "Bend":
        coarse = torch.as_tensor(np.array(shifts)).float()
        return cls(F.interpolate(coarse, size[::-1], mode="bicubic", align_corners=True), undo)

    def _shifts(self, places: torch.Tensor) -> torch.Tensor:
        return F.grid_sample(self.field, places.nan_to_num(), "bilinear", "border", False).permute(0, 2, 3, 1)

    def _bent(self, straight: torch.Tensor) -> torch.Tensor:
        """The places p that solve p + field(p) = straight."""
        places = straight
        for _ in range(10):
            places = straight - self._shifts(places)
        return places

    def in_pixels(self, points: torch.Tensor) -> torch.Tensor:
        """Where the points (B, K, 2) go."""
        size = width_and_height(self.field)
        old = ((2 * points + 1) / size - 1)[:, None]
        new = old + self._shifts(old) if self.undo else self._bent(old)
        return ((new[:, 0] + 1) * size - 1) / 2

    def grid(self) -> torch.Tensor:
        """What ``grid_sample`` takes, to bend images."""
        grid = 2 * cell_centres(self.field).unflatten(0, self.field.shape[-2:])[None] - 1
        return self._bent(grid) if self.undo else grid + self.field.permute(0, 2, 3, 1)

    def move(self, points: Any) -> np.ndarray:
        return as_array(self.in_pixels(torch.as_tensor(as_array(points, np.float32))[None])[0])

    def resample(self, image: torch.Tensor, mode: str, fill: float) -> torch.Tensor:
        return F.grid_sample(image[None].float(), self.grid().to(image.device), mode, "border", False)[0]


class RandBendd(RandomizableTransform, Spatiald):
    """Bend images, masks and points smoothly. The affine stays as it is. See ``Spatiald`` for the keys.

    Args:
        magnitude: deviation of the displacement at each control point, as a share of the image's side.
        control_points: how many of those lie along a side.

    Example:
        >>> bend = RandBendd("label", prob=1, magnitude=0.02)
        >>> sample = bend({"image": torch.rand(1, 64, 64), "label": [[20.0, 30.0]]})
        >>> bend.inverse(sample)["label"].round().tolist()
        [[20.0, 30.0]]
    """

    def __init__(
        self,
        point_keys: KeysCollection,
        prob: float,
        magnitude: float,
        control_points: int = 5,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        mask_keys: KeysCollection = (),
    ) -> None:
        Spatiald.__init__(self, keys, point_keys, mask_keys, allow_missing_keys)
        RandomizableTransform.__init__(self, prob)
        self.magnitude = magnitude
        self.control_points = control_points

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        self.randomize(None)
        return Spatiald.__call__(self, data)

    def choose(self, data: dict[Hashable, Any], image: Any) -> tuple[dict[Hashable, Any], View]:
        return data, View.identity(size_of(image))

    def _move(self, view: View) -> tuple[Move, dict[str, Any]]:
        if not self._do_transform:
            return view, {}
        shifts = self.R.normal(0, 2 * self.magnitude, (1, 2, self.control_points, self.control_points))
        return Bend.of(shifts, view.size), {"shifts": shifts}

    def _way_back(self, view: View, record: Mapping[str, Any]) -> Move:
        return Bend.of(record["shifts"], view.source, undo=True) if "shifts" in record else view.inverse()
