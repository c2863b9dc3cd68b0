"""The transformer layer that both networks stack."""

from torch import nn


def transformer_layers(count: int, hidden_size: int, mlp_dim: int, num_heads: int) -> nn.ModuleList:
    """Pre-norm self-attention layers over (B, N, hidden_size)."""
    return nn.ModuleList(
        nn.TransformerEncoderLayer(
            hidden_size, num_heads, mlp_dim, dropout=0.0, activation="gelu", batch_first=True, norm_first=True
        )
        for _ in range(count)
    )
