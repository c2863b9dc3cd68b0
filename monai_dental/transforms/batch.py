"""Augmenting a whole batch at once, on the device where it lies."""

from collections.abc import Mapping

import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable
from monai.utils import ensure_tuple
from torch.nn import functional as F

from monai_dental.transforms.bend import Bend


class RandVaryBatchd(MapTransform, Randomizable):
    """Bend, tone and standardise each sample of a batch anew, so that ``ReplayLoader`` never shows one twice.

    It takes plain tensors with the batch's axis first.

    Args:
        point_keys: points (B, K, 2), as (x, y).
        mask_keys: label maps (B, C, H, W).
        skew: deviation of each corner's displacement, as a share of the image's side.
        bend: the same for each of 5 x 5 control points, on top of that.
        tone: deviation of the logarithm of gamma, and three times that of each channel's own.

    Example:
        >>> batch = {"image": torch.randn(4, 1, 32, 32), "label": 32 * torch.rand(4, 3, 2)}
        >>> RandVaryBatchd(point_keys="label")(batch)["label"].shape
        torch.Size([4, 3, 2])
    """

    def __init__(
        self,
        point_keys: KeysCollection = (),
        mask_keys: KeysCollection = (),
        skew: float = 0.02,
        bend: float = 0.01,
        tone: float = 0.2,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.point_keys, self.mask_keys = ensure_tuple(point_keys), ensure_tuple(mask_keys)
        self.skew, self.bend, self.tone = skew, bend, tone

    def __call__(self, data: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        d, images = dict(data), [str(key) for key in self.key_iterator(data)]  # type: ignore[arg-type]
        if not images:
            return d
        first = d[images[0]]
        field = self.skew * self._noise(first, 2, 2, "bilinear") + self.bend * self._noise(first, 2, 5, "bicubic")
        bend = Bend(2 * field)
        grid = bend.grid()
        for key in images:
            d[key] = self._toned(F.grid_sample(d[key], grid, "bicubic", "border", False))
        for key in self.mask_keys:
            d[key] = F.grid_sample(d[key].float(), grid, "nearest", "border", False).to(d[key].dtype)
        for key in self.point_keys:
            d[key] = bend.in_pixels(d[key])
        return d

    def _toned(self, images: torch.Tensor) -> torch.Tensor:
        whole, channels = (1, 2, 3), images.shape[1]
        low, high = images.amin(whole, keepdim=True), images.amax(whole, keepdim=True)
        log_gamma = self.tone * (self._normal(images, 1, 1) + self._normal(images, channels, 1) / 3)
        toned = ((images - low) / (high - low + 1e-6)) ** log_gamma.exp()
        toned = toned * (1 + self.tone / 4 * self._noise(images, 1, 4, "bicubic"))
        deviation, mean = torch.std_mean(toned, whole, keepdim=True)
        return (toned - mean) / (deviation + 1e-6) * images.std(whole, keepdim=True)

    def _noise(self, images: torch.Tensor, channels: int, control_points: int, mode: str) -> torch.Tensor:
        """Standard normal values at the control points, interpolated along each axis in turn to the images' size."""
        eye = torch.eye(control_points, device=images.device)[None, None]
        down, across = (
            F.interpolate(eye, (side, control_points), mode=mode, align_corners=True)[0, 0]
            for side in images.shape[-2:]
        )
        return down @ self._normal(images, channels, control_points) @ across.T

    def _normal(self, images: torch.Tensor, channels: int, side: int) -> torch.Tensor:
        values = torch.from_numpy(self.R.randn(len(images), channels, side, side)).float()
        return values.to(images.device, non_blocking=True)
