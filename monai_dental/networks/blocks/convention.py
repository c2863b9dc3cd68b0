"""Where a clinic's raters place each landmark, relative to where the network finds it."""

from typing import Any

import torch
from torch import nn

#: A label further than this from the others' mean, in face radii, counts for less. It is about 3 mm.
_STRAY = 0.06


class Convention(nn.Module):
    """An offset for each landmark, which turns and scales with the face. Not in D-CeLR.

    The network takes hundreds of steps to learn that a clinic means another place, and grows unsure on the way. The
    offsets follow from a few labels. They are 0 until ``fit`` is called, and in weights that have none.
    """

    face: torch.Tensor
    offsets: torch.Tensor

    def __init__(self, num_landmarks: int) -> None:
        super().__init__()
        self.register_buffer("face", torch.zeros(num_landmarks, 2))
        self.register_buffer("offsets", torch.zeros(num_landmarks, 2))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any) -> None:
        for name, buffer in self.named_buffers():
            state_dict.setdefault(prefix + name, torch.zeros_like(buffer))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        """The points of faces that look right (B, K, 2) -> their offsets, both in square pixels."""
        (x, y), (face_x, face_y) = (points - points.mean(1, keepdim=True)).unbind(-1), self.face.unbind(-1)
        cos, sin = (face_x * x + face_y * y).mean(1, keepdim=True), (face_x * y - face_y * x).mean(1, keepdim=True)
        right, down = self.offsets.unbind(-1)
        return torch.stack([cos * right - sin * down, sin * right + cos * down], dim=-1)

    def fit(self, found: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor) -> None:
        """Add to the offsets what the labels show beyond chance.

        Args:
            found: (N, K), the points as x + iy, with the present offsets.
            labels: the same, with NaN for a missing point.
            weights: (N, K), how much each label counts.
        """
        centred = found - found.mean(1, keepdim=True)
        if not self.face.any():
            self.face.copy_(torch.view_as_real(centred.mean(0) / centred.mean(0).abs().square().mean().sqrt()))
        scales = (torch.view_as_complex(self.face.cpu()).conj() * centred).mean(1, keepdim=True)
        misses = ((labels - found) / scales).nan_to_num()
        counts = weights = weights * ~labels.isnan()
        for _ in range(10):
            mean = (counts * misses).sum(0) / counts.sum(0).clamp(min=1e-9)
            counts = weights * _STRAY / (misses - mean).abs().clamp(min=_STRAY)
        # With few labels, their own scatter says little, so a typical one is added to it.
        noise = ((counts * (misses - mean).abs()).square().sum(0) + (_STRAY / 2) ** 2) / counts.sum(0).square()
        self.offsets += torch.view_as_real(mean * (1 - noise / mean.abs().square()).clamp(min=0)).to(self.offsets)
