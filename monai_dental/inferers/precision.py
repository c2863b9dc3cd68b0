"""Training in bfloat16. MONAI's ``amp`` does not offer it on a CPU, and on a GPU it rounds the loss too."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from monai.inferers import Inferer


def has_bfloat16(device: str | torch.device) -> bool:
    """Whether this device has instructions for bfloat16. Any other would emulate them, slowly."""
    if torch.device(device).type == "cuda":
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.device(device).type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Bfloat16Inferer(Inferer):
    """``SimpleInferer`` under autocast, if ``enabled``. The weights and the loss stay in float32.

    Example:
        >>> Bfloat16Inferer()(torch.rand(1, 2), torch.nn.Linear(2, 2)).dtype
        torch.bfloat16
    """

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with torch.autocast(inputs.device.type, torch.bfloat16) if self.enabled else nullcontext():
            return network(inputs, *args, **kwargs)
