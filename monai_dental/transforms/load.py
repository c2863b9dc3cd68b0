"""What follows ``LoadImaged`` with a ``DentalReader``: a sample's own spacing, and its tooth label."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform
from monai.utils import convert_to_tensor

from monai_dental.io.images.reader import image_info, image_meta
from monai_dental.io.teeth.labels import read_tooth_label
from monai_dental.transforms.spatial import like


class Calibrated(MapTransform):
    """Let a sample's ``spacing`` or ``ruler`` override that of its freshly read images: see ``ImageInfo.calibrated``.

    Afterwards ``spacing`` is (x, y) in mm, or NaN where it is unknown, and our spatial transforms keep it so.

    Example:
        >>> from monai.data import MetaTensor
        >>> sample = Calibrated()({"image": MetaTensor(torch.rand(1, 9, 9)), "ruler": (0, 0, 3, 4, 10)})
        >>> sample["spacing"].tolist(), sample["image"].meta["spacing_source"]
        ([2.0, 2.0], 'ruler')
    """

    def __init__(self, keys: KeysCollection = "image", allow_missing_keys: bool = False) -> None:
        super().__init__(keys, allow_missing_keys)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d = dict(data)
        for key in self.key_iterator(d):
            info = image_info(d[key]).calibrated(data.get("spacing"), data.get("ruler"))
            d[key] = like(convert_to_tensor(d[key]), d[key])
            d[key].meta.update(convert_to_tensor(image_meta(info)))
            d["spacing"] = torch.tensor(info.spacing_mm or (np.nan, np.nan), dtype=torch.float64)
        return d


class LoadToothMaskd(MapTransform):
    """Replace the path of a mask, or of an annotation tool's polygons, with the FDI mask (1, H, W).

    In a file that labels many images, the sample's is the one that it is ``listed_as``, or else that of its name.

    Args:
        image_key: the freshly read image that it belongs to.

    Example:
        >>> import PIL.Image
        >>> from monai.data import MetaTensor
        >>> PIL.Image.new("L", (4, 3), 11).save("mask.png")
        >>> LoadToothMaskd()({"image": MetaTensor(torch.rand(3, 3, 4)), "label": "mask.png"})["label"].shape
        torch.Size([1, 3, 4])
    """

    def __init__(
        self, keys: KeysCollection = "label", allow_missing_keys: bool = False, image_key: str = "image"
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.image_key = image_key

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d, image = dict(data), data[self.image_key]
        info = image_info(image)
        for key in self.key_iterator(d):
            name = d.get("listed_as") or info.name or "the image"
            mask = torch.from_numpy(read_tooth_label(Path(d[key]), name, info))[None]
            d[key] = like(mask, image)
        return d
