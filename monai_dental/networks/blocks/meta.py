"""Keeping a ``MetaTensor``'s metadata out of a network's arithmetic, and giving it to the output."""

import torch
from monai.data import MetaTensor
from monai.utils import convert_to_tensor


@torch.jit.unused
def without_meta(x: torch.Tensor) -> torch.Tensor:
    return convert_to_tensor(x) if isinstance(x, MetaTensor) else x


@torch.jit.unused
def with_meta_of(output: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """``Invertd`` inverts only a ``MetaTensor``."""
    return MetaTensor(output).copy_meta_from(x, copy_attr=False) if isinstance(x, MetaTensor) else output
