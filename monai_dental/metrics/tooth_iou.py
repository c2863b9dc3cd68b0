"""IoU for each tooth position, as in TeethSEG's Table 1, and the share of teeth numbered correctly."""

from typing import Any

import torch
from monai.metrics import CumulativeIterationMetric
from monai.utils import convert_to_tensor

from monai_dental.anatomy.teeth import MASK_VALUES, POSITIONS, PREDECESSORS, SCORED_POSITIONS, Jaw, fdi_of

_PERMANENT = [[fdi_of(position, jaw) for position in POSITIONS] for jaw in Jaw]
_SIZE = len(MASK_VALUES) + 1
#: Where a tooth has no predecessor, it is a value that no mask has.
_FDI = torch.tensor(_PERMANENT + [[PREDECESSORS.get(fdi, _SIZE - 1) for fdi in row] for row in _PERMANENT])


class ToothIoUMetric(CumulativeIterationMetric):
    """Call with predicted and true FDI masks (B, 1, H, W). Aggregates to mIoU.

    For each position, both jaws and dentitions together, intersection and union are summed over all images. mIoU is
    the mean of those ratios, third molars aside. A pixel counts only with the exact FDI number.

    The buffer (N, 16, 4) holds each image's intersection, union, true teeth, and true teeth numbered correctly:
    those of which more than half has the right number.

    Example:
        >>> metric = ToothIoUMetric()
        >>> _ = metric(torch.tensor([[[[11, 11, 0, 0]]]]), torch.tensor([[[[11, 11, 11, 11]]]]))
        >>> metric.aggregate().item()
        0.5
    """

    def _compute_tensor(self, y_pred: torch.Tensor, y: torch.Tensor | None = None, **kwargs: Any) -> torch.Tensor:
        if y is None or y_pred.shape != y.shape:
            raise ValueError("Predicted and true masks must have the same shape.")
        rows = []
        masks = (convert_to_tensor(each, torch.uint8, "cpu").flatten(1) for each in (y_pred, y))
        for predicted, truth in zip(*masks, strict=True):
            both, guessed, true = (
                values.bincount(minlength=_SIZE)[_FDI] for values in (truth[predicted == truth], predicted, truth)
            )
            rows.append(torch.stack([both, guessed + true - both, true > 0, 2 * both > true], dim=-1).sum(0))
        return torch.stack(rows).double()

    def aggregate(self) -> torch.Tensor:
        return mean_iou(self.get_buffer())


def position_ious(counts: torch.Tensor) -> torch.Tensor:
    """(N, 16, 4) -> (16,), NaN for a position that is neither true nor predicted anywhere."""
    return counts[..., 0].sum(0) / counts[..., 1].sum(0)


def mean_iou(counts: torch.Tensor) -> torch.Tensor:
    return position_ious(counts)[[position - 1 for position in SCORED_POSITIONS]].nanmean()


def numbered_correctly(counts: torch.Tensor) -> torch.Tensor:
    return counts[..., 3].sum() / counts[..., 2].sum()
