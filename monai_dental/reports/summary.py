"""One spreadsheet for a whole batch."""

from collections.abc import Sequence
from pathlib import Path

from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.results import CephResult, Result
from monai_dental.io.tables import write_table

SUMMARY = "summary.csv"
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
