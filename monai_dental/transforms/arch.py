"""Training transforms for an occlusal ``image`` and its FDI mask, ``label`` (1, H, W)."""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.transforms import RandomizableTransform, Transform
from torch.nn import functional as F

from monai_dental.anatomy.arch import orient_arch, tooth_centres
from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw, contralateral, fdi_of, jaw_of, position_of
from monai_dental.networks.nets.teethseg import LOWER, NO_ARCH, TURNED, UPPER

Data = Mapping[Hashable, Any]

_NUMBERS = range(max(TOOTH_NAMES) + 1)
_POSITION = torch.tensor([position_of(fdi) if fdi in TOOTH_NAMES else 0 for fdi in _NUMBERS], dtype=torch.uint8)
_OTHER_SIDE = torch.tensor(
    [fdi_of(contralateral(position_of(fdi)), jaw_of(fdi)) if fdi in TOOTH_NAMES else 0 for fdi in _NUMBERS],
    dtype=torch.uint8,
)


def _turned(data: Data, turns: int, mirror: bool = False) -> dict[Hashable, Any]:
    moved: Data = {
        key: (data[key].flip(-1) if mirror else data[key]).rot90(-turns, (-2, -1)) for key in ("image", "label")
    }
    return {**{key: value for key, value in data.items() if key != "view"}, **moved}


class UprightArchd(Transform):
    """Turn the incisors to the bottom, and undo a mirror. The mask's numbers tell both.

    Args:
        turn: False only undoes a mirror, which a model cannot see, and leaves the turn for it to find.
    """

    def __init__(self, turn: bool = True) -> None:
        self.turn = turn

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        mirror, turns = orient_arch(tooth_centres(data["label"][0].numpy()))
        return _turned(data, turns if self.turn else 0, mirror)


class RandFlipArchd(RandomizableTransform, Transform):
    """Flip left to right, and give each tooth its contralateral's number."""

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        self.randomize(None)
        if not self._do_transform:
            return dict(data)
        return _turned({**data, "label": _OTHER_SIDE[data["label"].long()]}, 0, mirror=True)


class RandTurnArchd(RandomizableTransform, Transform):
    """Turn an upright square sample by one to three quarters and set ``turned``, to teach the model which way is up."""

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        self.randomize(None)
        if not data["label"].any():  # What is no arch has no upright, and should be known in every turn.
            return _turned(data, self.R.randint(4))
        return {**_turned(data, self.R.randint(1, 4)), "turned": True} if self._do_transform else dict(data)


class ArchTargetsd(Transform):
    """Turn ``label`` into what ``TeethSEGLoss`` takes: (3, H, W) of positions, contacts and the kind of view.

    An empty mask means that the image shows no occlusal arch.
    """

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        fdi = data["label"]
        positions = _POSITION[fdi.long()]
        # Within two pixels of a contact, the highest and the lowest position nearby differ.
        extremes = torch.stack([positions[0], torch.where(positions[0] > 0, 17 - positions[0], 0)])
        padded = F.pad(extremes, (2, 2, 2, 2))
        contacts = padded.unfold(1, 5, 1).amax(-1).unfold(2, 5, 1).amax(-1).sum(0, keepdim=True) > 17
        if not fdi.any():
            view = NO_ARCH
        elif data.get("turned"):
            view = TURNED
        else:
            view = UPPER if jaw_of(int(fdi.max())) is Jaw.UPPER else LOWER
        return {**data, "label": torch.cat([positions, contacts, torch.full_like(positions, view)])}
