"""Reading an image inside a transform chain."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import torch
from monai.transforms import Transform

from monai_dental.io.images import read_image
from monai_dental.io.tooth_labels import read_tooth_label


class LoadDentalImaged(Transform):
    """Replace the path under ``image`` with 8-bit pixels (channels, H, W), as a viewer shows them.

    Adds ``path``, ``source`` (an ``ImageInfo``) and ``spacing`` (x, y in mm; NaN when unknown). A ``spacing`` or
    a ``ruler`` in the sample overrides the file's spacing: see ``ImageInfo.calibrated``.

    Args:
        channels: 1 for grey, 3 for RGB.
    """

    def __init__(self, channels: int) -> None:
        if channels not in (1, 3):
            raise ValueError(f"channels must be 1 or 3, got {channels}.")
        self.mode = "L" if channels == 1 else "RGB"

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        image = read_image(data["image"])
        source = image.info.calibrated(data.get("spacing"), data.get("ruler"))
        pixels = np.atleast_3d(np.array(PIL.Image.fromarray(image.pixels).convert(self.mode)))
        return {
            **data,
            "path": str(data["image"]),
            "image": torch.from_numpy(pixels).permute(2, 0, 1),
            "source": source,
            "warnings": image.warnings,
            "spacing": torch.tensor(source.spacing_mm or (np.nan, np.nan), dtype=torch.float64),
        }


class LoadToothMaskd(Transform):
    """After ``LoadDentalImaged``, replace the path under ``label`` with the FDI mask (1, H, W)."""

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        mask = read_tooth_label(Path(data["label"]), Path(data["path"]).name, data["source"])
        return {**data, "label": torch.from_numpy(mask)[None]}
