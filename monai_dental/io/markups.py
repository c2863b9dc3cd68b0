"""3D Slicer's point lists: ``.mrk.json`` and ``.fcsv``.

Pixel (column, row) lies at LPS (column * sx, row * sy, 0). A markups file does not say what sx and sy were, so ours
note them in each point's description, which Slicer keeps.
"""

import csv
import json
import re
from pathlib import Path
from typing import Any

from monai_dental.anatomy.results import CephResult, ImageInfo
from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.tables import read_text

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_UNPLACED = ("undefined", "preview", "missing")
_NOTE = re.compile(r"\[pixel (\S+) x (\S+) (mm|uncalibrated)\]")


def markup_points(content: dict[str, Any]) -> list[tuple[str, float, float]]:
    """(label, L, P) of each placed point of every point list."""
    points = []
    for markup in content["markups"]:
        if markup.get("type", "Fiducial") == "Fiducial":
            sign = -1 if markup.get("coordinateSystem", "LPS").upper() == "RAS" else 1
            points += [
                (point["label"], sign * point["position"][0], sign * point["position"][1])
                for point in markup.get("controlPoints", ())
                if point.get("position") and str(point.get("positionStatus")).strip().lower() not in _UNPLACED
            ]
    return points


def markup_geometry(content: dict[str, Any]) -> ImageInfo | None:
    """The pixel size that we noted in the file, if we wrote it."""
    note = _NOTE.search(json.dumps(content))
    if note is None:
        return None
    x, y = float(note[1]), float(note[2])
    return ImageInfo(spacing_mm=(x, y), spacing_source="markups") if note[3] == "mm" else ImageInfo(pixel_aspect=y / x)


def fcsv_points(path: Path) -> list[tuple[str, float, float]]:
    """(label, L, P) of each point in Slicer's older format."""
    text = read_text(path)
    system = re.search(r"#\s*CoordinateSystem\s*=\s*(\w+)", text)
    sign = {"0": -1, "RAS": -1, "1": 1, "LPS": 1}.get(system[1] if system else "RAS")
    if sign is None:
        raise InputError("its coordinates are neither RAS nor LPS")
    rows = csv.reader(line for line in text.splitlines() if line.strip(", ") and not line.startswith("#"))
    return [(row[11], sign * float(row[1]), sign * float(row[2])) for row in rows if row[1]]


def write_markups(result: CephResult, path: Path) -> None:
    x, y = result.image.pixel_shape
    note = f"[pixel {x!r} x {y!r} {'mm' if result.image.spacing_mm else 'uncalibrated'}]"
    points = [
        {
            "id": str(index),
            "label": point.id,
            "description": f"{point.name} {note}",
            "position": [point.x * x, point.y * y, 0.0],
            "positionStatus": "defined",
        }
        for index, point in enumerate(result.landmarks, 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": points}
    with replacing(path) as temporary:
        temporary.write_text(json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=1), encoding="utf-8")
