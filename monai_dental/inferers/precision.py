"""Training in bfloat16 on a CPU, which MONAI's ``amp`` does not offer."""

from collections.abc import Callable
from typing import Any

import torch
from monai.inferers import Inferer


def has_bfloat16(device: str | torch.device) -> bool:
    """Whether this is a CPU with instructions for bfloat16. Any other would emulate them, slowly."""
    return torch.device(device).type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Bfloat16Inferer(Inferer):
    """``SimpleInferer`` under the CPU's autocast, if ``enabled``. The weights and the loss stay in float32.

    Example:
        >>> Bfloat16Inferer()(torch.rand(1, 2), torch.nn.Linear(2, 2)).dtype
        torch.bfloat16
    """

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16, self.enabled):
            return network(inputs, *args, **kwargs)
