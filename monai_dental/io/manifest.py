"""A table that gives each image its own patient, date, sex, spacing and view."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.patients import Sex, name_key
from monai_dental.anatomy.teeth import Dentition, Jaw, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.dates import Dates, folder_date
from monai_dental.io.files import path_parts, reading
from monai_dental.io.images.files import image_stem
from monai_dental.io.tables import Row, read_table

_SPACINGS = ("spacing", "pixel spacing", "pixel size")
_COLUMNS = {
    "file": ("file name", "image", "path", "film", "photo"),
    "patient": ("patient name", "full name", "name", "nom", "nome", "nombre", "naam"),
    "first_name": (
        *("given name", "first names", "given names", "forename", "forenames", "christian name", "first", "fname"),
        *("patient first name", "vorname", "pr\u00e9nom", "prenom", "voornaam"),
    ),
    "middle_name": ("middle names", "middle initial", "middle"),
    "last_name": (
        *("surname", "family name", "last", "lname", "patient last name", "patient surname"),
        *("nachname", "familienname", "nom de famille", "apellido", "apellidos", "cognome", "sobrenome", "achternaam"),
    ),
    "patient_id": ("patient number", "patient no", "mrn", "chart number", "chart no", "record number"),
    "date": ("image date", "visit date", "study date", "date taken"),
    "birth_date": ("date of birth", "dob", "born", "birthday"),
    "sex": ("gender",),
    "spacing": (
        *(f"{name} {unit}" for name in _SPACINGS for unit in ("", "mm", "mm/px", "mm/pixel", "mm per pixel")),
        *("mm per pixel", "mm/px"),
    ),
    "mirrored": ("mirror",),
    "jaw": ("arch",),
    "view": (),
    "dentition": (),
}
_WORDS: dict[str, dict[Any, str]] = {
    "sex": {Sex.FEMALE: "female f woman girl w", Sex.MALE: "male m man boy", None: "other o u x"},
    "mirrored": {True: "yes y true t 1 1.0 x \N{CHECK MARK} mirrored", False: "no n false f 0 0.0"},
    "jaw": {Jaw.UPPER: "upper u maxilla maxillary", Jaw.LOWER: "lower l mandible mandibular", None: "auto both"},
    "view": {
        PhotoView.UPPER: "upper maxilla maxillary",
        PhotoView.LOWER: "lower mandible mandibular",
        PhotoView.FRONTAL: "frontal front anterior",
        PhotoView.RIGHT: "right",
        PhotoView.LEFT: "left",
        None: "auto lateral ceph cephalogram film x-ray xray occlusal buccal photo view arch side intraoral",
    },
    "dentition": {
        Dentition.PERMANENT: "permanent adult secondary",
        Dentition.MIXED: "mixed transitional",
        Dentition.DECIDUOUS: "deciduous primary milk baby",
        None: "auto",
    },
}
_NAMING = ("patient", "first_name", "patient_id")
_MOST_MM = 5


@dataclass(frozen=True)
class Manifest:
    """``rows`` has each row's line, the file as it is written there, and its facts.

    Attributes:
        others: by line, the cells under the headings that give no fact.
    """

    path: Path
    rows: tuple[tuple[int, str, Facts], ...]
    others: Mapping[int, Mapping[str, str]]

    @property
    def unused(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(heading for cells in self.others.values() for heading in cells))

    def other_cells(self, files: Iterable[Path]) -> dict[Path, Mapping[str, str]]:
        return {file: self.others[line] for file, (line, _) in self._found(files)[0].items()}

    def match(self, files: Iterable[Path]) -> tuple[dict[Path, Facts], list[str]]:
        """The facts for those of the files that have a row, and a message for each row that names no file.

        A row names a file by its path from the manifest's folder, or by as much of the path's end as tells it from the
        others. Letter case, the kind of slash and the suffix do not matter, and nor do the zeros that a spreadsheet
        drops before a number. A row for an existing file that is not among these is passed over. Raises ``InputError``
        if a row fits several files, or two rows disagree.
        """
        found, unmatched = self._found(files)
        return {file: facts for file, (_, facts) in found.items()}, unmatched

    def _found(self, files: Iterable[Path]) -> tuple[dict[Path, tuple[int, Facts]], list[str]]:
        files = list(files)
        index = _Index(files)
        folders = {Path(), self.path.parent, *{file.parent for file in files[:1]}}
        found: dict[Path, tuple[int, Facts]] = {}
        unmatched = []
        for line, name, facts in self.rows:
            place = name.replace("\\", "/")
            fitting = index.exactly(self.path.parent / place) if name else []
            # A path that leads to another image does not mean one of these, however alike their ends are.
            if name and not fitting and not os.path.isfile(self.path.parent / place):  # noqa: PTH113
                is_full = re.match(r"/|[A-Za-z]:/", place)
                fitting = index.moved(place, self.path.parent, facts) if is_full else index.ending_with(place)
            if len(fitting) > 1:
                choice = f"{name!r} could be {fitting[0]} or {fitting[1]}"
                raise InputError(f"line {line}: {choice}; give more of its path", self.path)
            if fitting and (earlier := found.setdefault(fitting[0], (line, facts)))[1] != facts:
                raise InputError(f"lines {earlier[0]} and {line} both name {name!r}, and disagree", self.path)
            if not fitting and not any(os.path.isfile(folder / place) for folder in folders):  # noqa: PTH113
                cause = f"there is no image {name!r}" if name else "the row names no file"
                unmatched.append(f"{self.path}: line {line}: {cause}")
        return found, unmatched


class _Index:
    """Files by each end of their paths, with the suffix and without."""

    def __init__(self, files: Collection[Path]) -> None:
        self._whole = {os.path.abspath(file): file for file in files}  # noqa: PTH100
        self._ends: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._numbered: dict[str, list[Path]] = defaultdict(list)
        for whole, file in self._whole.items():
            if (stem := re.sub(r"\.(mrk\.json|json|csv|tsv|txt)$", "", image_stem(file))).isdecimal():
                self._numbered[stem.lstrip("0") or "0"].append(file)
            parts = path_parts(whole)
            for name in {parts[-1], *path_parts(stem)}:
                for start in range(len(parts)):
                    self._ends[*parts[start:-1], name].append(file)

    def exactly(self, path: Path) -> list[Path]:
        whole = os.path.abspath(path)  # noqa: PTH100
        return [self._whole[whole]] if whole in self._whole else self._ends.get(path_parts(whole), [])

    def ending_with(self, place: str) -> list[Path]:
        return self._ends.get(path_parts(place)) or self._numbered.get(place.removesuffix(".0"), [])

    def moved(self, place: str, folder: Path, facts: Facts) -> list[Path]:
        """The files that a full path may mean, which is from before their folder was moved.

        Many patients have a ``before/ceph.jpg``. So the paths must agree from the folder that is named after the row's
        patient or, if none is, in all of the file's path from the manifest's ``folder``.
        """
        parts = path_parts(place)
        if own := [start for start, part in enumerate(parts[:-1]) if _is_named_after(part, facts)]:
            return self._ends.get(parts[own[0] :], [])
        above = path_parts(os.path.abspath(folder))  # noqa: PTH100
        ends = (parts[start:] for start in range(len(parts) - 1))
        fitting = (self._ends.get((*above, *end)) or self._beside(above, end) for end in ends)
        return next(filter(None, fitting), [])

    def _beside(self, folder: tuple[str, ...], end: tuple[str, ...]) -> list[Path]:
        """A file in the manifest's own folder, if that folder's name agrees too."""
        return self._ends.get((*folder[:-1], *end), []) if end[:1] == folder[-1:] else []


def _is_named_after(folder: str, patient: Facts) -> bool:
    """By a word of the name, or the whole ID. A date or a short number names a visit, which many patients have."""
    words, name, id_ = (set(name_key(text or "").split()) for text in (folder, patient.name, patient.id))
    by_name = any(len(word) > 1 and word.isalpha() for word in words & name)
    return (by_name or (len(patient.id or "") > 2 and id_ <= words)) and not folder_date(f"{folder}/").date


def read_manifest(path: Path, any_columns: bool = False) -> Manifest:
    """Raises ``InputError`` for a cell that cannot be read, or could mean two things.

    Args:
        any_columns: whether it may be one that gives no fact.
    """
    with reading(path, "a manifest"):
        if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
            raise InputError("save the sheet as .xlsx or as CSV in UTF-8, and give that")
        rows = read_table(path, _COLUMNS, ("file",))
        if rows and len(rows[0].headings) == 1 and not any_columns:
            raise InputError(f"it has none of the columns {', '.join(list(_COLUMNS)[1:])}")
        if rows and rows[0].headings.keys() & {"last_name", *_NAMING} == {"last_name"}:
            heading = rows[0].headings["last_name"]
            raise InputError(f"{heading!r} does not tell relatives apart; add a column first_name or patient_id")
        dates = Dates(row.text(column) for row in rows for column in ("date", "birth_date"))
        listed = tuple((row.line, row.text("file").strip('"'), _facts(row, dates)) for row in rows)
        others = {row.line: {heading: cell for heading, cell in row.others.items() if heading and cell} for row in rows}
        return Manifest(path, listed, others)


def _name(row: Row) -> str | None:
    """Beside a column of first names or of surnames, that of the name may hold the other part, or all of it."""
    first, middle, name, last = (_tidy(row, each) for each in ("first_name", "middle_name", "patient", "last_name"))
    said = set(name_key(name).split())
    first, middle, last = ("" if set(name_key(part).split()) <= said else part for part in (first, middle, last))
    return " ".join(filter(None, (first, middle, name, last) if first else (name, middle, last))) or None


def _tidy(row: Row, column: str) -> str:
    return " ".join(row.text(column).split()).strip("-")


def _facts(row: Row, dates: Dates) -> Facts:
    born, taken = (
        dates(text, row.headings[column], _where(row, column)) if (text := row.value(column)) else None
        for column in ("birth_date", "date")
    )
    if born and taken and taken < born:
        raise InputError(f"{_where(row, 'date')}: {taken} is before the birth date, {born}")
    if born and born > date.today().isoformat():
        raise InputError(f"{_where(row, 'birth_date')}: {born} lies in the future")
    name, id_ = _name(row), _tidy(row, "patient_id") or None
    words = {column: _word(row, column) for column in _WORDS}
    if words["jaw"] and words["view"] and words["view"] != words["jaw"]:
        raise InputError(f"{_where(row, 'view')}: a {words['view']} view is not one of the {words['jaw']} jaw")
    return Facts(name, id_, born, date=taken, spacing=_spacing(row), **words).by(Source.MANIFEST)


def _where(row: Row, column: str) -> str:
    return f"line {row.line} ({row.text('file')[:80] or 'no file'}), {column}"


def _word(row: Row, column: str) -> Any:
    meanings = {word: meaning for meaning, words in _WORDS[column].items() for word in words.split()}
    text = row.value(column) or ""
    # A view goes by several words, such as "Upper occlusal" or "left lateral", of which one tells.
    words = re.split(r"[\s_]+", text.casefold()) if column == "view" else [text.casefold()]
    told = {meanings.get(word) for word in words} - {None}
    if text and (len(told) > 1 or not meanings.keys() >= set(words)):
        usual = " or ".join(words.split()[0] for meaning, words in _WORDS[column].items() if meaning is not None)
        raise InputError(f"{_where(row, column)}: {text[:40]!r} is not {usual}")
    return next(iter(told), None)


def _spacing(row: Row) -> tuple[float, float] | None:
    if not (text := row.value("spacing")):
        return None
    bare = re.sub(r"mm(\s*(/|per)\s*(px|pixel))?", "", text.casefold())
    steps = [row.numbers(part, _where(row, "spacing")) or 0 for part in re.split(r"[x\\\u00d7]", bare, maxsplit=2)]
    if len(steps) > 2 or not all(0 < step <= _MOST_MM for step in steps):
        raise InputError(
            f"{_where(row, 'spacing')}: {text[:40]!r} is not mm per pixel, above 0 and at most {_MOST_MM}, "
            "as 0.1 or 0.1x0.2"
        )
    return steps[0], steps[-1]
