"""Raters' conventions: where each group places a landmark, relative to where the clinics agree that it is."""

import csv
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from monai_dental.analysis.measurements import faces_left
from monai_dental.anatomy.results import CephResult, ModelInfo, Placer

#: In mm, x forward and y down: the mean face, as ``mean``, and each convention's offsets on that face.
TABLE = Path(__file__).with_name("conventions.csv")

Points = Mapping[str, complex]


@cache
def table(name: str) -> dict[str, complex]:
    rows = csv.DictReader(TABLE.read_text("utf-8-sig").splitlines())
    return {row["id"]: complex(float(row["x"]), float(row["y"])) for row in rows if row["name"] == name}


def face_scale(points: Points, face: Points) -> complex:
    """The turn and enlargement that best lay ``face`` on the points, both facing right; 0 if they share under two."""
    if len(shared := [id_ for id_ in points if id_ in face]) < 2:
        return 0
    source, target = (np.array([each[id_] for id_ in shared]) for each in (face, points))
    source -= source.mean()
    return complex(np.vdot(source, target) / np.vdot(source, source))


def without_offsets(points: Points, convention: str) -> dict[str, complex]:
    """Move points (x + iy, in square pixels) from a convention to the clinics', however the head is turned."""
    mirror = np.conjugate if faces_left(points) else np.positive
    scale = face_scale({id_: mirror(point) for id_, point in points.items()}, table("mean"))
    return {id_: complex(point - mirror(scale * table(convention).get(id_, 0))) for id_, point in points.items()}


def convention_of(model: ModelInfo | None) -> str | None:
    """``isbi`` or ``clinics`` for a shipped model. None for any other, which follows its own trainer's labels."""
    if model is None or "+" in model.version:
        return None
    if model.name == "ceph_landmarks" or model == ModelInfo("ceph_tracing", "0.2.0"):
        return "isbi"
    return "clinics" if model.name == "ceph_tracing" else None


def in_one_convention(before: CephResult, after: CephResult) -> tuple[CephResult, CephResult]:
    """If one tracing follows ISBI and the other the clinics, move the first kind's points to the clinics' places.

    A point that a person placed stays. The moved tracing has no measurements, since those it had no longer hold.
    """
    if {convention_of(before.model), convention_of(after.model)} != {"isbi", "clinics"}:
        return before, after
    return (_from_isbi(before), after) if convention_of(before.model) == "isbi" else (before, _from_isbi(after))


def _from_isbi(result: CephResult) -> CephResult:
    width, height = result.image.pixel_shape
    moved = without_offsets({each.id: complex(each.x * width, each.y * height) for each in result.landmarks}, "isbi")
    landmarks = []
    for each in result.landmarks:
        x, y = moved[each.id].real / width, moved[each.id].imag / height
        landmarks.append(each if each.placed_by == Placer.PERSON else replace(each, x=x, y=y, proposed=(x, y)))
    return replace(result, landmarks=tuple(landmarks), measurements=())
