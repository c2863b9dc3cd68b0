"""Our image reading, as one of MONAI's readers."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from monai.config import PathLike
from monai.data import ImageReader
from monai.utils import MetaKeys, SpaceKeys, ensure_tuple

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.io.images.files import is_image
from monai_dental.io.images.in_memory import to_image
from monai_dental.io.result_json import parse_image

#: Swaps x and y, and so turns an affine on (column, row) into one on (row, column).
_ROWS_FIRST = [1, 0, 2, 3]


class DentalReader(ImageReader):
    """Reads every form that the commands read, as a viewer shows it, from 0 to 255.

    The array is (channels, H, W), rows first, as the networks take it. MONAI's own readers give (W, H). The metadata
    has ``spacing_mm`` as (x, y), or NaN; ``spacing_source``, or ``unknown``; and an ``affine`` in RAS that fits the
    array. Where the spacing is unknown, the affine has to say 1.

    Args:
        channels: 1 for grey, 3 for RGB; by default, as the file has it.

    Example:
        >>> from monai.transforms import LoadImage
        >>> PIL.Image.new("L", (40, 30)).save("film.png")
        >>> image = LoadImage(reader=DentalReader())("film.png")
        >>> image.shape, image.meta["spacing_source"]
        (torch.Size([1, 30, 40]), 'unknown')
    """

    def __init__(self, channels: int | None = None) -> None:
        if channels not in (None, 1, 3):
            raise ValueError(f"channels must be 1 or 3, got {channels}.")
        self.channels = channels

    def verify_suffix(self, filename: Sequence[PathLike] | PathLike) -> bool:
        return all(is_image(Path(each)) for each in ensure_tuple(filename))

    def read(self, data: Sequence[PathLike] | PathLike, **kwargs: Any) -> Any:
        """Decoding waits for ``get_data``. If it failed here, ``LoadImage`` would go on to its other readers."""
        if len(files := ensure_tuple(data)) != 1:
            raise ValueError(f"DentalReader reads one file at a time, got {len(files)}.")
        return files[0]

    def get_data(self, img: Any) -> tuple[np.ndarray, dict]:
        image = to_image(img)
        return channels_first(image, self.channels), image_meta(image.info) | {MetaKeys.ORIGINAL_CHANNEL_DIM: 0}


def channels_first(image: Image, channels: int | None) -> np.ndarray:
    pixels = image.pixels
    if channels not in (None, np.atleast_3d(pixels).shape[2]):
        pixels = np.asarray(PIL.Image.fromarray(pixels).convert("L" if channels == 1 else "RGB"))
    return np.atleast_3d(pixels.copy()).transpose(2, 0, 1)


def image_meta(info: ImageInfo) -> dict[str, Any]:
    """The metadata of an image as it was read. All of it can be collated."""
    affine = info.affine
    if info.spacing_mm:  # It may have been given in place of the file's.
        affine[:3, :2] *= info.spacing_mm / np.linalg.norm(affine[:3, :2], axis=0)
    affine = (np.diag([-1, -1, 1, 1]) @ affine)[:, _ROWS_FIRST]
    return {
        MetaKeys.AFFINE: affine,
        MetaKeys.ORIGINAL_AFFINE: affine.copy(),
        MetaKeys.SPACE: SpaceKeys.RAS,
        MetaKeys.SPATIAL_SHAPE: np.array([info.height, info.width]),
        "spacing_mm": np.array(info.spacing_mm or (np.nan, np.nan)),
        "spacing_source": info.spacing_source or "unknown",
        "image_info": json.dumps(asdict(info)),
    }


def image_info(image: Any) -> ImageInfo:
    """What ``DentalReader`` knew of a tensor's image; for any other (C, H, W), only its size."""
    if text := getattr(image, "meta", {}).get("image_info"):
        return parse_image(json.loads(ensure_tuple(text)[0]))
    return ImageInfo(image.shape[-1], image.shape[-2])
