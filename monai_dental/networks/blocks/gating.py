"""Multi-head cross- and self-gating, and the attention that the paper's ablation puts in their place."""

import torch
from torch import nn
from torch.nn import functional as F


class Gating(nn.Module):
    """TeethSEG eq. 5-7: scale each target token by its mean cosine with the source tokens.

    The paper sums the cosines; the mean keeps the scale the same for any number of sources. Since the keys have
    unit length, their mean can be taken first, and no L x K matrix is formed.
    """

    def __init__(self, hidden_size: int, num_heads: int) -> None:
        super().__init__()
        self.w_q, self.w_k, self.w_v = (nn.Linear(hidden_size, hidden_size) for _ in range(3))
        self.num_heads = num_heads

    def forward(self, targets: torch.Tensor, sources: torch.Tensor, sees: torch.Tensor | None = None) -> torch.Tensor:
        """(B, L, D), (B, K, D) -> (B, L, D). ``sees`` (L, K) says which sources count for which target."""
        queries = F.normalize(self.w_q(targets).unflatten(-1, (self.num_heads, -1)), dim=-1)
        keys = F.normalize(self.w_k(sources).unflatten(-1, (self.num_heads, -1)), dim=-1)
        values = self.w_v(targets).unflatten(-1, (self.num_heads, -1))
        if sees is None:
            mean_keys = keys.mean(1, keepdim=True)
        else:
            mean_keys = torch.einsum("lk,bkhd->blhd", (sees / sees.sum(1, keepdim=True)).to(keys.dtype), keys)
        importance = (queries * mean_keys).sum(-1, keepdim=True)
        return (importance * values).flatten(2)


class Attention(nn.Module):
    """Standard attention with the interface of ``Gating``: variant (b) of the paper's Table 4."""

    def __init__(self, hidden_size: int, num_heads: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(hidden_size, num_heads, batch_first=True)

    def forward(self, targets: torch.Tensor, sources: torch.Tensor, sees: torch.Tensor | None = None) -> torch.Tensor:
        return self.attention(targets, sources, sources, need_weights=False, attn_mask=None if sees is None else ~sees)[
            0
        ]


class Interaction(nn.Module):
    """A residual step in which class tokens take in other tokens, by gating or by attention."""

    def __init__(self, hidden_size: int, num_heads: int, gating: bool = True) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden_size)
        self.mix = Gating(hidden_size, num_heads) if gating else Attention(hidden_size, num_heads)

    def forward(self, targets: torch.Tensor, sources: torch.Tensor, sees: torch.Tensor | None = None) -> torch.Tensor:
        return targets + self.mix(self.norm(targets), sources, sees)
