"""The images of a folder."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import RLock

from monai_dental.errors import InputError
from monai_dental.io.dicom.media import is_dicomdir, is_unlisted
from monai_dental.io.files import file_digest, file_name, flush, is_hidden, portable, remove_partial_files, replacing
from monai_dental.io.formats import WORKSPACE
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.inputs import input_image_stem
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.options import Options
from monai_dental.label.storage import Storage
from monai_dental.label.studies import Entry, Studies
from monai_dental.records.index import file_version

#: With no more new files than this, a listing reads them all. With more, it reads those that may have a label.
_WORTH_WAITING_FOR = 30
#: After this, a partial file among the images is no longer taken for one that a command is writing.
_WRITING_SECONDS = 600


@dataclass(frozen=True)
class _Ids:
    """By each file's name."""

    studies: dict[str, str] = field(default_factory=dict)
    uploads: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.studies) + len(self.uploads)


@lru_cache(maxsize=100_000)
def _stem(path: str, version: str) -> str | None:
    return input_image_stem(Path(path))


class FolderStudies(Studies):
    """The images in a folder and its subfolders, and those uploaded to the workspace.

    An image's id is its path without the suffix. Ids are recorded, so a namesake that comes later gets a number, and a
    viewer that has an image open does not find another in its place.

    Attributes:
        wanted: where tasks share the folder, whether an image is this one's.
    """

    def __init__(self, storage: Storage, options: Options) -> None:
        super().__init__(storage, options)
        assert storage.folder is not None
        self.folder, self._ids = storage.folder, _Ids()
        self.wanted: Callable[[Entry], bool] = lambda _: True
        with self.records.damage.noted(self.root / "ids.json", rebuilt=True):
            self._ids = read_json(self.root / "ids.json", _Ids)
        self._recorded = len(self._ids) or -1
        for path in (self.root / "uploads").glob("[!.]*"):
            stem = image_stem(path)
            self._ids.uploads.setdefault(path.name, id_ if file_name(id_ := stem[:-11]) == stem else stem)
        self._files: dict[str, tuple[str, str]] = {}
        self._lock = RLock()
        remove_partial_files([Path(parent) for parent, _ in self._folders()], _WRITING_SECONDS)

    def _record(self) -> None:
        """Write the ids down if there are new ones, also those that an earlier attempt could not write."""
        if len(self._ids) > self._recorded:
            write_json(vars(self._ids), self.root / "ids.json")
            self._recorded = len(self._ids)

    def _folders(self) -> Iterator[tuple[str, list[str]]]:
        skipped = {str(self.folder / "labels"), str(self.storage.workspace.home)}
        for parent, folders, files in os.walk(self.folder):
            wanted = (name for name in folders if not is_hidden(name) and name != WORKSPACE)
            folders[:] = sorted(name for name in wanted if parent + os.sep + name not in skipped)
            yield parent, files

    def _walk(self) -> Iterator[tuple[str, str]]:
        """Each file's name in the folder, and its path. As text, since ``Path`` would take most of a listing's time."""
        discs: dict[str, Path] = {}
        for parent, files in self._folders():
            inside = "".join(f"{part}/" for part in Path(parent).relative_to(self.folder).parts)
            if own := next(filter(is_dicomdir, files), None):
                discs[inside] = Path(parent, own)
            dicomdir = next((discs[each] for each in reversed(discs) if inside.startswith(each)), None)
            for name in sorted(name for name in files if name[0] != "."):
                # An image that was listed before may have a label.
                if not dicomdir or inside + name in self._ids.studies or not is_unlisted(Path(parent, name), dicomdir):
                    yield inside + name, parent + os.sep + name

    def modes(self) -> Iterator[int]:
        """The images' permissions."""
        return (self.file(id_).stat().st_mode for id_ in self.everything())

    def images(self) -> dict[str, Entry]:
        return {id_: entry for id_, entry in self.everything().items() if self.wanted(entry)}

    def everything(self) -> dict[str, Entry]:
        entries = self._listing()
        new = [id_ for id_, entry in entries.items() if not entry.image]
        sizes, few = self.records.labels.file_sizes, len(new) <= _WORTH_WAITING_FOR
        for id_ in new:
            if entries[id_].version.partition(":")[0] in sizes or (few and not self.records.are_empty):
                entries[id_] = self._read(*self._files.get(id_, ("", "")), entries[id_].version)
        return entries

    def _listing(self) -> dict[str, Entry]:
        with self._lock:
            ids, taken = self._ids.studies, {*self._ids.studies.values(), *self._ids.uploads.values()}
            files, entries = {}, {}
            uploads = {str(self.root / "uploads" / name): id_ for name, id_ in self._ids.uploads.items()}
            named = ((f"{self.options.task.name}:{id_}", path) for path, id_ in uploads.items())
            for name, path in (*self._walk(), *named):
                try:
                    version = file_version(status := os.stat(path))  # noqa: PTH116
                except OSError:  # It was moved a moment ago, or is a link that leads nowhere or in a circle.
                    continue
                image, id_ = self.storage.index.known(name, version), uploads.get(path) or ids.get(name)
                if not (image and id_):
                    if not (stem := uploads.get(path) or (stat.S_ISREG(status.st_mode) and _stem(path, version))):
                        continue
                    if not id_:
                        wanted = (name[: name.rfind("/") + 1] + stem).encode(errors="replace").decode()
                        choices = (wanted if number == 1 else f"{wanted}~{number}" for number in count(1))
                        taken.add(id_ := ids.setdefault(name, next(each for each in choices if each not in taken)))
                files[id_], entries[id_] = (name, path), Entry(name, version, image)
            self._record()
            self._files = files
            return entries

    def _read(self, name: str, path: str, version: str) -> Entry:
        return Entry(name, version, self.storage.index.read(name, version, Path(path)))

    def _file(self, image_id: str) -> tuple[str, str]:
        """Without the lock where it can, so that work on one image does not wait for a listing."""
        if not ((found := self._files.get(image_id)) and Path(found[1]).is_file()):
            with self._lock:
                if image_id not in self._listing():
                    raise NotFoundError(f"there is no image {image_id!r}")
                found = self._files[image_id]
        return found

    def file(self, image_id: str, keep: bool = False) -> Path:
        return Path(self._file(image_id)[1])

    def entry(self, image_id: str) -> Entry:
        name, path = self._file(image_id)
        return self._read(name, path, file_version(Path(path).stat()))

    def add(self, image_id: str, path: Path) -> str:
        if not (0 < len(image_id) <= 200 and image_id.isprintable()) or {"/", "\\"} & set(image_id):
            raise InputError("an uploaded image's id is 1 to 200 printable characters, without a slash")
        read_image(path)
        with self._lock:
            if image_id in self._listing() and file_digest(self.file(image_id)) == file_digest(path):
                return image_id
            if image_id in (*self._ids.studies.values(), *self._ids.uploads.values()):
                raise ConflictError(f"another image already has the id {image_id!r}; upload this one under a new id")
            name = file_name(image_id) + path.name.removeprefix(image_stem(path)).lower()
            with replacing(self.root / "uploads" / name) as temporary:
                flush(shutil.copyfile(path, temporary))
            self._ids.uploads[name] = image_id
            self._record()
        return image_id

    def copy_in(self, name: str, upload: Path) -> bool:
        """Put a file among the images, in the subfolders that its name has. Returns False if it is there already."""
        read_image(upload)
        *parents, plain = (portable(part).strip(". ") or "_" for part in name.replace("\\", "/").split("/")[-8:])
        parents = [f"{part}_" if part in (WORKSPACE, "labels") or is_hidden(part) else part[:60] for part in parents]
        if not Path(os.path.realpath(folder := self.folder.joinpath(*parents))).is_relative_to(self.folder):
            raise InputError("its folder is a link that leads out of the images' folder")
        stem, suffix = image_stem(Path(plain))[:60], plain.removeprefix(image_stem(Path(plain)))
        with self._lock:
            for number in count(1):
                path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem} ({number}){suffix}")
                if not os.path.lexists(path):
                    break
                if path.is_file() and file_digest(path) == file_digest(upload):
                    return False
            with replacing(path) as temporary:
                flush(shutil.copyfile(upload, temporary))
                if not input_image_stem(temporary):
                    raise InputError("it is one of this program's own results, or its name lacks an image's suffix")
        return True
