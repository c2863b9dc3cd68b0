"""Intensity transforms that MONAI lacks, for images (C, H, W) from 0 to 255."""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import MapTransform, RandomizableTransform, Transform
from monai.utils import convert_to_tensor
from torch.nn import functional as F

from monai_dental.transforms.spatial import like


class Standardize(Transform):
    """Give an image zero mean and unit deviation over all its channels, as floats.

    Unlike ``NormalizeIntensity``, it pads the deviation by one grey level, so that a nearly blank image stays so.

    Example:
        >>> Standardize()(torch.tensor([[[0, 1, 2]]])).tolist()
        [[[-0.5, 0.0, 0.5]]]
    """

    def __call__(self, image: torch.Tensor) -> torch.Tensor:
        values = convert_to_tensor(image, dtype=torch.float32)
        values = (values - values.mean()) / (values.std() + 1)
        return like(values, image) if isinstance(image, MetaTensor) else values


class _RandIntensityd(RandomizableTransform, MapTransform):
    """With probability ``prob``, one random change to all the images under ``keys``."""

    def __init__(
        self,
        prob: float = 1.0,
        do_transform: bool = True,
        *,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
    ) -> None:
        MapTransform.__init__(self, keys, allow_missing_keys)
        RandomizableTransform.__init__(self, prob, do_transform)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d = dict(data)
        self.randomize(None)
        draws = self._draw() if self._do_transform else None
        for key in self.key_iterator(d):
            if draws:
                values = self._changed(convert_to_tensor(d[key], dtype=torch.float32), *draws)
                d[key] = like(values, d[key]) if isinstance(d[key], MetaTensor) else values
        return d

    def _draw(self) -> tuple:
        raise NotImplementedError

    def _changed(self, image: torch.Tensor, *draws: Any) -> torch.Tensor:
        raise NotImplementedError


class RandToned(_RandIntensityd):
    """Imitate another device's processing: its gamma, local contrast, sharpening and uneven exposure.

    Example:
        >>> RandToned(prob=0.9, keys="xray")({"xray": 255 * torch.rand(1, 32, 32)})["xray"].shape
        torch.Size([1, 32, 32])
    """

    def _draw(self) -> tuple:
        gamma, shrinks = 1.6 ** self.R.uniform(-1, 1), (self.R.uniform(8, 32), 2)
        sharpening = [(shrink, self.R.uniform(-0.2, 1)) for shrink in shrinks if self.R.rand() < 0.4]
        return gamma, sharpening, torch.as_tensor(self.R.normal(1, 0.08, (1, 1, 3, 3)))

    def _changed(self, image: torch.Tensor, *draws: Any) -> torch.Tensor:
        (gamma, sharpening, exposure), size = draws, image.shape[-2:]
        image = (image[None].clamp(0, 255) / 255) ** gamma
        for shrink, amount in sharpening:
            small = [max(1, round(side / shrink)) for side in size]
            blurred = F.interpolate(F.interpolate(image, small, mode="area"), size, mode="bilinear")
            image = image + amount * (image - blurred)
        image = image * F.interpolate(exposure.to(image), size, mode="bicubic", align_corners=True)
        return 255 * image[0].clamp(0, 1.1)


class RandColourd(_RandIntensityd):
    """Imitate another camera on an RGB image: its white balance, saturation and exposure. Some turn grey.

    Example:
        >>> RandColourd(prob=0.8)({"image": 255 * torch.rand(3, 32, 32)})["image"].shape
        torch.Size([3, 32, 32])
    """

    def _draw(self) -> tuple:
        gains = torch.as_tensor(self.R.normal(0, 0.06, (3, 1, 1)) + self.R.normal(0.05, 0.15)).float().exp()
        return gains, self.R.uniform(0.55, 1.35) * (self.R.rand() > 0.03)

    def _changed(self, image: torch.Tensor, *draws: Any) -> torch.Tensor:
        (gains, saturation), grey = draws, image.mean(0)
        return ((grey + saturation * (image - grey)) * gains.to(image)).clamp(0, 255)
