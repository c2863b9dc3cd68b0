"""Coarse positions for landmarks that have no heatmap, from the positions of those that do."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

#: The error of a coarse point, as a share of the landmarks' spread.
_NOISE = 0.03


class ShapeAnchors(nn.Module):
    """Places each anchored landmark at a weighted sum of the others. Not in D-CeLR.

    A heatmap takes thousands of steps to learn, and these weights follow from a few labels. They are complex numbers
    that add up to 1, so the point moves, turns and scales with the head.
    """

    weights: torch.Tensor
    order: torch.Tensor
    radius_factor: torch.Tensor

    def __init__(self, num_landmarks: int, anchored: Sequence[int]) -> None:
        super().__init__()
        self.anchored = list(anchored)
        self.others = [index for index in range(num_landmarks) if index not in anchored]
        if len(self.others) < 2 or len(self.others) + len(self.anchored) != num_landmarks:
            raise ValueError(f"anchored must be different indices that leave two landmarks or more, got {anchored}.")
        centre = torch.tensor([1 / len(self.others), 0]).repeat(len(self.anchored), len(self.others), 1)
        self.register_buffer("weights", centre)
        self.register_buffer("order", torch.tensor(self.others + self.anchored).argsort(), persistent=False)
        # How many times the others' multiple of sigma makes an anchored landmark's 95 % radius.
        self.register_buffer("radius_factor", torch.tensor(1.0))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any) -> None:
        state_dict.setdefault(f"{prefix}radius_factor", torch.tensor(1.0))  # The weights of 0.1.0 have none.
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)

    def forward(self, estimates: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        """The others' estimates (B, M, 4) -> everyone's (B, K, 4)."""
        centre = estimates.mean(1, keepdim=True)
        x, y = ((estimates - centre)[:, None, :, :2] * size).unbind(-1)
        real, imaginary = self.weights.unbind(-1)
        offsets = torch.stack([real * x - imaginary * y, real * y + imaginary * x], dim=-1).sum(2) / size
        return self.merge(estimates, centre + torch.cat([offsets, torch.zeros_like(offsets)], dim=-1))

    def merge(self, others: torch.Tensor, anchored: torch.Tensor) -> torch.Tensor:
        return torch.cat([others, anchored.expand(-1, len(self.anchored), -1)], dim=1)[:, self.order]

    def fit(self, points: torch.Tensor) -> None:
        """Ridge regression on labels (N, K), as x + iy with NaN for a missing point, that all face the same way."""
        for row, index in enumerate(self.anchored):
            labels = points[~points[:, index].isnan()]
            usable = ~labels[:, self.others].isnan().any(0)
            if len(labels) and usable.sum() >= 2:
                known = labels[:, self.others][:, usable]
                centre = known.mean(1, keepdim=True)
                spread = (known - centre).abs().mean(1, keepdim=True) + 1e-9
                inputs, targets = (known - centre) / spread, (labels[:, index, None] - centre) / spread
                ridge = len(labels) * _NOISE**2 * torch.eye(inputs.shape[1])
                solved = torch.linalg.solve(inputs.mH @ inputs + ridge, inputs.mH @ targets)[:, 0]
                weights = torch.zeros(len(self.others), dtype=solved.dtype)
                weights[usable] = solved + (1 - solved.sum()) / len(solved)
                self.weights[row] = torch.view_as_real(weights)
