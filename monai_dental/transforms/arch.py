"""Training transforms for an occlusal image and its FDI mask (1, H, W). See ``Spatiald`` for the keys."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import InvertibleTransform, MapTransform, RandomizableTransform
from monai.utils import TraceKeys, convert_to_tensor
from torch.nn import functional as F

from monai_dental.anatomy.arch import orient_arch, tooth_centres
from monai_dental.anatomy.teeth import (
    MASK_VALUES,
    POSITIONS,
    TOOTH_NAMES,
    Jaw,
    contralateral,
    fdi_of,
    jaw_of,
    position_of,
)
from monai_dental.networks.nets.teethseg import LOWER, NO_ARCH, TURNED, UPPER
from monai_dental.transforms.spatial import Data, Move, Spatiald, like
from monai_dental.transforms.view import View, size_of

Sample = dict[Hashable, Any]

_POSITION = torch.tensor([position_of(fdi) if fdi in TOOTH_NAMES else 0 for fdi in MASK_VALUES], dtype=torch.uint8)
_OTHER_SIDE = torch.tensor(
    [fdi_of(contralateral(position_of(fdi)), jaw_of(fdi)) if fdi in TOOTH_NAMES else 0 for fdi in MASK_VALUES],
    dtype=torch.uint8,
)


def _looked_up(table: torch.Tensor, mask: Any) -> torch.Tensor:
    values = convert_to_tensor(mask).long()
    return table.to(values.device)[values]


class UprightArchd(Spatiald):
    """Turn the incisors to the bottom, and undo a mirror. The numbers in the first of ``mask_keys`` tell both.

    Args:
        turn: False only undoes a mirror, which a model cannot see, and leaves the turn for it to find.

    Example:
        >>> upside_down = torch.tensor([[[0, 11, 21, 0], [16, 0, 0, 26]]])
        >>> UprightArchd()({"image": torch.rand(3, 2, 4), "label": upside_down})["label"].tolist()
        [[[26, 0, 0, 16], [0, 21, 11, 0]]]
    """

    def __init__(
        self,
        turn: bool = True,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        mask_keys: KeysCollection = "label",
    ) -> None:
        super().__init__(keys, (), mask_keys, allow_missing_keys)
        self.turn = turn

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        mirror, turns = orient_arch(tooth_centres(np.asarray(data[self.mask_keys[0]], np.uint8)[0]))
        direct = View.turn(size_of(image), 0, mirror)
        return data, direct.then(View.turn(direct.size, 90 * turns * self.turn))


class _RandArchd(RandomizableTransform, Spatiald):
    def __init__(
        self,
        prob: float = 1.0,
        do_transform: bool = True,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        mask_keys: KeysCollection = "label",
    ) -> None:
        Spatiald.__init__(self, keys, (), mask_keys, allow_missing_keys)
        RandomizableTransform.__init__(self, prob, do_transform)


class RandFlipArchd(_RandArchd):
    """With probability ``prob``, flip left to right, and give each tooth its contralateral's number.

    Example:
        >>> sample = {"image": torch.rand(3, 1, 3), "label": torch.tensor([[[22, 21, 11]]])}
        >>> RandFlipArchd(prob=1)(sample)["label"].tolist()
        [[[21, 11, 12]]]
    """

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        self.randomize(None)
        swapped = {
            key: _looked_up(_OTHER_SIDE, data[key]) for key in self.mask_keys if key in data and self._do_transform
        }
        return data | swapped, View.turn(size_of(image), 0, self._do_transform)

    def _move(self, view: View) -> tuple[Move, dict[str, Any]]:
        return view, {"renumbered": self._do_transform}

    def _restored(self, key: Hashable, values: torch.Tensor, record: Mapping[str, Any]) -> torch.Tensor:
        return _looked_up(_OTHER_SIDE, values) if record["renumbered"] and key in self.mask_keys else values


class RandTurnArchd(_RandArchd):
    """With probability ``prob``, turn an upright sample by one to three quarters, to teach the model which way is up.

    The sample's ``turned`` says whether it was.

    Example:
        >>> RandTurnArchd(prob=1)({"image": torch.rand(3, 4, 4), "label": torch.full((1, 4, 4), 11)})["turned"]
        True
    """

    def choose(self, data: Sample, image: Any) -> tuple[Sample, View]:
        self.randomize(None)
        if not data[self.mask_keys[0]].any():  # What is no arch has no upright, and should be known in every turn.
            return data | {"turned": False}, View.turn(size_of(image), 90 * self.R.randint(4))
        turns = self.R.randint(1, 4) if self._do_transform else 0
        return data | {"turned": bool(turns or data.get("turned"))}, View.turn(size_of(image), 90 * turns)


class ArchTargetsd(MapTransform, InvertibleTransform):
    """Turn FDI masks into what ``TeethSEGLoss`` takes: (3, H, W) of positions, contacts and the kind of view.

    An empty mask means that the image shows no occlusal arch. The inverse numbers a map of positions as the mask's jaw.

    Args:
        classes_only: give the positions alone, (1, H, W), as MONAI's own losses and metrics take them.

    Example:
        >>> ArchTargetsd(classes_only=True)({"label": torch.tensor([[[0, 31, 41]]])})["label"].tolist()
        [[[0, 1, 9]]]
    """

    def __init__(
        self, keys: KeysCollection = "label", allow_missing_keys: bool = False, classes_only: bool = False
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.classes_only = classes_only

    def __call__(self, data: Data) -> Sample:
        d = dict(data)
        for key in self.key_iterator(d):
            positions, highest = _looked_up(_POSITION, d[key]), int(d[key].max())
            jaw = jaw_of(highest) if highest else Jaw.UPPER
            view = NO_ARCH if not highest else TURNED if d.get("turned") else UPPER if jaw is Jaw.UPPER else LOWER
            extras = [] if self.classes_only else [_contacts(positions[0]), torch.full_like(positions, view)]
            d[key] = like(torch.cat([positions, *extras]), d[key])
            if isinstance(d[key], MetaTensor):
                self.push_transform(d[key], extra_info={"jaw": jaw.value})
        return d

    def inverse(self, data: Data) -> Sample:
        d = dict(data)
        for key in self.key_iterator(d):
            given = like(convert_to_tensor(d[key]), d[key])
            jaw = self.pop_transform(given)[TraceKeys.EXTRA_INFO]["jaw"]
            numbers = torch.tensor([0, *(fdi_of(position, jaw) for position in POSITIONS)], dtype=torch.uint8)
            d[key] = like(_looked_up(numbers, given)[:1], given)
        return d


def _contacts(positions: torch.Tensor) -> torch.Tensor:
    """(H, W) -> (1, H, W). Within two pixels of a contact, the highest and the lowest position nearby differ."""
    beyond = len(POSITIONS) + 1
    padded = F.pad(torch.stack([positions, torch.where(positions > 0, beyond - positions, 0)]), (2, 2, 2, 2))
    return padded.unfold(1, 5, 1).amax(-1).unfold(2, 5, 1).amax(-1).sum(0, keepdim=True) > beyond
