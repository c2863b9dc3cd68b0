"""Measurements that a user defines in a table, by their type and their landmarks."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from monai_dental.analysis.conventions import table
from monai_dental.analysis.measurements import DEG, MIDPOINTS, MM, RATIO, Formula, Points, ahead, angle, length
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import Unit
from monai_dental.errors import InputError

_POINTS = {id_.casefold(): id_ for id_ in (*LANDMARK_NAMES, *(name for name, _, _ in MIDPOINTS))}
#: DICOM's limit for the meaning of a code.
_LONGEST_NAME = 64


def _angle(p: Points, *ids: str) -> np.ndarray:
    """At the middle one of three points, or between two lines."""
    a, b, c, d = ids if len(ids) == 4 else (ids[1], ids[0], ids[1], ids[2])
    return angle(p, f"{a}>{b}", f"{c}>{d}")


def _from_line(p: Points, point: str, start: str, end: str) -> np.ndarray:
    """Positive in front of a line that is steep on the mean face, and below a flat one, whichever end comes first."""
    face = table("mean")
    way = face[end] - face[start] if {start, end} <= face.keys() else np.ravel(p[end] - p[start])[0]
    return (1 if way.imag > way.real else -1) * ahead(p, point, f"{start}>{end}")


_TYPES: dict[str, tuple[tuple[int, ...], Unit, Callable[..., np.ndarray]]] = {
    "angle": ((3, 4), DEG, _angle),
    "distance": ((2,), MM, lambda p, a, b: length(p, f"{a}>{b}")),
    "distance to line": ((3,), MM, _from_line),
    "ratio": ((4,), RATIO, lambda p, a, b, c, d: length(p, f"{a}>{b}") / length(p, f"{c}>{d}")),
}


@dataclass(frozen=True)
class _Definition:
    """Unlike a function, it equals another of the same text, and is written alike in every run."""

    type: str
    ids: tuple[str, ...]

    def __call__(self, points: Points) -> np.ndarray:
        return _TYPES[self.type][2](points, *self.ids)


def own_formula(name: str, type_: str, points: str) -> Formula:
    """``points`` are landmark ids in any letter case, with any marks between them."""
    words = " ".join(word for word in re.split(r"[\W_]+", type_.casefold()) if word not in ("", "a"))
    if words not in _TYPES:
        raise InputError(f"the type is one of {', '.join(_TYPES)}, got {type_[:40]!r}")
    named = [each for each in re.findall(r"[^\W_]+", points) if each.casefold() != "to"]
    if unknown := [each for each in named if each.casefold() not in _POINTS]:
        raise InputError(f"{unknown[0][:40]!r} is not one of the points {', '.join(_POINTS.values())}")
    ids, (counts, unit, _) = tuple(_POINTS[each.casefold()] for each in named), _TYPES[words]
    lines = (ids[:2], ids[2:]) if len(ids) == 4 else (ids,)
    if len(ids) not in counts or any(len(set(each)) < len(each) for each in lines):
        raise InputError(f"the type {words} takes {' or '.join(map(str, counts))} points, and each line two")
    if not (name.isprintable() and 0 < len(name) <= _LONGEST_NAME):
        raise InputError(f"a measurement's name is one line of 1 to {_LONGEST_NAME} characters")
    return Formula(name, unit, _Definition(words, ids))
