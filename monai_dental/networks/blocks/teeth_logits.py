"""TeethSEG's outputs by name, and as the one tensor that MONAI's engines and an exported network carry."""

from typing import NamedTuple

import torch
from torch.nn import functional as F

from monai_dental.anatomy.teeth import POSITIONS


class TeethLogits(NamedTuple):
    """The maps may differ in size. The fields are in the order of ``pack``'s channels.

    Attributes:
        foreground: (B, 2, h, w), background and tooth.
        teeth: (B, num_classes - 1, h, w), a tooth's position.
        contact: (B, 1, h, w), where two teeth touch.
        view: (B, 4), an upright upper or lower arch, a turned one, or none.
        rows: with ``five_views``, (B, 4, h, w), a tooth's jaw and dentition.
        bites: with ``five_views``, (B, 3), what an image without an arch shows.
    """

    foreground: torch.Tensor
    teeth: torch.Tensor
    contact: torch.Tensor
    view: torch.Tensor
    rows: torch.Tensor | None = None
    bites: torch.Tensor | None = None


def spread(logits: torch.Tensor, size: list[int]) -> torch.Tensor:
    """Maps (B, C, h, w), or one value for an image (B, C), at every pixel."""
    if logits.dim() == 2:
        return logits[:, :, None, None].expand(-1, -1, size[0], size[1])
    return logits if list(logits.shape[-2:]) == size else F.interpolate(logits, size=size, mode="bilinear")


def pack(logits: TeethLogits, size: list[int]) -> torch.Tensor:
    """All outputs as the channels of one tensor (B, C, H, W)."""
    parts, rows, bites = [logits.foreground, logits.teeth, logits.contact, logits.view], logits.rows, logits.bites
    if rows is not None and bites is not None:
        parts += [rows, bites]
    return torch.cat([spread(part, size) for part in parts], dim=1)


def unpack(output: torch.Tensor, num_classes: int | None = None) -> TeethLogits:
    """The inverse of ``pack``.

    Args:
        num_classes: the network's. It is needed only if it is 24, which makes as many channels as ``five_views``.
    """
    channels, always, five_views = output.shape[1], [2, len(POSITIONS), 1, 4], [4, 3]
    if num_classes is not None:
        always[1] = num_classes - 1
    elif channels != sum(always + five_views):
        always[1] += channels - sum(always)
    if always[1] < 1 or channels not in (sum(always), sum(always + five_views)):
        raise ValueError(f"{channels} channels are not the output of a TeethSEG with num_classes={num_classes}.")
    foreground, teeth, contact, view, *rest = output.split(always + five_views * (channels > sum(always)), dim=1)
    logits = TeethLogits(foreground, teeth, contact, view[:, :, 0, 0])
    return logits._replace(rows=rest[0], bites=rest[1][:, :, 0, 0]) if rest else logits


def log_classes(foreground: torch.Tensor, teeth: torch.Tensor) -> torch.Tensor:
    """The log-probabilities (B, num_classes, H, W) of the background and each position."""
    foreground = foreground.log_softmax(1)
    return torch.cat([foreground[:, :1], foreground[:, 1:] + teeth.log_softmax(1)], dim=1)
