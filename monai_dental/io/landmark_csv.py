"""Landmarks as a table: one row a point."""

from pathlib import Path

from monai_dental.anatomy.results import CephResult, ImageInfo
from monai_dental.errors import InputError
from monai_dental.io.tables import read_table, write_table

_COLUMNS = {
    "id": ("landmark", "label", "symbol", "point", "name", "landmark id", "landmark name"),
    "x": ("x px",),
    "y": ("y px",),
    "spacing_x_mm": (),
    "spacing_y_mm": (),
}


def read_landmark_csv(path: Path) -> tuple[list[tuple[str, float, float]], ImageInfo]:
    """(label, x, y) of each row that has a position, and the spacing if the table gives one."""
    points, spacings = [], set()
    for row in read_table(path, _COLUMNS, required=("id", "x", "y")):
        x, y = row.number("x"), row.number("y")
        if x is None and y is None:
            continue
        if x is None or y is None or not row.text("id"):
            raise InputError(f"line {row.line} needs a landmark, x and y")
        points.append((row.text("id"), x, y))
        if (width := row.number("spacing_x_mm")) is not None:
            spacings.add((width, row.number("spacing_y_mm") or width))
    if len(spacings) > 1:
        raise InputError("its rows give different spacings")
    return points, ImageInfo().calibrated(next(iter(spacings), None), source="table")


def write_landmark_csv(result: CephResult, path: Path) -> None:
    spacing = dict(zip(("spacing_x_mm", "spacing_y_mm"), result.image.spacing_mm or ("", ""), strict=True))
    rows = ({"id": each.id, "name": each.name, "x": each.x, "y": each.y, **spacing} for each in result.landmarks)
    write_table(["id", "name", "x", "y", *spacing], rows, path)
