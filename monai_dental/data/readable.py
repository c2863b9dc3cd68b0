"""A data set that goes on past a file that cannot be read."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from torch.utils.data import IterableDataset

from monai_dental.errors import InputError, unwrapped_errors
from monai_dental.io.dicom.mirrors import is_mirrored
from monai_dental.io.images.files import read_image

logger = logging.getLogger(__name__)


class ReadableImages(IterableDataset):
    """Each sample, transformed, with its image as it was read under ``picture``. A file that fails is logged.

    Args:
        data: samples whose ``image`` is a path.

    Example:
        >>> import PIL.Image
        >>> PIL.Image.new("L", (4, 3)).save("film.png")
        >>> [str(each["picture"]) for each in ReadableImages([{"image": "none.png"}, {"image": "film.png"}], dict)]
        ['film.png']
    """

    def __init__(self, data: Sequence[Mapping[str, Any]], transform: Callable[[Any], Any]) -> None:
        self.data = data
        self.transform = transform

    def __iter__(self) -> Iterator[Any]:
        for sample in self.data:
            try:
                with unwrapped_errors():
                    picture = read_image(sample["image"])
                    mirror = {"mirrored": True} if is_mirrored(picture.header) else {}
                    transformed = self.transform({**sample, **mirror, "image": picture, "picture": picture})
            except InputError as error:
                logger.warning("%s", error)
            else:
                yield transformed
