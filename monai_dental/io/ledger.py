"""Which files in an output folder are our own and unedited, so that a run replaces no others."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from monai_dental.io.files import file_digest, replacing
from monai_dental.io.typed_json import parse

FOLDER = ".monai-dental"


@dataclass(frozen=True)
class Origin:
    """How a file was made.

    Attributes:
        recipe: a hash of all that went into it, by which ``--skip-done`` knows that it would come out the same.
        base: the time of the saved label that it was written from, if any.
        anonymous: whether it names nobody.
        edits: the digests of the edited files that it was written from.
    """

    recipe: str | None = None
    base: str | None = None
    anonymous: bool = False
    edits: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Stored:
    """``files`` has each file's digest as it was last written, and then that of the one which it replaced."""

    subject: dict[str, Any]
    files: dict[str, list[str]]
    origins: dict[str, Origin] = field(default_factory=dict)


class Ledger:
    """The record of what was written under one stem, which is kept in a hidden folder beside those files.

    Args:
        unrecorded: for a stem without a record, gives the files whose content shows that they are ours and unedited.
        record: the record's name, if it must not be that of an image's results under the same stem.

    Attributes:
        subject: what the files are about. It is stored with the next file.
        recorded: whether there was a record.
    """

    def __init__(
        self, stem: Path, unrecorded: Callable[[Path], Iterable[Path]] = lambda _: (), record: str = ""
    ) -> None:
        self.stem, self._path = stem, stem.parent / FOLDER / (record or f"{stem.name}.json")
        try:
            stored, self.recorded = parse(_Stored, json.loads(self._path.read_bytes())), True
        except (OSError, ValueError):
            stored, self.recorded = _Stored({}, {path.name: [file_digest(path)] for path in unrecorded(stem)}), False
        self.subject, self._digests, self._origins = stored.subject, stored.files, stored.origins

    def file(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def files(self) -> list[Path]:
        """What was written, edited since or not."""
        return [path for name in self._digests if (path := self.stem.with_name(name)).is_file()]

    def is_unedited(self, path: Path) -> bool:
        return path.name in self._digests and path.is_file() and file_digest(path) in self._digests[path.name]

    def origin(self, path: Path) -> Origin:
        """Nothing is known of a file whose replacing a kill has cut short."""
        digests = self._digests.get(path.name, [])
        is_last = path.is_file() and (file_digest(path) in digests[:1] or not self.is_unedited(path))
        return self._origins.get(path.name, Origin()) if is_last else Origin()

    def base(self, path: Path) -> str | None:
        return self.origin(path).base

    def may_write(self, path: Path) -> bool:
        return not os.path.lexists(path) or self.is_unedited(path) or (path.is_file() and not path.stat().st_size)

    def place(self, suffix: str) -> Path:
        """The usual file for a suffix or, if that must be kept, the like of ``NAME.new.json``."""
        marks = ("" if number == 0 else ".new" if number == 1 else f".new{number}" for number in count())
        return next(filter(self.may_write, (self.file(mark + suffix) for mark in marks)))

    def write(self, suffix: str, writer: Callable[[Path], object], origin: Origin | None = None) -> Path:
        """Have a file written at ``place(suffix)``, and return that path."""
        path = self.place(suffix)
        with replacing(path) as temporary:
            writer(temporary)
            self._digests[path.name] = [file_digest(each) for each in (temporary, path) if each.is_file()]
            self._origins[path.name] = origin or Origin()
            self.store()  # First, so that a run which is killed leaves no file of ours that looks edited.
        return path

    def detour(self, suffix: str, written: Path) -> str | None:
        """A line for the user, if a file could not go to its usual place."""
        if written == self.file(suffix):
            return None
        return f"{self.file(suffix)} is kept, as it was edited or is not ours. The new one is {written.name}."

    def store(self) -> None:
        with replacing(self._path) as temporary:
            temporary.write_text(
                json.dumps(asdict(_Stored(self.subject, self._digests, self._origins))), encoding="utf-8"
            )

    def locate(self, key: str, path: Path) -> None:
        """Put a file's place in the subject, in a way that survives moving this folder, with the file or without."""
        self.subject[key] = [os.path.realpath(path)]
        with suppress(ValueError):  # On Windows, no path leads from one drive to another.
            self.subject[key].append(os.path.relpath(self.subject[key][0], os.path.realpath(self.stem.parent)))

    def located(self, key: str) -> list[Path]:
        """Where a file that was given to ``locate`` may be."""
        return [Path(os.path.realpath(self.stem.parent / place)) for place in self.subject.get(key, ())]
