"""The transformer layer that both networks stack."""

import torch
from torch import nn
from torch.nn import functional as F


class TransformerLayer(nn.Module):
    """``nn.TransformerEncoderLayer``, pre-norm and with its weights' names.

    That layer's own path for inference is several times as slow on a CPU once it is given a mask.
    """

    def __init__(self, hidden_size: int, mlp_dim: int, num_heads: int) -> None:
        super().__init__()
        self.self_attn = nn.MultiheadAttention(hidden_size, num_heads, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(hidden_size, mlp_dim), nn.Linear(mlp_dim, hidden_size)
        self.norm1, self.norm2 = nn.LayerNorm(hidden_size), nn.LayerNorm(hidden_size)
        self.num_heads = num_heads

    def forward(self, x: torch.Tensor, blocked: torch.Tensor | None = None) -> torch.Tensor:
        """(B, N, D) -> (B, N, D). ``blocked`` (N, N) says which token may not attend to which."""
        projected = F.linear(self.norm1(x), self.self_attn.in_proj_weight, self.self_attn.in_proj_bias)
        queries, keys, values = projected.unflatten(-1, (3, self.num_heads, -1)).permute(2, 0, 3, 1, 4).unbind(0)
        attended = F.scaled_dot_product_attention(queries, keys, values, None if blocked is None else ~blocked)
        x = x + self.self_attn.out_proj(attended.transpose(1, 2).flatten(2))
        return x + self.linear2(F.gelu(self.linear1(self.norm2(x))))


def transformer_layers(count: int, hidden_size: int, mlp_dim: int, num_heads: int) -> nn.ModuleList:
    return nn.ModuleList(TransformerLayer(hidden_size, mlp_dim, num_heads) for _ in range(count))
