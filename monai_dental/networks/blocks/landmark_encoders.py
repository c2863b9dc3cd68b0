"""D-CeLR's two encoders and their heads. An estimate is (x, y, sigma_x, sigma_y), as fractions of the image."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.networks.blocks.positions import cell_centres, sine_positions
from monai_dental.networks.blocks.transformer import transformer_layers


class EstimateHead(nn.Module):
    """The FFN that turns a landmark query into an offset from a given point, and two sigmas.

    Args:
        reach: the typical size of an offset. Scaling by it keeps the layer's own outputs near 1.
    """

    def __init__(self, hidden_size: int, reach: float) -> None:
        super().__init__()
        last = nn.Linear(hidden_size, 4)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.layers = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, hidden_size), nn.GELU(), last)
        self.reach = reach

    def forward(self, queries: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        """(..., hidden_size), (..., 2) -> (..., 4)."""
        raw = self.layers(queries).float()
        sigma = F.softplus(raw[..., 2:]) + 0.01
        return torch.cat([points + self.reach * raw[..., :2], self.reach * sigma], dim=-1)


class ReferenceEncoder(nn.Module):
    """D-CeLR section 3.2: landmark queries and image tokens attend to each other in one sequence.

    With no layers, each query is given the image's mean feature: the baseline of the paper's Table 1.
    """

    def __init__(self, num_landmarks: int, hidden_size: int, mlp_dim: int, num_heads: int, num_layers: int) -> None:
        super().__init__()
        self.content = nn.Parameter(torch.randn(num_landmarks, hidden_size) * 0.5)
        self.position = nn.Parameter(torch.randn(num_landmarks, hidden_size) * 0.5, requires_grad=num_layers > 0)
        self.layers = transformer_layers(num_layers, hidden_size, mlp_dim, num_heads)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(B, D, h, w) -> the landmark queries (B, K, D) and the updated map (B, D, h, w)."""
        count = self.content.shape[0]
        tokens = features.flatten(2).transpose(1, 2)
        queries = self.content + tokens.mean(1, keepdim=True)
        sequence = torch.cat([queries, tokens], dim=1)
        positions = torch.cat([self.position, sine_positions(cell_centres(features), features.shape[1])])
        for layer in self.layers:
            sequence = layer(sequence + positions)
        return sequence[:, :count], sequence[:, count:].transpose(1, 2).unflatten(2, features.shape[-2:])


def heatmap_estimates(logits: torch.Tensor, window: float = 3.5) -> torch.Tensor:
    """The softmax mean and spread within ``window`` cells of each peak: (B, K, h, w) -> (B, K, 4)."""
    centres = cell_centres(logits)
    scores = logits.flatten(2).float()
    away = centres - centres[scores.argmax(-1)][:, :, None]
    distance = (away[..., 0] * logits.shape[-1]) ** 2 + (away[..., 1] * logits.shape[-2]) ** 2
    weights = scores.masked_fill(distance > window**2, float("-inf")).softmax(-1)[..., None]
    mean = (weights * centres).sum(2)
    variance = (weights * (centres - mean[:, :, None]) ** 2).sum(2)
    return torch.cat([mean, (variance + 1e-8).sqrt()], dim=-1)


def heatmap_support(logits: torch.Tensor, points: torch.Tensor, radius: float) -> torch.Tensor:
    """The share of each heatmap that lies within ``radius`` of a point: (B, K, h, w), (B, K, 2) -> (B, K, 1)."""
    near = ((cell_centres(logits) - points[:, :, None]) ** 2).sum(-1) < radius**2
    return (logits.flatten(2).float().softmax(-1) * near).sum(-1, keepdim=True)


def sample_patches(features: torch.Tensor, points: torch.Tensor, patch_size: int) -> torch.Tensor:
    """Read a square of cells around each point, bilinearly: (B, C, h, w), (B, N, 2) -> (B, N, C * patch_size ** 2)."""
    steps = torch.arange(patch_size, device=points.device) - (patch_size - 1) / 2
    dx = (steps / features.shape[-1]).expand(patch_size, patch_size)
    dy = (steps / features.shape[-2])[:, None].expand(patch_size, patch_size)
    grid = points[:, :, None] + torch.stack([dx, dy], dim=-1).flatten(0, 1)
    return F.grid_sample(features, 2 * grid - 1, align_corners=False).transpose(1, 2).flatten(2)


class FinetuneLayer(nn.Module):
    """One step of D-CeLR section 3.3: read the features at each point, attend, and move the point."""

    def __init__(self, attention: nn.Module, sampled_size: int, hidden_size: int, reach: float) -> None:
        super().__init__()
        self.read = (
            nn.Identity()
            if sampled_size == hidden_size
            else nn.Sequential(nn.Linear(sampled_size, hidden_size), nn.LayerNorm(hidden_size))
        )
        self.attention = attention
        self.head = EstimateHead(hidden_size, reach)

    def forward(
        self, sequence: torch.Tensor, sampled: torch.Tensor, points: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The sequence starts with the K landmark queries. Returns it updated, and the estimates (B, K, 4)."""
        count = points.shape[1]
        sequence = self.attention(torch.cat([sequence[:, :count] + self.read(sampled), sequence[:, count:]], dim=1))
        return sequence, self.head(sequence[:, :count], points)


class FinetuneEncoder(nn.Module):
    """D-CeLR section 3.3: each layer moves every landmark by an offset.

    Args:
        map_channels: channels of each map that the layers read.
        patch_size: 1 reads one vector from the fused map, whose tokens join the attention, as in the paper.
            A larger value reads a patch from each map, and only the landmark queries attend.
    """

    def __init__(
        self,
        num_landmarks: int,
        map_channels: Sequence[int],
        patch_size: int,
        hidden_size: int,
        mlp_dim: int,
        num_heads: int,
        num_layers: int,
    ) -> None:
        super().__init__()
        self.content = nn.Parameter(torch.randn(num_landmarks, hidden_size) * 0.5)
        self.position = nn.Parameter(torch.randn(num_landmarks, hidden_size) * 0.5)
        self.layers = nn.ModuleList(
            FinetuneLayer(attention, sum(map_channels) * patch_size**2, hidden_size, reach=0.02)
            for attention in transformer_layers(num_layers, hidden_size, mlp_dim, num_heads)
        )
        self.patch_size = patch_size
        self.patched = len(map_channels)

    def forward(self, maps: list[torch.Tensor], starts: torch.Tensor) -> torch.Tensor:
        """Refine G independent groups of starting points: (B, G, K, 2) -> (layers, B, G, K, 4).

        The fused map may follow the maps of ``map_channels``. Its vector at each point is then added to the query.
        """
        batch, groups, count, _ = starts.shape
        hidden_size = self.content.shape[1]
        points = starts.flatten(0, 1)
        sequence = self.content.expand(batch * groups, -1, -1)
        positions: torch.Tensor = self.position
        if self.patch_size == 1:
            tokens = maps[0].flatten(2).transpose(1, 2).repeat_interleave(groups, dim=0)
            sequence = torch.cat([sequence, tokens], dim=1)
            positions = torch.cat([positions, sine_positions(cell_centres(maps[0]), hidden_size)])
        estimates = []
        for layer in self.layers:
            points = points.detach()
            sequence = sequence + positions
            if self.patch_size > 1:  # With no image tokens, this is how the queries learn the shape that they form.
                sequence = sequence + 0.3 * sine_positions(points - points.mean(1, keepdim=True), hidden_size)
            places = points.reshape(batch, -1, 2)
            for fused in maps[self.patched :]:
                sequence = sequence + sample_patches(fused, places, 1).reshape(batch * groups, count, -1)
            patches = [sample_patches(level, places, self.patch_size) for level in maps[: self.patched]]
            sequence, estimate = layer(sequence, torch.cat(patches, dim=-1).reshape(batch * groups, count, -1), points)
            estimates.append(estimate.unflatten(0, (batch, groups)))
            points = estimate[..., :2]
        return torch.stack(estimates)
