"""Intensity transforms that MONAI lacks."""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.transforms import RandomizableTransform, Transform
from monai.utils import convert_to_tensor
from torch.nn import functional as F


class Standardize(Transform):
    """Give an image zero mean and unit deviation over all its channels, as a plain float tensor.

    The deviation is padded by one grey level, so that a nearly blank image stays nearly blank.
    """

    def __call__(self, image: torch.Tensor) -> torch.Tensor:
        image = convert_to_tensor(image, dtype=torch.float32)
        return (image - image.mean()) / (image.std() + 1)


class RandToned(RandomizableTransform, Transform):
    """Imitate another device's processing of ``image``: its gamma, local contrast, sharpening and uneven exposure."""

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        self.randomize(None)
        if not self._do_transform:
            return dict(data)
        image = convert_to_tensor(data["image"], dtype=torch.float32)[None].clamp(0, 255) / 255
        size = image.shape[-2:]
        image = image ** (1.6 ** self.R.uniform(-1, 1))
        for shrink, most in ((self.R.uniform(8, 32), 1.0), (2, 1.0)):
            if self.R.rand() < 0.4:
                small = [max(1, round(side / shrink)) for side in size]
                blurred = F.interpolate(F.interpolate(image, small, mode="area"), size, mode="bilinear")
                image = image + self.R.uniform(-0.2, most) * (image - blurred)
        exposure = torch.as_tensor(self.R.normal(1, 0.08, (1, 1, 3, 3)), dtype=torch.float32)
        image = image * F.interpolate(exposure, size, mode="bicubic", align_corners=True)
        return {**data, "image": 255 * image[0].clamp(0, 1.1)}


class RandColourd(RandomizableTransform, Transform):
    """Imitate another camera on an RGB ``image``: its white balance, saturation and exposure. Some turn grey."""

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        self.randomize(None)
        if not self._do_transform:
            return dict(data)
        image = convert_to_tensor(data["image"], dtype=torch.float32)
        gains = torch.as_tensor(self.R.normal(0, 0.06, (3, 1, 1)) + self.R.normal(0.05, 0.15)).float().exp()
        grey = image.mean(0)
        saturation = self.R.uniform(0.55, 1.35) * (self.R.rand() > 0.03)
        return {**data, "image": ((grey + saturation * (image - grey)) * gains).clamp(0, 255)}
