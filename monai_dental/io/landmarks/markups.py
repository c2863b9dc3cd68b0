"""3D Slicer's point lists: ``.mrk.json``, ``.fcsv`` and the table that it exports.

A markups file says nothing of its image, so ours note that, and what the model said, in each point's description,
which Slicer keeps.
"""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from monai_dental.anatomy.results import CephResult
from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.result_json import result_content
from monai_dental.io.tables import read_table, read_text

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_UNPLACED = ("undefined", "preview", "missing")
_NOTE = re.compile(r"\[pixel (\S{1,40}) x (\S{1,40}) (mm|uncalibrated)\](?: (\{.*\}))?")
_OF_THE_RESULT = ("image", "model", "sex", "corrections", "uncertainty", "refusal", "outside", "ruler")
_OF_THE_POINT = ("id", "radius95", "doubtful", "placed_by", "proposed")
#: Right and down in a sagittal, a coronal and an axial plane.
_VIEWS = np.array([[(0, -1, 0), (0, 0, -1)], [(1, 0, 0), (0, 0, -1)], [(1, 0, 0), (0, 1, 0)]])


@dataclass(frozen=True)
class Markup:
    """A placed point, with its ``position`` in LPS."""

    label: str
    position: tuple[float, ...]
    description: str = ""

    @classmethod
    def at(cls, label: object, position: Sequence[Any], ras: bool, description: object = "") -> "Markup":
        left, back, up = map(float, [*position, 0][:3])
        return cls(str(label), (-left, -back, up) if ras else (left, back, up), str(description))

    @property
    def note(self) -> dict[str, Any]:
        """What we noted here, in the shape of a result's JSON, with this point's own fields as ``point``."""
        if (found := _NOTE.search(self.description)) is None:
            return {}
        if found[4]:
            return json.loads(found[4])
        x, y = float(found[1]), float(found[2])
        return {
            "image": {"spacing_mm": (x, y), "spacing_source": "markups"}
            if found[3] == "mm"
            else {"pixel_aspect": y / x}
        }


def json_markups(content: dict[str, Any]) -> list[Markup]:
    """The points of every point list."""
    return [
        Markup.at(each["label"], each["position"], ras, each.get("description"))
        for markup in content["markups"]
        if markup.get("type", "Fiducial") == "Fiducial"
        for ras in [markup.get("coordinateSystem", "LPS").upper() == "RAS"]
        for each in markup.get("controlPoints", ())
        if each.get("position") and str(each.get("positionStatus")).strip().lower() not in _UNPLACED
    ]


def fcsv_markups(path: Path) -> list[Markup]:
    """The points in Slicer's older format. Its fifteenth column, where there is one, is 2 for a placed point."""
    text = read_text(path)
    system = re.search(r"#\s*CoordinateSystem\s*=\s*(\w+)", text)
    ras = {"0": True, "RAS": True, "1": False, "LPS": False}.get(system[1].upper() if system else "RAS")
    if ras is None:
        raise InputError("its coordinates are neither RAS nor LPS")
    rows = csv.reader(line for line in text.splitlines() if line.strip(", ") and not line.startswith("#"))
    placed = (row for row in rows if row[1] and "".join(row[14:15]).strip() in ("", "2"))
    return [Markup.at(row[11], row[1:4], ras, "".join(row[12:13])) for row in placed]


def is_markups_table(path: Path) -> bool:
    return bool(re.search(r"\blabel\W{1,9}[lr]\W{1,9}[pa]\W{1,9}s\b", read_text(path), re.IGNORECASE))


def table_markups(path: Path) -> list[Markup]:
    """The points in a table with the columns ``label`` and ``l, p, s`` or ``r, a, s``."""
    columns = dict.fromkeys(("label", *"lpras", "defined", "description"), ())
    markups = []
    for row in read_table(path, columns, required=("label", "s")):
        ras = "r" in row.cells
        position = [row.number(axis) for axis in ("ras" if ras else "lps")]
        if None not in position and row.text("defined").casefold() not in ("0", "false"):
            markups.append(Markup.at(row.text("label"), position, ras, row.text("description")))
    return markups


def own_plane(positions: np.ndarray) -> tuple[np.ndarray, bool]:
    """Points in LPS (N, 3) as (x, y) in the plane that they lie in, and whether there is such a plane.

    Points that share none, as on a CT, are seen along the axis in which they spread least.
    """
    placed = positions[positions.any(axis=1)]  # A placeholder at the origin would tilt the plane.
    if len(placed) < 2:
        return positions[:, :2], True
    spread = np.ptp(placed, axis=0)
    normal = np.eye(3)[2 - spread[::-1].argmin()]
    if spread.min() > 0.01 * spread.max() and len(placed) > 2:
        _, extents, axes = np.linalg.svd(placed - placed.mean(axis=0), full_matrices=False)
        normal = axes[2] if extents[2] < 0.001 * extents[0] else normal
    right, down = _VIEWS[np.abs(normal).argmax()]
    right = right - (right @ normal) * normal
    right /= np.linalg.norm(right)
    down = np.cross(normal, right) * np.sign(np.cross(normal, right) @ down)
    return positions @ np.array([right, down]).T, bool(np.ptp(placed @ normal) <= 0.02 * spread.max())


def write_markups(result: CephResult, path: Path) -> None:
    x, y = result.image.pixel_shape
    scale = f"[pixel {x!r} x {y!r} {'mm' if result.image.spacing_mm else 'uncalibrated'}]"
    content, points = result_content(result), []
    for index, each in enumerate(content["landmarks"], 1):
        note = {key: content[key] for key in _OF_THE_RESULT} | {"point": {key: each[key] for key in _OF_THE_POINT}}
        points.append(
            {
                "id": str(index),
                "label": each["id"],
                "description": f"{each['name']} {scale} {json.dumps(note, separators=(',', ':'))}",
                "position": result.image.to_world((each["x"], each["y"])).tolist(),
                "positionStatus": "defined",
            }
        )
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": points}
    with replacing(path) as temporary:
        temporary.write_text(json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=1), encoding="utf-8")
