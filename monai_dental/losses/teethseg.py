"""The training loss of TeethSEG."""

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.networks.blocks.dentition import TURNED_BITE
from monai_dental.networks.blocks.meta import without_meta
from monai_dental.networks.blocks.teeth_logits import TeethLogits, spread, unpack
from monai_dental.networks.nets.teethseg import NO_ARCH, TURNED


def _cell_shares(classes: torch.Tensor, count: int, height: int, width: int) -> torch.Tensor:
    """The share of each cell of a coarser grid that each class covers: (B, H, W) -> (B, count, height, width)."""
    batch, full_height, full_width = classes.shape
    rows = torch.arange(full_height, device=classes.device) * height // full_height
    columns = torch.arange(full_width, device=classes.device) * width // full_width
    index = ((classes * height + rows[:, None]) * width + columns).flatten(1)
    counts = torch.zeros(batch, count * height * width, device=classes.device)
    counts = counts.scatter_add_(1, index, torch.ones_like(index, dtype=counts.dtype)).view(batch, count, height, width)
    return counts / counts.sum(1, keepdim=True)


class TeethSEGLoss(nn.Module):
    """TeethSEG eq. 3 and 4, and the losses of our extra heads.

    The tooth loss counts tooth pixels only, since its softmax has no background, and only in upright views.

    Args:
        foreground_weight: weight of eq. 4, against 1 for eq. 3.
        dice_weight: weight of a soft Dice term over the teeth. The paper has none.
        contact_weight: weight of the binary cross-entropy on contacts between teeth.
        view_weight: weight of the cross-entropy on the kind of view.
        num_classes: the network's, for ``unpack``.

    Example:
        >>> TeethSEGLoss()(torch.randn(2, 23, 16, 16), torch.randint(17, (2, 1, 64, 64))).shape
        torch.Size([])
    """

    def __init__(
        self,
        foreground_weight: float = 1.0,
        dice_weight: float = 0.0,
        contact_weight: float = 3.0,
        view_weight: float = 0.5,
        num_classes: int | None = None,
    ) -> None:
        super().__init__()
        self.foreground_weight = foreground_weight
        self.dice_weight = dice_weight
        self.contact_weight = contact_weight
        self.view_weight = view_weight
        self.num_classes = num_classes

    def forward(self, logits: TeethLogits | torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """``logits`` are ``TeethSEG``'s, named or as one tensor, and no larger than ``targets``.

        Args:
            targets: from ``ArchTargetsd``. Our heads are left out where these have no channel for them.
        """
        if isinstance(logits, torch.Tensor):
            logits = unpack(without_meta(logits), self.num_classes)
        targets, (_, count, height, width) = without_meta(targets).long(), logits.teeth.shape
        whole = targets.shape[1] > 1
        shares = _cell_shares(targets[:, 0], 1 + count, height, width)
        on_teeth = 1 - shares[:, 0]
        kinds = targets[:, 2:, :1, :1]
        upright = ((kinds[:, :1] != TURNED) & (kinds[:, 2:] != TURNED_BITE).all(1, keepdim=True)) if whole else 1.0
        numbered = shares[:, 1:] * upright

        log_teeth, log_foreground = logits.teeth.float().log_softmax(1), logits.foreground.float().log_softmax(1)
        tooth_loss = -(numbered * log_teeth).sum() / numbered.sum().clamp(min=1)
        foreground_loss = -(shares[:, 0] * log_foreground[:, 0] + on_teeth * log_foreground[:, 1]).mean()
        loss = tooth_loss + self.foreground_weight * foreground_loss
        if whole:
            contact, touching = (
                logits.contact[:, 0].float(),
                F.adaptive_avg_pool2d(targets[:, 1].float(), (height, width)),
            )
            contact_loss = F.binary_cross_entropy_with_logits(contact, touching, on_teeth, reduction="sum")
            loss = loss + self.contact_weight * contact_loss / on_teeth.sum().clamp(min=1)
            view_loss = F.cross_entropy(logits.view.float(), targets[:, 2, 0, 0], label_smoothing=0.02)
            loss = loss + self.view_weight * view_loss
        if logits.rows is not None and logits.bites is not None and targets.shape[1] > 3:
            rows = _cell_shares(targets[:, 3], 5, height, width)[:, 1:] * upright
            log_rows = spread(logits.rows, [height, width]).float().log_softmax(1)
            loss = loss - (rows * log_rows).sum() / rows.sum().clamp(min=1)
            bites = F.cross_entropy(logits.bites.float(), targets[:, 4, 0, 0], reduction="none")
            loss = loss + self.view_weight * (bites * (targets[:, 2, 0, 0] == NO_ARCH)).mean()
        if self.dice_weight:
            predicted = (log_teeth + log_foreground[:, 1:]).exp() * upright
            overlap, total = (predicted * numbered).sum((0, 2, 3)), (predicted + numbered).sum((0, 2, 3))
            loss = loss + self.dice_weight * (1 - (2 * overlap + 10) / (total + 10)).mean()
        return loss
