"""Residual log-likelihood estimation (Li et al., ICCV 2021)."""

import math

import torch
from torch import nn


def _coupling_net(hidden_size: int, bounded: bool) -> nn.Sequential:
    last = nn.Linear(hidden_size, 2)
    nn.init.xavier_uniform_(last.weight, gain=0.01)
    nn.init.zeros_(last.bias)
    layers = [nn.Linear(2, hidden_size), nn.LeakyReLU(), nn.Linear(hidden_size, hidden_size), nn.LeakyReLU(), last]
    return nn.Sequential(*layers, nn.Tanh() if bounded else nn.Identity())


class RealNVP(nn.Module):
    """A learned density over the plane: affine coupling layers that lead to a standard normal."""

    def __init__(self, num_layers: int = 6, hidden_size: int = 64) -> None:
        super().__init__()
        self.scales = nn.ModuleList(_coupling_net(hidden_size, bounded=True) for _ in range(num_layers))
        self.shifts = nn.ModuleList(_coupling_net(hidden_size, bounded=False) for _ in range(num_layers))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Log density: (..., 2) -> (...)."""
        log_determinant = torch.zeros_like(x[..., 0])
        kept = torch.arange(2, dtype=x.dtype, device=x.device)
        for scale_net, shift_net in zip(self.scales, self.shifts, strict=True):
            scale, shift = scale_net(x * kept) * (1 - kept), shift_net(x * kept) * (1 - kept)
            x = (x - shift) * torch.exp(-scale)
            log_determinant = log_determinant - scale.sum(-1)
            kept = 1 - kept
        return log_determinant - 0.5 * (x**2).sum(-1) - math.log(2 * math.pi)


class RLELoss(nn.Module):
    """The negative log-likelihood of the true points under a Laplace distribution, reshaped by a learned flow.

    The flow has parameters, so the optimiser needs this module's as well as the network's.

    Args:
        flow: without it, the loss is the plain Laplace likelihood.

    Example:
        >>> RLELoss(flow=False)(torch.tensor([[3.0, 4.0, 0.5, 0.5]]), torch.tensor([[3.0, 5.0]]))
        tensor([2.])
    """

    def __init__(self, flow: bool = True) -> None:
        super().__init__()
        self.flow = RealNVP() if flow else None

    def forward(self, estimates: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        """(..., 4) as x, y, sigma_x, sigma_y, and (..., 2) -> the loss of each point (...)."""
        sigma = estimates[..., 2:]
        error = (truth - estimates[..., :2]) / sigma
        loss = (torch.log(2 * sigma) + error.abs()).sum(-1)
        return loss if self.flow is None else loss + sigma.log().sum(-1) - self.flow(error)
