"""Blocks that combine a backbone's feature maps."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.networks.blocks.positions import cell_centres, sine_positions


def conv_norm(in_channels: int, out_channels: int, kernel_size: int = 1) -> nn.Sequential:
    """A convolution that keeps the map's size, and batch norm."""
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False),
        nn.BatchNorm2d(out_channels),
    )


class MultiLevelFusion(nn.Module):
    """The fused map F_u of D-CeLR section 3.1.

    Each level is resized to the last one's grid, projected, given positions, and summed with a learned weight.
    """

    def __init__(self, in_channels: Sequence[int], hidden_size: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(conv_norm(channels, hidden_size) for channels in in_channels)
        self.weights = nn.Parameter(torch.full((len(in_channels),), 1 / len(in_channels)))
        self.hidden_size = hidden_size

    def forward(self, levels: list[torch.Tensor]) -> torch.Tensor:
        """Fine-to-coarse maps -> (B, hidden_size, h, w) on the coarsest grid."""
        size = levels[-1].shape[-2:]
        positions = sine_positions(cell_centres(levels[-1]), self.hidden_size).T.unflatten(1, size)
        fused = []
        for index, project in enumerate(self.projections):
            level = F.interpolate(levels[index], size=size, mode="bilinear")
            fused.append(self.weights[index] * (project(level) + positions))
        return torch.stack(fused).sum(0)


class TopDownPyramid(nn.Module):
    """Carries context from the coarsest map down to the finer ones."""

    def __init__(self, in_channels: Sequence[int], channels: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv_norm(count, channels) for count in in_channels)
        # The finest map is only read in patches, whose projection does a convolution's work at far less cost.
        self.smooth = nn.ModuleList(
            nn.Sequential(conv_norm(channels, channels, 3), nn.ReLU(inplace=True)) if index else nn.Identity()
            for index in reversed(range(len(in_channels) - 1))
        )

    def forward(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        """Fine-to-coarse maps -> maps of the same sizes, each with ``channels`` channels."""
        maps = []
        for index, lateral in enumerate(self.laterals):
            maps.append(lateral(levels[index]))
        for step, smooth in enumerate(self.smooth):
            index = len(maps) - 2 - step
            above = F.interpolate(maps[index + 1], size=maps[index].shape[-2:], mode="bilinear")
            maps[index] = smooth(maps[index] + above)
        return maps
