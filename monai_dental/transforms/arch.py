"""Training transforms for an image of teeth and its FDI mask (1, H, W). See ``Spatiald`` for the keys."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import InvertibleTransform, MapTransform, RandomizableTransform
from monai.utils import TraceKeys, convert_to_tensor
from torch.nn import functional as F

from monai_dental.anatomy.arch import is_bite, orient_arch, tooth_centres
from monai_dental.anatomy.teeth import DENTITION, MASK_VALUES, POSITIONS, Jaw, fdi_of, jaw_of, other_side, position_of
from monai_dental.networks.blocks.dentition import BITE, NO_TEETH, ROW_OF, TURNED_BITE
from monai_dental.networks.nets.teethseg import LOWER, NO_ARCH, TURNED, UPPER
from monai_dental.transforms.spatial import Data, Move, Spatiald, like
from monai_dental.transforms.view import View, as_array, size_of

Sample = dict[Hashable, Any]


def _table(value: Callable[[int], int]) -> torch.Tensor:
    return torch.tensor([value(fdi) if fdi in DENTITION else 0 for fdi in MASK_VALUES], dtype=torch.uint8)


_POSITION = {bite: _table(partial(position_of, bite=bite)) for bite in (False, True)}
_OTHER_SIDE, _ROW = _table(other_side), _table(lambda fdi: 1 + ROW_OF[fdi])


def _looked_up(table: torch.Tensor, mask: Any) -> torch.Tensor:
    values = convert_to_tensor(mask).long()
    return table.to(values.device)[values]


class UprightArchd(Spatiald):
    """Turn an arch's incisors or a bite's lower jaw to the bottom, and undo a mirror.

    The numbers in the first of ``mask_keys`` tell both. A sample with both jaws gets ``bite``.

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
        centres = tooth_centres(as_array(data[self.mask_keys[0]], np.uint8)[0])
        mirror, turns = orient_arch(centres)
        direct = View.turn(size_of(image), 0, mirror)
        return data | ({"bite": True} if is_bite(centres) else {}), direct.then(
            View.turn(direct.size, 90 * turns * self.turn)
        )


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

    An empty mask means that the image is to be refused. The inverse numbers a map of positions as the mask's jaw.

    Args:
        classes_only: give the positions alone, (1, H, W), as MONAI's own losses and metrics take them.
        five_views: add each tooth's row and the kind of bite, for a ``TeethSEG`` with ``five_views``. Without it, a
            mask with both jaws counts as empty.

    Example:
        >>> ArchTargetsd(classes_only=True)({"label": torch.tensor([[[0, 31, 41]]])})["label"].tolist()
        [[[0, 1, 9]]]
    """

    def __init__(
        self,
        keys: KeysCollection = "label",
        allow_missing_keys: bool = False,
        classes_only: bool = False,
        five_views: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.classes_only = classes_only
        self.five_views = five_views

    def __call__(self, data: Data) -> Sample:
        d = dict(data)
        for key in self.key_iterator(d):
            mask = convert_to_tensor(d[key]).byte()
            teeth = (mask.flatten().bincount()[1:].nonzero()[:, 0] + 1).tolist()
            # A crop may leave one jaw of a bite.
            bite, turned = d.get("bite") or is_bite(teeth), d.get("turned")
            if bite and not self.five_views:
                mask, teeth = 0 * mask, []
            jaw = jaw_of(teeth[0]) if teeth else Jaw.UPPER
            view = NO_ARCH if bite or not teeth else TURNED if turned else UPPER if jaw is Jaw.UPPER else LOWER
            targets = [_looked_up(_POSITION[bite], mask)]
            if not self.classes_only:
                targets += [_contacts(mask[0]), torch.full_like(mask, view)]
            if self.five_views and not self.classes_only:
                kind = NO_TEETH if not teeth else TURNED_BITE if turned else BITE
                targets += [_looked_up(_ROW, mask), torch.full_like(mask, kind)]
            d[key] = like(torch.cat(targets), d[key])
            if isinstance(d[key], MetaTensor):
                self.push_transform(d[key], extra_info={"jaw": jaw.value, "bite": bite})
        return d

    def inverse(self, data: Data) -> Sample:
        d = dict(data)
        for key in self.key_iterator(d):
            values = convert_to_tensor(d[key]).long()
            given = like(values, d[key])
            record = self.pop_transform(given)[TraceKeys.EXTRA_INFO]
            numbers = torch.zeros(5, 1 + len(POSITIONS), dtype=torch.uint8, device=values.device)
            numbers[0, 1:] = torch.tensor([fdi_of(position, record["jaw"], record["bite"]) for position in POSITIONS])
            for fdi, row in ROW_OF.items():
                numbers[1 + row, position_of(fdi, record["bite"])] = fdi
            d[key] = like(numbers[values[3:4] if self.five_views and len(values) == 5 else 0, values[:1]], given)
        return d


def _contacts(mask: torch.Tensor) -> torch.Tensor:
    """(H, W) -> (1, H, W). Within two pixels of a contact, the highest and the lowest number nearby differ."""
    beyond = len(MASK_VALUES)
    padded = F.pad(torch.stack([mask, torch.where(mask > 0, beyond - mask, 0)]), (2, 2, 2, 2))
    return padded.unfold(1, 5, 1).amax(-1).unfold(2, 5, 1).amax(-1).sum(0, keepdim=True) > beyond
