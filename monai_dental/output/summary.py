"""One spreadsheet for a whole batch."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import Result
from monai_dental.io.files import find_files
from monai_dental.io.ledger import Ledger
from monai_dental.io.result_json import is_result, stored_result
from monai_dental.io.tables import write_table
from monai_dental.tasks.outputs import HEADINGS, Row, own_rows

SUMMARY = re.compile(r"summary(\.new\d*)?\.csv")
_LAST = ("patient", "date", "corrected")
#: The columns that 0.1.0 lacks, which follow its own.
_ADDED = (*_LAST, "view", "dentition", "midline_shift", "overbite_share", "age", "model")


class _Listed(str):
    """A heading from a manifest."""


def summary_rows(name: str, result: Result, others: Mapping[str, str] | None = None) -> list[Row]:
    """One row for a cephalogram; one row a tooth for a photo. ``others`` are a manifest's further cells."""
    patient = result.patient or Patient()
    last: Row = dict(zip(_LAST, (patient.name or patient.id, patient.date, result.corrected), strict=True))
    last["age"] = patient.age and round(patient.age[0] + patient.age[1] / 12, 1)
    last["model"] = result.model and f"{result.model.name} {result.model.version}"
    rows = own_rows(result)
    taken = {"file", "warnings", *_ADDED, *HEADINGS, *rows[0]}
    last |= {_Listed(f"{key} (manifest)" if key in taken else key): cell for key, cell in (others or {}).items()}
    return [{"file": name, "warnings": " ".join(result.warnings), **row, **last} for row in rows]


def write_summary(rows: Sequence[Row], path: Path) -> None:
    """Write the rows with the columns that any of them has: measurements in their table's order, then the rest."""
    order = {heading: index for index, heading in enumerate([*HEADINGS, "doubtful", "warnings", *_ADDED])}

    def place(key: str) -> float:
        return (
            len(order) if isinstance(key, _Listed) else order.get(key, len(HEADINGS) - 0.5 if key.endswith(")") else -1)
        )

    header = sorted(dict.fromkeys(key for row in rows for key in row), key=place)
    write_table(header, rows, path)


def summary_ledger(folder: Path) -> Ledger:
    return Ledger(folder / "summary", _unedited)


def _unedited(stem: Path) -> Iterator[Path]:
    """A summary without a record is ours if each row says what a result in its folder says."""
    if not (path := Path(f"{stem}.csv")).is_file():
        return

    table = csv.DictReader(path.read_text("utf-8-sig", "replace").splitlines())
    rows, unread = list(table), {"file", *_ADDED} - set(_ADDED).intersection(table.fieldnames or ())

    def cells(row: dict) -> frozenset:
        return frozenset(
            (key, str(value)) for key, value in row.items() if key not in unread and value not in (None, "")
        )

    results = filter(None, map(stored_result, find_files(stem.parent, is_result)))
    # A result may have been corrected since the summary was written.
    known = {
        cells(row | then) for each in results for row in summary_rows("", each) for then in ({}, {"corrected": False})
    }
    if rows and all(cells(row) in known for row in rows):
        yield path
