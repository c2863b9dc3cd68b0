"""The training loss of D-CeLR."""

from typing import Any

import torch
from monai.losses import DiceLoss
from torch import nn
from torch.nn import functional as F

from monai_dental.losses.rle import RLELoss
from monai_dental.networks.blocks.meta import without_meta
from monai_dental.networks.blocks.positions import cell_centres, width_and_height


class _L1(nn.Module):
    def forward(self, estimates: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return (estimates[..., :2] - truth).abs().sum(-1)


def _regression(name: str) -> nn.Module:
    if name not in ("rle", "laplace", "l1"):
        raise ValueError(f"A regression loss is 'rle', 'laplace' or 'l1', got {name!r}.")
    return _L1() if name == "l1" else RLELoss(flow=name == "rle")


def _log_gaussians(maps: torch.Tensor, points: torch.Tensor, sigma: float) -> torch.Tensor:
    """A log Gaussian of ``sigma`` cells around each point, on the grid of ``maps``: (B, K, h * w)."""
    cells = width_and_height(maps)
    return -(((cell_centres(maps) - points[:, :, None]) * cells) ** 2).sum(-1) / (2 * sigma**2)


class DCeLRLoss(nn.Module):
    """D-CeLR eq. 1-4, with a cross-entropy term for the dense coarse stage. Missing points (NaN) are left out.

    Args:
        reference: the reference encoder's loss: ``rle``, ``laplace`` (no flow) or ``l1`` (Table 1 without RL).
        finetune: the same for the finetune encoder, whose layers share one flow.
        heatmap_sigma: deviation of the target Gaussians, in cells.

    Example:
        The flows have parameters, which the optimiser needs too.

        >>> from monai_dental.networks import DCeLR
        >>> net, loss = DCeLR(3, backbone="resnet18", hidden_size=32, mlp_dim=32, num_heads=2), DCeLRLoss()
        >>> optimizer = torch.optim.Adam([*net.parameters(), *loss.parameters()])
        >>> loss(net(torch.rand(2, 1, 64, 64)), 64 * torch.rand(2, 3, 2)).shape
        torch.Size([])
    """

    def __init__(self, reference: str = "rle", finetune: str = "rle", heatmap_sigma: float = 0.7) -> None:
        super().__init__()
        self.reference = _regression(reference)
        self.finetune = _regression(finetune)
        self.dice = DiceLoss(squared_pred=True)
        self.heatmap_sigma = heatmap_sigma

    def forward(self, outputs: Any, truth: torch.Tensor) -> torch.Tensor:
        """``outputs`` are the named ones of ``DCeLR`` in training, and ``truth`` is (B, K, 2) in pixels."""
        if isinstance(outputs, torch.Tensor):
            raise ValueError("These points lack the network's stages: call it in train(), or as net(images, truth).")
        truth = without_meta(truth).float() - outputs.get("offsets", 0)
        known = ~truth.isnan().any(-1)
        share = known / known.sum().clamp(min=1)
        points = ((truth + 0.5) / outputs["size"]).nan_to_num(0.5)
        terms = []
        if "heatmap" in outputs:
            heatmap = outputs["heatmap"].float().sigmoid()
            gaussians = _log_gaussians(heatmap, points, self.heatmap_sigma).exp() * known[..., None]
            target = gaussians.amax(1).view_as(heatmap)
            terms.append(self.dice(heatmap, target) + F.mse_loss(heatmap, target))
        if "dense" in outputs:
            mapped = outputs.get("with_heatmaps", slice(None))
            target = _log_gaussians(outputs["dense"], points[:, mapped], self.heatmap_sigma).softmax(-1)
            cross_entropy = -(target * outputs["dense"].float().flatten(2).log_softmax(-1)).sum(-1)
            terms.append((cross_entropy * share[:, mapped]).sum())
        if "coarse" in outputs:
            terms.append((self.reference(outputs["coarse"], points) * share).sum())
        if "fine" in outputs:
            per_point = self.finetune(outputs["fine"], points[:, None]).mean(2).sum(0)  # Mean of groups, sum of layers.
            terms.append((per_point * share).sum())
        return torch.stack(terms).sum()
