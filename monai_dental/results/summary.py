"""One spreadsheet for a whole batch."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.results import CephResult, Result
from monai_dental.io.files import find_files
from monai_dental.io.ledger import Ledger
from monai_dental.io.result_json import is_result
from monai_dental.io.tables import write_table
from monai_dental.results.unrecorded import stored_result

SUMMARY = re.compile(r"summary(\.new\d*)?\.csv")
SummaryRow = dict[str, object]


def _heading(id_: str) -> str:
    return f"{id_} ({FORMULAS[id_].unit})"


def summary_rows(name: str, result: Result) -> list[SummaryRow]:
    """One row for a cephalogram; one row a tooth for an occlusal image."""
    row: SummaryRow = {"file": name, "warnings": " ".join(result.warnings)}
    if isinstance(result, CephResult):
        x, y = result.image.spacing_mm or ("", "")
        row |= {"sex": result.sex, "spacing_x_mm": x, "spacing_y_mm": y, "spacing_source": result.image.spacing_source}
        row["doubtful"] = " ".join(each.id for each in result.landmarks if each.doubtful)
        return [row | {_heading(each.id): each.value for each in result.measurements}]
    row |= {"jaw": result.jaw.value, "mirrored": result.mirrored}
    return [
        row
        | {"fdi": tooth.fdi, "name": tooth.name, "area_px": tooth.area_px, "confidence": tooth.confidence}
        | {"centroid_x": tooth.centroid[0], "centroid_y": tooth.centroid[1]}
        for tooth in result.teeth
    ] or [row]


def write_summary(rows: Sequence[SummaryRow], path: Path) -> None:
    """Write the rows with the columns that any of them has: measurements in their table's order, warnings last."""
    order = {heading: index for index, heading in enumerate([*map(_heading, FORMULAS), "doubtful", "warnings"])}
    header = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: order.get(key, -1))
    write_table(header, rows, path)


def summary_ledger(folder: Path) -> Ledger:
    return Ledger(folder / "summary", _unedited)


def _unedited(stem: Path) -> Iterator[Path]:
    """A summary without a record is ours if each row says what a result in its folder says."""
    if not (path := Path(f"{stem}.csv")).is_file():
        return

    def cells(row: dict) -> frozenset:
        return frozenset((key, str(value)) for key, value in row.items() if key != "file" and value not in (None, ""))

    results = filter(None, map(stored_result, find_files(stem.parent, is_result)))
    known = {cells(row) for result in results for row in summary_rows("", result)}
    rows = list(csv.DictReader(path.read_text("utf-8-sig", "replace").splitlines()))
    if rows and all(cells(row) in known for row in rows):
        yield path
