"""Where the images come from, and the plain case: a folder."""

import os
import re
import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any

from monai_dental.errors import InputError
from monai_dental.io.files import file_digest, replacing
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.results.inputs import input_image_stem
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.store.workspace import FOLDER, file_name, flush, read_state, write_state


@dataclass(frozen=True)
class Entry:
    """An image.

    Attributes:
        version: changes whenever its content may have.
        details: an archive's, by DICOM keyword.
        name: its path in the folder or, without one, something else that no other image has.
        stated: what a manifest says of it, as fields of ``Details``.
    """

    version: str
    details: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    stated: Mapping[str, Any] = field(default_factory=dict)

    @property
    def listed(self) -> dict[str, str]:
        """The patient and the date in an archive's listing, as fields of ``Details``."""
        if not self.details:
            return {}
        name, date = self.details["PatientName"].replace("^", " "), self.details["StudyDate"]
        day = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", date)
        return {"name": " ".join(name.split()), "id": self.details["PatientID"], "date": day}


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

    def everything(self) -> Mapping[str, Entry]:
        """Also the images that are left to another task."""
        return self.images()

    def entry(self, image_id: str) -> Entry:
        if (entry := self.everything().get(image_id)) is None:
            raise NotFoundError(f"there is no image {image_id!r}")
        return entry

    def digest(self, image_id: str) -> str:
        return _digest(self.file(image_id, keep=True), self.entry(image_id).version)


@lru_cache(maxsize=100_000)
def _digest(path: Path, version: str) -> str:
    return file_digest(path)


@lru_cache(maxsize=100_000)
def _stem(path: str, version: str) -> str | None:
    return input_image_stem(Path(path))


def _version(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


class FolderStudies(Studies):
    """The images in a folder and its subfolders, and those uploaded to the workspace.

    An image's id is its path without the suffix. Ids are recorded, so a namesake that comes later gets a number and
    cannot take over a label.

    Attributes:
        wanted: where tasks share the folder, whether an image is this one's.
        stated: by an entry's name, what a manifest says.
    """

    def __init__(self, root: Path, workspace: Path) -> None:
        self.root, self._workspace = root, workspace
        self.wanted: Callable[[Entry], bool] = lambda _: True
        self.stated: Mapping[str, Mapping[str, Any]] = {}
        self._ids: dict[str, dict[str, str]] = {"studies": {}, "uploads": {}} | read_state(workspace / "ids.json")
        self._recorded = self._count()
        self._files: dict[str, tuple[str, str]] = {}
        self._lock = RLock()

    def _count(self) -> int:
        return sum(map(len, self._ids.values()))

    def _record(self) -> None:
        """Write the ids down if there are new ones, also those that an earlier attempt could not write."""
        if self._count() > self._recorded:
            write_state(self._workspace / "ids.json", self._ids)
            self._recorded = self._count()

    def _walk(self) -> Iterator[tuple[str, str]]:
        """Each file's name in the folder, and its path. As text, since ``Path`` would take most of a listing's time."""
        skipped = (self.root / FOLDER, self.root / "labels", self._workspace)
        for folder, folders, files in os.walk(self.root):
            folders[:] = sorted(name for name in folders if name[0] != "." and Path(folder, name) not in skipped)
            inside = "".join(f"{part}/" for part in Path(folder).relative_to(self.root).parts)
            yield from ((inside + name, folder + os.sep + name) for name in sorted(files) if name[0] != ".")

    def images(self) -> dict[str, Entry]:
        return {id_: entry for id_, entry in self.everything().items() if self.wanted(entry)}

    def everything(self) -> dict[str, Entry]:
        with self._lock:
            ids, taken = self._ids["studies"], {id_ for each in self._ids.values() for id_ in each.values()}
            files, entries = {}, {}
            uploads = {str(self._workspace / "uploads" / name): id_ for name, id_ in self._ids["uploads"].items()}
            named = ((f"{self._workspace.name}:{id_}", path) for path, id_ in uploads.items())
            for name, path in (*self._walk(), *named):
                try:
                    version = _version(status := os.stat(path))  # noqa: PTH116
                    if not (stem := uploads.get(path) or (stat.S_ISREG(status.st_mode) and _stem(path, version))):
                        continue
                except OSError:  # It was moved a moment ago, or is a link that leads nowhere or in a circle.
                    continue
                if not (id_ := uploads.get(path) or ids.get(name)):
                    wanted = (name[: name.rfind("/") + 1] + stem).encode(errors="replace").decode()
                    choices = (wanted if number == 1 else f"{wanted}~{number}" for number in count(1))
                    id_ = ids[name] = next(each for each in choices if each not in taken)
                    taken.add(id_)
                files[id_], entries[id_] = (name, path), Entry(version, name=name, stated=self.stated.get(name, {}))
            self._record()
            self._files = files
            return entries

    def _file(self, image_id: str) -> tuple[str, Path]:
        """Without the lock where it can, so that work on one image does not wait for a listing."""
        if not ((found := self._files.get(image_id)) and Path(found[1]).is_file()):
            with self._lock:
                super().entry(image_id)
                found = self._files[image_id]
        return found[0], Path(found[1])

    def file(self, image_id: str, keep: bool = False) -> Path:
        return self._file(image_id)[1]

    def entry(self, image_id: str) -> Entry:
        name, path = self._file(image_id)
        return Entry(_version(path.stat()), name=name, stated=self.stated.get(name, {}))

    def add(self, image_id: str, path: Path) -> str:
        if not (0 < len(image_id) <= 200 and image_id.isprintable()) or {"/", "\\"} & set(image_id):
            raise InputError("an uploaded image's id is 1 to 200 printable characters, without a slash")
        read_image(path)
        with self._lock:
            if image_id in self.everything() and self.digest(image_id) == file_digest(path):
                return image_id
            if any(image_id in each.values() for each in self._ids.values()):
                raise ConflictError(f"another image already has the id {image_id!r}; upload this one under a new id")
            name = file_name(image_id) + path.name.removeprefix(image_stem(path)).lower()
            with replacing(self._workspace / "uploads" / name) as temporary:
                flush(shutil.copyfile(path, temporary))
            self._ids["uploads"][name] = image_id
            self._record()
        return image_id
