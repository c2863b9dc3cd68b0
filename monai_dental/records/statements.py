"""What people stated about patients and images. Each statement is a file, and a later one overrules an earlier."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from pathlib import Path
from threading import RLock
from typing import Any

from pydantic import AwareDatetime

from monai_dental.anatomy.facts import OF_A_PATIENT, Facts, Source
from monai_dental.anatomy.report_settings import ReportSettings
from monai_dental.anatomy.task_names import TaskName
from monai_dental.io.typed_json import adapter, parse, read_json, write_json
from monai_dental.records.damage import Damage
from monai_dental.records.identity import Identity

Fields = dict[str, Any]


@dataclass(frozen=True)
class LineEdit:
    """What a person made of a line in the problem list of the visit that has these images.

    Attributes:
        images: by a key of their ``Identity``.
        text: the new words. Empty strikes the line, and None brings it back.
    """

    images: tuple[str, ...]
    topic: str
    text: str | None


@dataclass(frozen=True)
class Statement:
    """
    Attributes:
        patients: by their key, each with all their facts.
        images: by a key of their ``Identity``, each with the fields of ``Facts`` and ``Said`` that change.
        files: the pixels that a file holds, by its SHA-256, where a label names only the file.
        report: the fields of ``ReportSettings`` that change.
    """

    time: AwareDatetime
    patients: dict[str, Fields] = field(default_factory=dict)
    images: dict[str, Fields] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    lines: tuple[LineEdit, ...] = ()
    report: Fields = field(default_factory=dict)


@dataclass(frozen=True)
class Said:
    """What people said of one image.

    Attributes:
        patient: the key of the patient in whose visit it was put.
        task: the one that it is for, whatever it looks like.
        overrules: the other patients who claimed it then, by ``claim_key``.
        claims: the patients that were typed on its labels, in workspace format 1.
    """

    facts: Facts = field(default_factory=Facts)
    patient: str | None = None
    task: TaskName | None = None
    overrules: tuple[str, ...] = ()
    claims: tuple[Facts, ...] = ()


class Statements:
    """``changes`` counts those that were taken in."""

    def __init__(self, damage: Damage) -> None:
        self._damage, self._lock, self._read = damage, RLock(), set[str]()
        self._patients: dict[str, tuple[datetime, Facts]] = {}
        self._images: dict[str, list[tuple[datetime, Fields]]] = defaultdict(list)
        self._files: dict[str, set[str]] = defaultdict(set)
        self._lines: list[tuple[datetime, LineEdit]] = []
        self._report: list[tuple[datetime, Fields]] = []
        self._latest, self.changes = datetime.min.replace(tzinfo=UTC), 0

    def read(self, folder: Path) -> None:
        """Take in the statements of a workspace's folder that are new."""
        with self._lock, self._damage.noted(folder / "facts"):
            for path in sorted((folder / "facts").glob("[!.]*.json")):
                if path.name not in self._read:
                    with self._damage.noted(path):
                        self.take(read_json(path, Statement))
                        self._read.add(path.name)

    def add(self, folder: Path, **parts: Any) -> None:
        """Store a statement with these parts."""
        with self._lock:
            time = max(datetime.now(UTC), self._latest + timedelta(milliseconds=1))
            statement = parse(Statement, {"time": time, **parts})
            name = f"{time:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.json"
            write_json(adapter(Statement).dump_python(statement, mode="json"), folder / "facts" / name)
            self._read.add(name)
            self.take(statement)

    def take(self, statement: Statement) -> None:
        patients = {key: parse(Facts, fields).by(Source.PERSON) for key, fields in statement.patients.items()}
        for fields in statement.images.values():
            _said([fields])  # A damaged statement counts in no part.
        parse(ReportSettings, statement.report)
        with self._lock:
            self._lines += [(statement.time, each) for each in statement.lines]
            self._report += [(statement.time, statement.report)] * bool(statement.report)
            for key, facts in patients.items():
                if key not in self._patients or self._patients[key][0] < statement.time:
                    self._patients[key] = statement.time, facts
            for key, fields in statement.images.items():
                self._images[key].append((statement.time, fields))
            for sha256, pixels in statement.files.items():
                self._files[pixels].add(sha256)
            self._latest, self.changes = max(self._latest, statement.time), self.changes + 1

    @property
    def patients(self) -> dict[str, Facts]:
        return {key: facts for key, (_, facts) in self._patients.copy().items()}

    def patient(self, key: str | None) -> Facts | None:
        return self._patients[key][1] if key in self._patients else None

    def files_of(self, image: Identity) -> tuple[str, ...]:
        return tuple(self._files.get(image.pixels or "", ()))

    def about(self, keys: Iterable[str]) -> Said:
        found = [each for key in keys for each in self._images.get(key, ())]
        return _said([fields for _, fields in sorted(found, key=lambda each: each[0])]) if found else Said()

    @property
    def report(self) -> ReportSettings:
        return parse(
            ReportSettings,
            {key: value for _, each in sorted(self._report, key=itemgetter(0)) for key, value in each.items()},
        )

    def edited_lines(self, keys: Collection[str]) -> dict[str, str]:
        """By topic, for the visit with these images. An edit stays with the visit that has half its images or more."""
        said = {
            each.topic: each.text
            for _, each in sorted(self._lines, key=itemgetter(0))
            if 2 * sum(key in keys for key in each.images) >= len(each.images) > 0
        }
        return {topic: text for topic, text in said.items() if text is not None}

    def typed_patients(self) -> list[Facts]:
        """The patients that are text on an image, as in workspace format 1."""
        typed = [key for key, said in self._images.copy().items() if any(each.get("claim") for _, each in said)]
        return [claim for key in typed for claim in self.about([key]).claims]


def _said(statements: Iterable[Fields]) -> Said:
    fields, claims = Fields(), list[Facts]()
    for each in statements:
        fields |= each
        if "patient" in each:
            claims = []
        if "claim" in each:
            claims.append(parse(Facts, each["claim"]).only(*OF_A_PATIENT).by(Source.PERSON))
    facts = parse(Facts, fields).without(*OF_A_PATIENT).by(Source.PERSON)
    return parse(Said, fields | {"facts": facts, "claims": claims})
