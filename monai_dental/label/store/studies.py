"""Where the images come from, and the plain case: a folder."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import RLock

from monai_dental.errors import InputError
from monai_dental.io.files import file_digest, replacing
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.results.inputs import input_image_stem
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.store.workspace import FOLDER, file_name, flush, read_state, write_state


@dataclass(frozen=True)
class Entry:
    """An image. ``version`` changes whenever its content may have, and ``details`` are for people to read."""

    version: str
    details: Mapping[str, str] = field(default_factory=dict)


class Studies(ABC):
    """Images by id. Their files are only ever read."""

    @abstractmethod
    def images(self) -> Mapping[str, Entry]: ...

    @abstractmethod
    def file(self, image_id: str, keep: bool = False) -> Path:
        """The original. With ``keep``, the path stays good for as long as the image does."""

    @abstractmethod
    def add(self, image_id: str, path: Path) -> str:
        """Take in an upload, and return its id."""

    def entry(self, image_id: str) -> Entry:
        if (entry := self.images().get(image_id)) is None:
            raise NotFoundError(f"there is no image {image_id!r}")
        return entry

    def digest(self, image_id: str) -> str:
        return _digest(self.file(image_id, keep=True), self.entry(image_id).version)


@lru_cache(maxsize=100_000)
def _digest(path: Path, version: str) -> str:
    return file_digest(path)


@lru_cache(maxsize=100_000)
def _stem(path: Path, version: str) -> str | None:
    return input_image_stem(path)


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


class FolderStudies(Studies):
    """The images in a folder and its subfolders, and those uploaded to the workspace.

    An image's id is its path without the suffix. Ids are recorded, so a namesake that comes later gets a number and
    cannot take over a label.
    """

    def __init__(self, root: Path, workspace: Path) -> None:
        self._root, self._workspace = root, workspace
        self._ids: dict[str, dict[str, str]] = {"studies": {}, "uploads": {}} | read_state(workspace / "ids.json")
        self._recorded = self._count()
        self._paths: dict[str, Path] = {}
        self._lock = RLock()

    def _count(self) -> int:
        return sum(map(len, self._ids.values()))

    def _record(self) -> None:
        """Write the ids down if there are new ones, also those that an earlier attempt could not write."""
        if self._count() > self._recorded:
            write_state(self._workspace / "ids.json", self._ids)
            self._recorded = self._count()

    def _walk(self) -> Iterator[Path]:
        skipped = (self._root / FOLDER, self._root / "labels", self._workspace)
        for folder, folders, files in os.walk(self._root):
            folders[:] = sorted(name for name in folders if name[0] != "." and Path(folder, name) not in skipped)
            yield from (Path(folder, name) for name in sorted(files) if name[0] != ".")

    def images(self) -> dict[str, Entry]:
        with self._lock:
            ids, taken = self._ids["studies"], {id_ for each in self._ids.values() for id_ in each.values()}
            paths, entries = {}, {}
            uploads = {self._workspace / "uploads" / name: id_ for name, id_ in self._ids["uploads"].items()}
            for path in (*self._walk(), *uploads):
                try:
                    version = _version(path)
                    if not (stem := uploads.get(path) or (path.is_file() and _stem(path, version))):
                        continue
                except OSError:  # It was moved a moment ago, or is a link that leads nowhere or in a circle.
                    continue
                if path in uploads:
                    id_ = uploads[path]
                elif (name := path.relative_to(self._root).as_posix()) in ids:
                    id_ = ids[name]
                else:
                    wanted = (name.removesuffix(path.name) + stem).encode(errors="replace").decode()
                    choices = (wanted if number == 1 else f"{wanted}~{number}" for number in count(1))
                    id_ = ids[name] = next(each for each in choices if each not in taken)
                    taken.add(id_)
                paths[id_], entries[id_] = path, Entry(version)
            self._record()
            self._paths = paths
            return entries

    def file(self, image_id: str, keep: bool = False) -> Path:
        with self._lock:
            if not (image_id in self._paths and self._paths[image_id].is_file()):
                super().entry(image_id)
            return self._paths[image_id]

    def entry(self, image_id: str) -> Entry:
        return Entry(_version(self.file(image_id)))

    def add(self, image_id: str, path: Path) -> str:
        if not (0 < len(image_id) <= 200 and image_id.isprintable()) or {"/", "\\"} & set(image_id):
            raise InputError("an uploaded image's id is 1 to 200 printable characters, without a slash")
        read_image(path)
        with self._lock:
            if image_id in self.images() and self.digest(image_id) == file_digest(path):
                return image_id
            if any(image_id in each.values() for each in self._ids.values()):
                raise ConflictError(f"another image already has the id {image_id!r}; upload this one under a new id")
            name = file_name(image_id) + path.name.removeprefix(image_stem(path)).lower()
            with replacing(self._workspace / "uploads" / name) as temporary:
                flush(shutil.copyfile(path, temporary))
            self._ids["uploads"][name] = image_id
            self._record()
        return image_id
