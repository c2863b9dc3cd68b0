"""Affine dictionary transforms. ``Spatiald`` describes the arguments and behaviour that they share."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import Randomizable

from monai_dental.analysis.measurements import head_axes
from monai_dental.transforms.spatial import Spatiald
from monai_dental.transforms.steps import Step
from monai_dental.transforms.view import View, as_array, size_of

Sample = dict[Hashable, Any]


class Warpd(Spatiald):
    """Chain geometric steps and resample once. With none, it only brings points along after MONAI's own transforms.

    Args:
        steps: each is given the points, or the places where a mask's first channel is not 0, as the image's subject.

    Example:
        >>> import torch
        >>> from monai_dental.transforms import StretchTo
        >>> warp = Warpd([StretchTo((20, 20))], point_keys="label")
        >>> sample = warp({"image": torch.rand(1, 40, 80), "label": [[41.5, 20.5]]})
        >>> sample["label"].tolist(), warp.inverse(sample)["label"].tolist()
        ([[10.0, 10.0]], [[41.5, 20.5]])
    """

    R = np.random.RandomState(0)

    def __init__(
        self,
        steps: Sequence[Step],
        point_keys: KeysCollection = (),
        mask_keys: KeysCollection = (),
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, point_keys, mask_keys, allow_missing_keys)
        self.steps = steps

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        marks = [as_array(data[key]) for key in self.point_keys if key in data]
        marks += [4 * np.argwhere(as_array(data[key], None)[0, ::4, ::4].T) for key in self.mask_keys if key in data]
        subject = np.concatenate([np.empty((0, 2)), *marks])
        view = View.identity(size_of(image))
        for step in self.steps:
            view = view.then(step(view.size, view.move(subject), self.R))
        return data, view


class RandWarpd(Warpd, Randomizable):
    """``Warpd`` for random steps. What lies outside the image is black or, half of the time, a random grey.

    Example:
        >>> import torch
        >>> from monai_dental.transforms import RandCrop, RandTurn, StretchTo
        >>> warp = RandWarpd([RandTurn(15), RandCrop((1.2, 1.5)), StretchTo((32, 32))], point_keys="label")
        >>> warp({"image": torch.rand(1, 80, 80), "label": [[20, 20], [60, 30], [50, 60]]})["image"].shape
        torch.Size([1, 32, 32])
    """

    def _fill(self) -> float:
        return max(0.0, self.R.uniform(-255, 255))


class Shrinkd(Spatiald):
    """Make the working copy: square pixels, and no side longer than ``longest``.

    Example:
        >>> import torch
        >>> Shrinkd(50)({"image": torch.rand(1, 200, 100)})["image"].shape
        torch.Size([1, 50, 25])
    """

    def __init__(
        self,
        longest: int,
        point_keys: KeysCollection = (),
        mask_keys: KeysCollection = (),
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, point_keys, mask_keys, allow_missing_keys)
        self.longest = longest

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        source, pixel = size_of(image), np.ones(2)
        if isinstance(image, MetaTensor):
            pixel = np.linalg.norm(image.affine[:, :2], axis=0)[::-1]
        size = source * pixel / pixel.min()
        width, height = np.maximum(np.round(size * min(1, self.longest / size.max())), 1).astype(int).tolist()
        return data, View.resize(source, (width, height))


class Unmirrord(Spatiald):
    """Flip a sample left to right if its item ``flag_key`` says that it was taken in a mirror.

    Example:
        >>> import torch
        >>> Unmirrord()({"image": torch.tensor([[[1, 2]]]), "mirrored": True})["image"].tolist()
        [[[2, 1]]]
    """

    def __init__(
        self,
        point_keys: KeysCollection = (),
        mask_keys: KeysCollection = (),
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        flag_key: str = "mirrored",
    ) -> None:
        super().__init__(keys, point_keys, mask_keys, allow_missing_keys)
        self.flag_key = flag_key

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        return data, View.turn(size_of(image), 0, mirror=bool(data.get(self.flag_key)))


class UprightHeadd(Spatiald):
    """Turn a film by quarters, and mirror it, so that the head stands upright and faces right.

    Args:
        landmarks: the ids of the points that tell how, which are the first of ``point_keys``.

    Example:
        >>> import torch
        >>> facing_left = {"image": torch.rand(1, 100, 100), "label": [[70, 20], [20, 20], [25, 90]]}
        >>> UprightHeadd(["S", "N", "Me"])(facing_left)["label"][:, 0].tolist()
        [29.0, 79.0, 74.0]
    """

    def __init__(
        self,
        landmarks: Sequence[str],
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        point_keys: KeysCollection = "label",
    ) -> None:
        super().__init__(keys, point_keys, (), allow_missing_keys)
        self.landmarks = landmarks

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        def uprightness(view: View) -> float:
            points = view.move(data[self.point_keys[0]]) @ [1, 1j]
            forward, down = head_axes(dict(zip(self.landmarks, points, strict=True)))
            return round(forward.real + down.imag, 3)

        turns = [View.turn(size_of(image), 90 * quarters, mirror) for mirror in (False, True) for quarters in range(4)]
        return data, max(turns, key=uprightness)
