"""Landmarks as a table: one row a point."""

from collections.abc import Sequence
from pathlib import Path

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES, landmark_id
from monai_dental.anatomy.results import CephResult
from monai_dental.errors import InputError
from monai_dental.io.tables import Row, read_table, write_table

_COLUMNS = {
    "id": ("landmark", "label", "symbol", "point", "name", "landmark id", "landmark name"),
    "x": ("x px",),
    "y": ("y px",),
    "spacing_x_mm": (),
    "spacing_y_mm": (),
}


def _labels(rows: Sequence[Row]) -> list[str]:
    """The column that names the most landmarks or, failing that, names anything. Row numbers come last."""
    columns = {"id": [row.text("id") for row in rows]}
    for heading in dict.fromkeys(heading for row in rows for heading in row.others):
        labels = [row.others.get(heading, "") for row in rows]
        if len(set(filter(None, labels))) == sum(map(bool, labels)):
            columns[heading.strip().casefold()] = labels

    def merit(heading: str) -> tuple[int, bool]:
        known = LANDMARK_NAMES.keys() & map(landmark_id, columns[heading])
        return len(known), heading in ("id", *_COLUMNS["id"]) and not all(map(str.isdecimal, columns[heading]))

    return columns[max(columns, key=merit)]


def read_landmark_csv(path: Path) -> tuple[list[tuple[str, float, float]], ImageInfo]:
    """(label, x, y) of each row that has a position, and the spacing if the table gives one."""
    rows = read_table(path, _COLUMNS, required=("id", "x", "y"))
    rows = [row for row in rows if (row.number("x"), row.number("y")) != (None, None)]
    points, spacings = [], set()
    for row, label in zip(rows, _labels(rows), strict=True):
        x, y = row.number("x"), row.number("y")
        if x is None or y is None or not label:
            raise InputError(f"line {row.line} needs a landmark, x and y")
        points.append((label, x, y))
        if (width := row.number("spacing_x_mm")) is not None:
            spacings.add((width, row.number("spacing_y_mm") or width))
    if len(spacings) > 1:
        raise InputError("its rows give different spacings")
    return points, ImageInfo().calibrated(next(iter(spacings), None), source="table")


def write_landmark_csv(result: CephResult, path: Path) -> None:
    spacing = dict(zip(("spacing_x_mm", "spacing_y_mm"), result.image.spacing_mm or ("", ""), strict=True))
    rows = ({"id": each.id, "name": each.name, "x": each.x, "y": each.y, **spacing} for each in result.landmarks)
    write_table(["id", "name", "x", "y", *spacing], rows, path)
