"""New films, made of two patients' films."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from monai.data import list_data_collate
from scipy.interpolate import RBFInterpolator
from torch.nn import functional as F

from monai_dental.transforms.view import size_of

Sample = Mapping[Hashable, Any]

_GRID = 33  # The spline is computed on a square of this many points a side, and interpolated between them.
_STIFFNESS = 0.002  # Without it, the film folds where two patients' neighbouring landmarks lie in another order.
_FEWEST_POINTS = 6


def _read(field: torch.Tensor, places: torch.Tensor, mode: str = "bilinear") -> torch.Tensor:
    """(C, h, w) at places (H, W, 2) that run from 0 to 1 between the outer pixels' centres -> (C, H, W)."""
    return F.grid_sample(field[None], 2 * places[None].nan_to_num() - 1, mode, "border", align_corners=True)[0]


def _spline(old: torch.Tensor, new: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    moved = RBFInterpolator(old.numpy(), new.numpy(), smoothing=_STIFFNESS, degree=1)(places.nan_to_num().numpy())
    return torch.as_tensor(moved).float()


def blend(sample: Sample, other: Sample, share: torch.Tensor) -> Sample:
    """Bend ``other`` onto the landmarks of ``sample``, and mix both images and both labels.

    Args:
        share: (h, w), from 0 to 1: how much of ``other`` shows in each part of the image.
    """
    width, height = size_of(sample["image"])
    span = torch.tensor([width - 1, height - 1])
    own, theirs = sample["label"] / span, other["label"] / span
    both = (own + theirs).isfinite().all(1)
    if both.sum() < _FEWEST_POINTS or np.linalg.matrix_rank((own - own[both][0])[both].numpy(), 0.01) < 2:
        return sample
    grid = torch.cartesian_prod(*[torch.linspace(0, 1, _GRID)] * 2).flip(1)
    field = _spline(own[both], theirs[both], grid).T.unflatten(1, (_GRID, _GRID))
    source, share = (
        F.interpolate(each[None], (height, width), mode="bilinear", align_corners=True)[0]
        for each in (field, share[None])
    )
    share = share * (20 * torch.minimum(source, 1 - source).amin(0)).clamp(0, 1)  # It fades out at the other's edge.
    image = torch.lerp(sample["image"], _read(other["image"], source.permute(1, 2, 0), "bicubic"), share)

    # The stiff spline misses each point a little. One step of Newton's method finds where the other's point went.
    at, step = own[None], 1 / _GRID
    slopes = torch.stack([_read(field, at + d) - _read(field, at - d) for d in torch.eye(2) * step], -1) / (2 * step)
    missed = theirs - _read(field, at)[:, 0].T
    shift = (slopes[:, 0].transpose(0, 1).pinverse(0.2) @ missed[..., None])[..., 0]
    return {**sample, "image": image, "label": (own + _read(share, at)[0].T * shift) * span}


class RandBlend:
    """A ``collate_fn`` that blends each ``image`` and ``label``, with this probability, with the batch's one before.

    A network learns a few films by heart, their raters' slips included. It cannot learn every pair of them.
    """

    def __init__(self, prob: float) -> None:
        self.prob = prob

    def __call__(self, batch: Sequence[Sample]) -> Any:
        return list_data_collate(
            [
                blend(sample, batch[index - 1], (0.5 + 0.4 * torch.randn(5, 5)).clamp(0, 1))
                if len(batch) > 1 and torch.rand(()) < self.prob
                else sample
                for index, sample in enumerate(batch)
            ]
        )
