"""An optimiser that learns more from each sample than AdamW does, which counts where training runs on a CPU."""

from typing import Any

import torch
from torch.optim.optimizer import ParamsT

#: The odd polynomial that Muon's authors apply five times to bring a matrix's singular values near 1.
_QUINTIC = 3.4445, -4.775, 2.0315
#: A matrix with fewer rows or columns, such as a head or the class tokens, is left to AdamW.
_SMALLEST_SIDE = 32


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with all but its tiny singular values near 1. The iteration runs on its small Gram matrix."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    product = eye = torch.eye(len(gram), dtype=gram.dtype, device=gram.device)
    for _ in range(5):
        factor = _QUINTIC[0] * eye + _QUINTIC[1] * gram + _QUINTIC[2] * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix


class Muon(torch.optim.AdamW):
    """Jordan et al.'s Muon (2024) for matrices and kernels, and AdamW for all other parameters.

    PyTorch's own takes no kernels, and both it and timm's compute in bfloat16, which is slow on most processors. Steps
    have the size of AdamW's, as in Liu et al. (2025), so one learning rate serves both. The momentum is ``betas[0]``.

    Example:
        >>> layer = torch.nn.Conv2d(8, 32, 3)
        >>> optimizer = Muon(layer.parameters(), lr=1e-3)
        >>> layer(torch.rand(2, 8, 5, 5)).sum().backward()
        >>> optimizer.step()
    """

    def __init__(self, params: ParamsT, lr: float, weight_decay: float = 0.01, momentum: float = 0.95) -> None:
        super().__init__(params, lr, betas=(momentum, 0.999), weight_decay=weight_decay)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        gradients = {}
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.dim() > 1 and min(weight.flatten(1).shape) >= _SMALLEST_SIDE:
                    self._step_matrix(weight, weight.grad, group)
                    gradients[weight], weight.grad = weight.grad, None  # AdamW passes over one that has none.
        super().step()
        for weight, gradient in gradients.items():
            weight.grad = gradient
        return loss

    def _step_matrix(self, weight: torch.Tensor, gradient: torch.Tensor, group: dict[str, Any]) -> None:
        if not (state := self.state[weight]):
            state |= {"step": torch.zeros(()), "exp_avg": torch.zeros_like(weight)}
        momentum = group["betas"][0]
        state["step"] += 1
        update = orthogonalised(gradient.lerp(state["exp_avg"].lerp_(gradient, 1 - momentum), momentum).flatten(1))
        weight.mul_(1 - group["lr"] * group["weight_decay"])
        weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)
