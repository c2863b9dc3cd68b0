"""Every label that was ever submitted. A submission is a numbered folder, which appears whole or not at all."""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from monai_dental.io.files import replacing
from monai_dental.label.errors import OutdatedError
from monai_dental.label.store.workspace import file_name, flush, read_state, write_state

FINAL = "final"
#: A label's result as JSON: the label itself for landmarks, and beside the mask for teeth from the review page.
RESULT = "label.json"
_RECORD = "submission.json"


@dataclass(frozen=True)
class Submission:
    """``record`` has ``image``, ``tag``, ``time`` and ``label``: the file's name, or None for a withdrawal."""

    folder: Path
    record: Mapping[str, Any]

    @property
    def path(self) -> Path:
        return self.folder / self.record["label"]


class LabelStore:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = Lock()
        self._history: dict[str, list[Submission]] = defaultdict(list)
        for path in sorted(root.glob(f"*/[0-9]*/{_RECORD}"), key=lambda path: int(path.parent.name)):
            record = read_state(path)
            self._history[record["image"]].append(Submission(path.parent, record))

    def images(self) -> list[str]:
        return list(self._history)

    def history(self, image_id: str) -> list[Submission]:
        """An image's submissions, oldest first."""
        return list(self._history.get(image_id, ()))

    def current(self, image_id: str) -> dict[str, Submission]:
        """The newest submission under each tag, unless that is a withdrawal."""
        newest = {each.record["tag"]: each for each in self.history(image_id)}
        return {tag: each for tag, each in newest.items() if each.record["label"]}

    def revision(self, image_id: str) -> int:
        """The number of the submission that last changed an image's final label, or 0."""
        return max((int(each.folder.name) for each in self.history(image_id) if each.record["tag"] == FINAL), default=0)

    def add(
        self,
        image_id: str,
        tag: str,
        label: Path | None,
        record: Mapping[str, Any],
        sent: Path | None,
        result: Path | None = None,
        revision: int | None = None,
    ) -> Submission:
        """Copy a label in or, given None, withdraw the current one.

        Args:
            sent: the file as it was submitted, which is kept beside it.
            result: the whole result's JSON.
            revision: the one that the label was made from, which must still be the newest.
        """
        with self._lock:
            if revision not in (None, newest := self.revision(image_id)):
                raise OutdatedError("another tab or viewer has saved this image since it was opened here", newest)
            number = max((int(each.folder.name) for each in self._history[image_id]), default=0) + 1
            folder = self._root / file_name(image_id) / f"{number:04d}"
            time = datetime.now(UTC).isoformat(timespec="seconds")
            record = {**record, "image": image_id, "tag": tag, "time": time, "label": label and label.name}
            with replacing(folder) as temporary:
                write_state(temporary / _RECORD, record)
                if label:
                    flush(shutil.copyfile(label, temporary / label.name))
                if result:
                    flush(shutil.copyfile(result, temporary / RESULT))
                if sent:
                    flush(shutil.copyfile(sent, temporary / f"{sent.name}.sent"))
            self._history[image_id].append(submission := Submission(folder, record))
            return submission
