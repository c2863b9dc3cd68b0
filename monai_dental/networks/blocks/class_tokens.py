"""The blocks that shape TeethSEG's class tokens: background, foreground, then the tooth positions."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.anatomy.teeth import POSITIONS, Jaw, arch_order
from monai_dental.networks.blocks.features import conv_norm
from monai_dental.networks.blocks.gating import Interaction
from monai_dental.networks.blocks.transformer import transformer_layers
from monai_dental.networks.blocks.upscalers import BilinearUpscaler, LinearUpscaler


class MaskedFusion(nn.Module):
    """TeethSEG section 3.1: a residual transformer in which no class token attends to another."""

    def __init__(self, hidden_size: int, mlp_dim: int, num_heads: int, num_layers: int) -> None:
        super().__init__()
        self.layers = transformer_layers(num_layers, hidden_size, mlp_dim, num_heads)
        self.norm = nn.LayerNorm(hidden_size)

    def forward(self, classes: torch.Tensor, visual: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(B, C, D), (B, N, D) -> the same shapes."""
        count = classes.shape[1]
        sequence = fused = torch.cat([classes, visual], dim=1)
        index = torch.arange(sequence.shape[1], device=sequence.device)
        blocked = (index[:, None] < count) & (index < count) & (index[:, None] != index)
        for layer in self.layers:
            fused = layer(fused, blocked)
        sequence = sequence + self.norm(fused)
        return sequence[:, :count], sequence[:, count:]


class SkipFusion(nn.Module):
    """Adds an encoder map's detail to the decoder's map, through a narrow 3x3 convolution. Not in the paper."""

    def __init__(self, skip_channels: int, hidden_size: int, width: int) -> None:
        super().__init__()
        self.from_skip = nn.Conv2d(skip_channels, width, 1, bias=False)
        self.from_decoder = nn.Conv2d(hidden_size, width, 1, bias=False)
        self.refine = nn.Sequential(
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            conv_norm(width, width, 3),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, hidden_size, 1),
        )

    def forward(self, x: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        detail = self.from_skip(skip)
        if detail.shape[-2:] != x.shape[-2:]:
            detail = F.interpolate(detail, size=x.shape[-2:], mode="bilinear")
        return x + self.refine(self.from_decoder(x) + detail)


class MSABlock(nn.Module):
    """TeethSEG section 3.4: the map gates the class tokens, and is then doubled in size.

    Args:
        skip: joins an encoder map to the doubled one.
    """

    def __init__(
        self, hidden_size: int, num_heads: int, gating: bool, permutation: bool, skip: SkipFusion | None = None
    ) -> None:
        super().__init__()
        self.interaction = Interaction(hidden_size, num_heads, gating)
        self.upscale = LinearUpscaler(hidden_size) if permutation else None
        self.bilinear = BilinearUpscaler()
        self.skip = skip

    def forward(self, classes: torch.Tensor, x: torch.Tensor, skip: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(B, C, D), (B, D, h, w) -> (B, C, D), (B, D, 2h, 2w)."""
        classes = self.interaction(classes, x.flatten(2).transpose(1, 2))
        doubled = self.bilinear(x)
        if self.upscale is not None:
            doubled = doubled + self.upscale(x)
        if self.skip is not None:
            doubled = self.skip(doubled, skip)
        return classes, doubled


class APKLayer(nn.Module):
    """TeethSEG section 3.5: foreground and background gate the tooth tokens, which then gate each other.

    A tooth sees itself, its neighbours in the arch and its contralateral.

    Args:
        rows: for teeth of both jaws, each token's position and jaw. A tooth then also sees those that it bites on.
    """

    sees: torch.Tensor

    def __init__(
        self,
        hidden_size: int,
        num_heads: int,
        gating: bool = True,
        teeth: int = len(POSITIONS),
        rows: Sequence[tuple[int, Jaw]] = (),
    ) -> None:
        super().__init__()
        self.cross = Interaction(hidden_size, num_heads, gating)
        self.within = Interaction(hidden_size, num_heads, gating)
        places = torch.tensor(arch_order(teeth)).argsort()
        places = places[[position - 1 for position, _ in rows]] if rows else places
        jaws = torch.tensor([jaw is Jaw.UPPER for _, jaw in rows] or [True])
        across = (places[:, None] + places == teeth - 1) & (jaws[:, None] == jaws)
        sees = ((places[:, None] - places).abs() <= 1) | across
        self.register_buffer("sees", sees, persistent=False)

    def forward(self, classes: torch.Tensor) -> torch.Tensor:
        """(B, C, D) -> (B, C, D)."""
        teeth = self.cross(classes[:, 2:], classes[:, :2])
        return torch.cat([classes[:, :2], self.within(teeth, teeth, self.sees)], dim=1)
