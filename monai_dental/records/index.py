"""Which image each file of a folder holds, so that a file is read only when it has changed."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.files import file_name, replacing
from monai_dental.io.images.files import identify, read_image
from monai_dental.io.images.raster import as_jpeg
from monai_dental.records.cache import Cache
from monai_dental.records.identity import Header, Identity

_THUMBNAIL = 320


def file_version(status: os.stat_result) -> str:
    """Another file of the same size and time has another inode, or another time of its last change of status."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


@dataclass(frozen=True)
class Indexed:
    """
    Attributes:
        facts: what the file says of its patient.
        task: the one that it looks to be for.
        cause: why it cannot be read.
    """

    identity: Identity
    facts: Facts = field(default_factory=Facts)
    task: TaskName | None = None
    cause: str | None = None


@dataclass(frozen=True)
class _File:
    version: str
    sha256: str


class ImageIndex:
    """A file that was renamed or copied is hashed again, but not decoded.

    Args:
        sort: tells which task an image is for.
    """

    def __init__(self, folder: Path, sort: Callable[[Image], TaskName]) -> None:
        self._folder, self._sort = folder, sort
        self._files, self._images = Cache(folder / "files.jsonl", _File), Cache(folder / "images.jsonl", Indexed)
        self._unreadable: dict[tuple[str, str], Indexed] = {}
        self._turn = Lock()  # A page asks for dozens at once, and each needs a whole image in memory.

    def known(self, name: str, version: str) -> Indexed | None:
        file = self._files.get(name)
        found = self._images.get(file.sha256) if file and file.version == version else None
        return found or self._unreadable.get((name, version))

    def read(self, name: str, version: str, path: Path) -> Indexed:
        if known := self.known(name, version):
            return known
        try:
            sha256 = identify(path).sha256 or ""
        except InputError as error:
            return self._unreadable.setdefault((name, version), Indexed(Identity(), cause=error.cause))
        if not (indexed := self._images.get(sha256)):
            try:
                indexed = self._decode(path)[0]
            except InputError as error:
                indexed = Indexed(Identity(sha256=sha256), cause=error.cause)
            sha256 = indexed.identity.sha256 or sha256  # The file may have changed meanwhile.
            self._images.put(sha256, indexed)
        self._files.put(name, _File(version, sha256))
        return indexed

    def thumbnail(self, image: Identity, file: Callable[[], Path]) -> bytes:
        with suppress(OSError):
            return self._thumbnail(image).read_bytes()
        return self._decode(file(), image)[1]

    def _thumbnail(self, image: Identity) -> Path:
        return self._folder / "thumbnails" / f"{file_name(image.pixels or image.uid or '')}.jpg"

    def _decode(self, path: Path, known_as: Identity | None = None) -> tuple[Indexed, bytes]:
        with self._turn:
            header = Header.of(image := read_image(path))
            thumbnail = as_jpeg(image, _THUMBNAIL, 80)
            with (
                suppress(OSError),
                replacing(self._thumbnail(known_as if known_as and known_as.uid else header.identity)) as temporary,
            ):
                temporary.write_bytes(thumbnail)
            return Indexed(header.identity, header.facts, self._sort(image)), thumbnail
