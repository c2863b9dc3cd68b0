"""Released names that no longer fit, for the programs and bundles that use them. Nothing else here does."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import Transform
from torch.utils.data import Sampler

from monai_dental import ranks
from monai_dental.io.images.in_memory import to_image
from monai_dental.io.images.reader import channels_first
from monai_dental.transforms.spatial import Spatiald
from monai_dental.transforms.steps import RandTurn, StretchTo
from monai_dental.transforms.view import View

Resize, RandRotate = StretchTo, RandTurn


class LoadDentalImaged(Transform):
    """Reads ``image`` as a plain tensor, with ``path``, ``source`` and ``spacing`` beside it in the sample."""

    def __init__(self, channels: int) -> None:
        if channels not in (1, 3):
            raise ValueError(f"channels must be 1 or 3, got {channels}.")
        self.channels = channels

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        picture = to_image(data["image"])
        source = picture.info.calibrated(data.get("spacing"), data.get("ruler"))
        return {
            **data,
            "path": str(picture),
            "image": torch.from_numpy(channels_first(picture, self.channels)),
            "source": source,
            "spacing": torch.tensor(source.spacing_mm or (np.nan, np.nan), dtype=torch.float64),
        }


class Unwarpd(Spatiald):
    """Undoes the sample's ``view``."""

    def __init__(self, point_keys: KeysCollection = (), mask_keys: KeysCollection = ()) -> None:
        super().__init__("image", point_keys, mask_keys, False)

    def choose(self, data: dict[Hashable, Any], image: Any) -> tuple[dict[Hashable, Any], View]:
        return data, data["view"].inverse()


class RankSampler(Sampler[int]):
    """Deals any sampler's draws out to the ranks, equally many to each. All must be seeded alike."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler

    def __len__(self) -> int:
        return -(-len(self.sampler) // ranks.world_size())

    def __iter__(self) -> Iterator[int]:
        return iter(ranks.share(np.resize(list(self.sampler), len(self) * ranks.world_size()).tolist()))
