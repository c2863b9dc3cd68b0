"""TeethSEG's permutation-based upscalers (section 3.3), on maps of shape (B, D, h, w)."""

import torch
from torch import nn
from torch.nn import functional as F


class NaiveUpscaler(nn.Module):
    """Cut each token into four equal parts and lay them out 2 x 2: (B, D, h, w) -> (B, D / 4, 2h, 2w)."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch, channels, height, width = x.shape
        # Channels stay last in memory, as tokens have them. Adding maps of two layouts is several times slower.
        parts = x.permute(0, 2, 3, 1).reshape(batch, height, width, 2, 2, channels // 4)
        return parts.transpose(2, 3).reshape(batch, 2 * height, 2 * width, channels // 4).permute(0, 3, 1, 2)


class LinearUpscaler(nn.Sequential):
    """The naive upscaler, then the projection W_U back to D channels."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__(NaiveUpscaler(), nn.Conv2d(hidden_size // 4, hidden_size, 1))


class BilinearUpscaler(nn.Module):
    """Double the size and keep the channels: the skip connection, and variant (a) of the paper's Table 4."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return F.interpolate(x, scale_factor=2.0, mode="bilinear")
