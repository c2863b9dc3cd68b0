"""Mean radial error (MRE) and successful detection rate (SDR): D-CeLR eq. 5-7."""

from typing import Any

import torch
from monai.metrics import CumulativeIterationMetric

SDR_THRESHOLDS_MM = (2.0, 2.5, 3.0, 4.0)


class RadialErrorMetric(CumulativeIterationMetric):
    """Call with predicted and true points (B, K, 2) in pixels, and ``spacing=`` (B, 2) in mm per pixel.

    The buffer holds each point's error in mm. Missing points and images of unknown spacing (NaN) are left out.

    Args:
        within_mm: aggregate to the share of points at or under this distance (SDR) instead of the mean (MRE).
    """

    def __init__(self, within_mm: float | None = None) -> None:
        super().__init__()
        self.within_mm = within_mm

    def _compute_tensor(self, y_pred: torch.Tensor, y: torch.Tensor | None = None, **kwargs: Any) -> torch.Tensor:
        if y is None or y_pred.shape != y.shape:
            raise ValueError("Predicted and true points must both have the shape (B, K, 2).")
        spacing = torch.as_tensor(kwargs["spacing"]).cpu()
        return ((y_pred.cpu().double() - y.cpu().double()) * spacing[:, None]).norm(dim=-1)

    def aggregate(self) -> torch.Tensor:
        errors = self.get_buffer()
        return errors.nanmean() if self.within_mm is None else detection_rate(errors, self.within_mm)


def detection_rate(errors: torch.Tensor, within_mm: float) -> torch.Tensor:
    """The share of the known errors that are at or under a distance."""
    # The margin keeps a point at exactly 2 mm inside, although 20 * 0.1 may round to just over 2.
    return (errors[~errors.isnan()] <= within_mm + 1e-6).double().mean()
