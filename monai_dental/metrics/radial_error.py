"""Mean radial error (MRE) and successful detection rate (SDR): D-CeLR eq. 5-7."""

from collections.abc import Sequence
from typing import Any

import torch
from monai.metrics import CumulativeIterationMetric
from monai.utils import convert_to_tensor

SDR_THRESHOLDS_MM = (2.0, 2.5, 3.0, 4.0)


class RadialErrorMetric(CumulativeIterationMetric):
    """Call with predicted and true points (B, K, 2) in pixels, and ``spacing=`` (B, 2) in mm per pixel.

    Columns of the prediction after x and y, such as ``DCeLR``'s sigmas, are passed over.

    The buffer holds each point's error in mm. Missing points and images of unknown spacing (NaN) are left out.

    Args:
        within_mm: aggregate to the share of points at or under this distance (SDR) instead of the mean (MRE).
        spacing: for calls that give none, as MONAI's handlers make them. 1 gives errors in pixels.

    Example:
        >>> metric = RadialErrorMetric()
        >>> _ = metric(torch.tensor([[[30.0, 40.0]]]), torch.zeros(1, 1, 2), spacing=[[0.1, 0.1]])
        >>> round(metric.aggregate().item(), 3)
        5.0
    """

    def __init__(self, within_mm: float | None = None, spacing: float | Sequence[float] | None = None) -> None:
        super().__init__()
        self.within_mm = within_mm
        self.spacing = spacing

    def _compute_tensor(self, y_pred: torch.Tensor, y: torch.Tensor | None = None, **kwargs: Any) -> torch.Tensor:
        if y is None or y_pred.shape[:-1] != y.shape[:-1] or y.shape[-1] != 2:
            raise ValueError("Predicted and true points must both have the shape (B, K, 2).")
        if (spacing := kwargs.get("spacing", self.spacing)) is None:
            raise ValueError("Give the spacing, to the metric or to the call.")
        y_pred, y, spacing = (
            convert_to_tensor(each, torch.float64, "cpu", wrap_sequence=True) for each in (y_pred, y, spacing)
        )
        return ((y_pred[..., :2] - y) * torch.atleast_2d(spacing)[:, None]).norm(dim=-1)

    def aggregate(self) -> torch.Tensor:
        errors = self.get_buffer()
        return errors.nanmean() if self.within_mm is None else detection_rate(errors, self.within_mm)


def detection_rate(errors: torch.Tensor, within_mm: float) -> torch.Tensor:
    """The share of the known errors that are at or under a distance."""
    # The margin keeps a point at exactly 2 mm inside, although 20 * 0.1 may round to just over 2.
    return (errors[~errors.isnan()] <= within_mm + 1e-6).double().mean()
