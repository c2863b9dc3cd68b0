"""Positions on a feature map, as fractions of its width and height."""

import math

import torch


def width_and_height(maps: torch.Tensor) -> torch.Tensor:
    """Those of (..., h, w), as floats on its device. A blocking copy would make the processor wait for a GPU."""
    return torch.tensor([maps.shape[-1], maps.shape[-2]]).float().to(maps.device, non_blocking=True)


def cell_centres(features: torch.Tensor) -> torch.Tensor:
    """(x, y) in 0..1 of each cell of a (B, C, h, w) map, row by row: (h * w, 2)."""
    height, width = features.shape[-2], features.shape[-1]
    ys = (torch.arange(height, device=features.device) + 0.5) / height
    xs = (torch.arange(width, device=features.device) + 0.5) / width
    return torch.stack([xs.expand(height, width), ys[:, None].expand(height, width)], dim=-1).flatten(0, 1)


def sine_positions(points: torch.Tensor, channels: int) -> torch.Tensor:
    """Sine-cosine code of points in 0..1: (..., 2) -> (..., channels), a multiple of 4."""
    steps = torch.arange(channels // 4, device=points.device) / (channels // 4)
    angles = (points[..., None] * math.pi * 32.0**steps).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
