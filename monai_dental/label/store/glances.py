"""What one look at an image tells without running a model, kept until the image changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any

import PIL.Image

from monai_dental.anatomy.images import Image
from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.images.files import read_image
from monai_dental.label.store.details import own_details
from monai_dental.label.store.studies import Entry
from monai_dental.label.store.workspace import file_name, read_state, write_state

_THUMBNAIL = 320


@dataclass(frozen=True)
class Glance:
    """
    Attributes:
        name: like ``version``, the entry's.
        task: the one that the image is for, where a folder is shared between tasks.
        details: what the file says of its patient.
        cause: why it cannot be read.
        settled: a person chose the task, or every model has been asked.
    """

    name: str
    version: str
    task: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    cause: str | None = None
    settled: bool = False


def as_jpeg(image: Image, longest: int, quality: int) -> bytes:
    """With square pixels, if it has to be made smaller."""
    picture, (width, height) = PIL.Image.fromarray(image.pixels), image.spacing_mm or (1, image.pixel_aspect)
    if max(picture.size) > longest:
        sides = picture.width * width, picture.height * height
        size = (max(1, round(side * longest / max(sides))) for side in sides)
        picture = picture.resize((next(size), next(size)), PIL.Image.Resampling.BILINEAR, reducing_gap=2)
    picture.save(file := BytesIO(), "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


class Glances:
    """
    Args:
        sort: tells which task an image is for.
    """

    def __init__(self, folder: Path, sort: Callable[[Image], str] | None = None) -> None:
        self._folder, self._sort = folder, sort
        self._known: dict[str, Glance] = {}
        self._turn = Lock()  # A page asks for dozens at once, and each needs a whole image in memory.
        for path in folder.glob("*.json"):
            with suppress(InputError, TypeError):
                glance = Glance(**read_state(path))
                self._known[glance.name] = glance

    def known(self, entry: Entry) -> Glance | None:
        glance = self._known.get(entry.name)
        return glance if glance and glance.version == entry.version else None

    def take(self, entry: Entry, file: Callable[[], Path]) -> Glance:
        return self.known(entry) or self._look(entry, file)[0]

    def thumbnail(self, entry: Entry, file: Callable[[], Path]) -> bytes:
        if self.known(entry):
            with suppress(OSError):
                return self._path(entry.name, ".jpg").read_bytes()
        glance, thumbnail = self._look(entry, file)
        if glance.cause:
            raise InputError(glance.cause)
        return thumbnail

    def assign(self, glance: Glance, task: str) -> None:
        self._keep(replace(glance, task=task, settled=True))

    def _path(self, name: str, suffix: str) -> Path:
        return self._folder / f"{file_name(name)}{suffix}"

    def _look(self, entry: Entry, file: Callable[[], Path]) -> tuple[Glance, bytes]:
        path = file()
        with self._turn:
            try:
                image = read_image(path)
            except InputError as error:
                self._known[entry.name] = glance = Glance(entry.name, entry.version, cause=error.cause)
                return glance, b""
            thumbnail = as_jpeg(image, _THUMBNAIL, 80)
            with suppress(OSError), replacing(self._path(entry.name, ".jpg")) as temporary:
                temporary.write_bytes(thumbnail)
        if (known := self.known(entry)) and not known.cause:
            return known, thumbnail
        glance = Glance(entry.name, entry.version, self._sort(image) if self._sort else None, own_details(image))
        self._keep(glance)
        return glance, thumbnail

    def _keep(self, glance: Glance) -> None:
        self._known[glance.name] = glance
        with suppress(OSError):  # On a full disk, it is only looked at again by the next server.
            write_state(self._path(glance.name, ".json"), asdict(glance))
