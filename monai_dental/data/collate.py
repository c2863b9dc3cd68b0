"""Batches of one whole image."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch


def collate_one(batch: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Give a lone sample's tensors a batch axis, and leave its other items, such as its options, as they are."""
    (sample,) = batch
    return {key: value[None] if isinstance(value, torch.Tensor) else value for key, value in sample.items()}
