"""Every label that was ever saved. Each is a numbered folder, which appears whole or not at all, and never changes."""

import os
import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import RLock
from typing import Any, Literal

from pydantic import AwareDatetime

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError, OutdatedError
from monai_dental.io.files import file_name, flush, replacing
from monai_dental.io.typed_json import parse, read_json, write_json
from monai_dental.records.damage import Damage
from monai_dental.records.identity import Identity

#: The tag of the labels that count, and that of an edited result file which disagreed with the label.
FINAL, DISPUTED = "final", "disputed"
#: A label's result as JSON: the label itself for landmarks, and beside the mask for teeth.
RESULT, MASK = "label.json", "label.mask.png"
_RECORD = "submission.json"


@dataclass(frozen=True)
class _Record:
    """The fields of ``submission.json`` that the records read."""

    image: str
    tag: str
    time: AwareDatetime
    label: Literal["label.json", "label.mask.png"] | None
    task: TaskName | None = None
    image_version: str | None = None
    image_sha256: str | None = None
    image_pixels: str | None = None
    stated: Facts = field(default_factory=Facts)
    details: Facts = field(default_factory=Facts)

    @property
    def identity(self) -> Identity:
        uid = self.image if self.image == self.image_version else None
        return Identity(self.image_pixels, self.image_sha256, uid)


@dataclass(frozen=True)
class Label:
    """
    Attributes:
        record: as stored. Its ``label`` is the file's name, or None for a withdrawal.
        time: later than that of the label before it, whatever the clock said.
        stated: what the manifest and the options said when it was saved.
        details: in workspace format 1, what a person stated along with it.
    """

    folder: Path
    record: Mapping[str, Any]
    task: TaskName
    image: Identity
    time: datetime
    stated: Facts
    details: Facts

    @property
    def path(self) -> Path:
        return self.folder / self.record["label"]

    @property
    def tag(self) -> str:
        return self.record["tag"]


class Labels:
    """The labels of any number of workspaces, by the image that they were made on.

    Attributes:
        file_sizes: of the images' files, by which a listing knows which files to read first.
    """

    def __init__(self, damage: Damage) -> None:
        self._damage, self._lock = damage, RLock()
        self._by_folder: dict[str, Label] = {}
        self._by_image: dict[str, list[Label]] = defaultdict(list)
        self.file_sizes: set[str] = set()

    def __len__(self) -> int:
        return len(self._by_folder)

    def read(self, root: Path) -> list[Label]:
        """Take in the labels of a task's folder that are new, and return them."""
        new = []
        with self._lock:
            for image in self._subfolders(root / "labels"):
                last = None
                for path in sorted(self._subfolders(Path(image)), key=lambda path: (len(path), path)):
                    if path not in self._by_folder:
                        with self._damage.noted(Path(path)):
                            new.append(self._take(Path(path), last))
                    last = self._by_folder.get(path, last)
        return new

    def _subfolders(self, folder: Path) -> list[str]:
        with self._damage.noted(folder):
            found = os.scandir(folder) if folder.is_dir() else ()
            return [each.path for each in found if each.is_dir() and each.name[0] != "."]
        return []

    def _take(self, folder: Path, last: Label | None) -> Label:
        if not folder.name.isdecimal():
            raise InputError("a label's folder is named by its number alone, so this is a copy or a conflict")
        record = parse(_Record, stored := read_json(folder / _RECORD))
        # In format 1, a withdrawal names neither its image's content nor its task.
        image = record.identity if record.identity.keys or not last else last.image
        of_file = {RESULT: TaskName.CEPH, MASK: TaskName.TEETH, None: last and last.task}[record.label]
        if not ((task := record.task or of_file) and image.keys):
            raise InputError("it does not name its image")
        if record.label and not (folder / record.label).is_file():
            raise InputError(f"{record.label} is missing")
        time = max(record.time, last.time + timedelta(microseconds=1)) if last else record.time
        said = record.stated.by(Source.EARLIER_RUN), record.details.by(Source.PERSON)
        self._by_folder[str(folder)] = label = Label(folder, stored, task, image, time, *said)
        self.file_sizes.add((record.image_version or "").partition(":")[0])
        for key in image.keys:
            self._by_image[key].append(label)
        return label

    def history(self, image: Identity, task: str | None = None) -> list[Label]:
        """An image's labels, oldest first. One that was copied along with its workspace counts once."""
        found = (each for key in image.keys for each in self._by_image.get(key, ()) if task in (None, each.task))
        once = {(each.time, each.folder.parts[-2:]): each for each in found}
        return [once[key] for key in sorted(once)]

    def current(self, image: Identity, task: str | None = None) -> dict[str, Label]:
        """The newest label under each tag, unless that is a withdrawal."""
        newest = {each.tag: each for each in self.history(image, task)}
        return {tag: each for tag, each in newest.items() if each.record["label"]}

    def revision(self, image: Identity, task: str) -> int:
        """How often an image's final label has changed."""
        return sum(each.tag == FINAL for each in self.history(image, task))

    def has_damage(self, image: Identity) -> bool:
        """Whether an image has a label that cannot be read, and that no readable one follows."""
        last = {each.folder.parent: each.folder.name for each in self.history(image)}
        names = {*map(file_name, image.keys), *(folder.name for folder in last)}
        damaged = (path for path in self._damage.copy() if path.parent.name in names and path.exists())
        return any(path.name >= last.get(path.parent, "") for path in damaged)

    def add(
        self,
        root: Path,
        image: Identity,
        task: TaskName,
        record: Mapping[str, Any],
        files: Mapping[str, Path],
        revision: int | None = None,
    ) -> Label:
        """Copy a label into a task's folder or, given no files, withdraw the current one.

        Args:
            record: has ``image``, the id under which it was seen, and ``tag``.
            files: by the names that they get.
            revision: the one that the label was made from, which must still be the newest.
        """
        with self._lock:
            if revision not in (None, newest := self.revision(image, task)):
                raise OutdatedError("another tab or viewer has saved this image since it was opened here", newest)
            history = self.history(image, task)
            own = [each.folder.parent for each in history if each.folder.parents[2] == root]
            parent = own[-1] if own else root / "labels" / file_name(image.keys[0])
            number = max((int(path.name) for path in parent.glob("*") if path.name.isdecimal()), default=0) + 1
            time = max([datetime.now(UTC), *(each.time + timedelta(milliseconds=1) for each in history[-1:])])
            label = next((name for name in (MASK, RESULT) if name in files), None)
            identity = {"image_pixels": image.pixels, "image_sha256": image.sha256}
            record = {**record, **identity, "task": task, "time": time.isoformat(), "label": label}
            with replacing(folder := parent / f"{number:04d}") as temporary:
                write_json(record, temporary / _RECORD)
                for name, path in files.items():
                    flush(shutil.copyfile(path, temporary / name))
            return self._take(folder, None)
