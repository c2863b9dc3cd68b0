"""A schematic tracing: an average head's outlines, bent to pass through a patient's landmarks.

Points are x + iy, with y down and the face pointing right. The average is in mm, with sella at 0 and Frankfort level.
It is drawn on the mean of ISBI 2015 training films, aligned by CL-Detection 2023's landmarks.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

from monai_dental.analysis.measurements import with_midpoints

_AVERAGE = {
    **{"S": 0j, "N": 58.7 - 5.7j, "Or": 47.6 + 18.2j, "A": 56.6 + 48.2j, "B": 54.8 + 81.7j, "Pog": 54.1 + 95j},
    **{"Me": 48.4 + 100.9j, "Gn": 52.4 + 98.7j, "Go": -6.6 + 70.1j, "LIT": 61.3 + 65.9j, "UIT": 62.6 + 66.8j},
    **{"Ls": 74.7 + 59.1j, "Li": 72.9 + 76.6j, "Sn": 68.6 + 46.3j, "sPog": 63.8 + 97.2j, "PNS": 15.1 + 42j},
    **{"ANS": 60.4 + 40.3j, "Ar": -14 + 28.3j, "Ptm": 15.2 + 30.1j, "Co": -10.9 + 14.4j},
    **{"Pn": 81.8 + 34.9j, "Ba": -25.7 + 34.8j, "Pt": 14.1 + 15.1j, "ULv": 72.1 + 53.8j, "LLv": 68.5 + 79.6j},
    **{"sGn": 58 + 104.5j, "sMe": 49.6 + 107.7j, "G": 67.4 - 17.9j, "sN": 62 + 0.7j, "C": 18.8 + 110.2j},
}
#: Each outline's way through landmarks and other places; the landmarks that it needs; and others that steer it.
_OUTLINES: dict[str, tuple[Sequence[str | complex], str, str]] = {
    "forehead": ((66.3 - 28j, "G", 65.3 - 8j, "sN"), "G sN", ""),
    "nose": (
        ("sN", 64.8 + 9j, 72 + 19.5j, 79 + 28.5j, "Pn", 80.5 + 39j, 76.8 + 42.4j, 72 + 44.3j, "Sn"),
        "sN Pn Sn",
        "",
    ),
    "upper lip": (("Sn", 69.7 + 50.3j, "ULv", "Ls", 72.6 + 62.7j, 68 + 64.5j), "Sn Ls", "Li"),
    "lower lip": ((66.5 + 68.5j, 71 + 71.7j, "Li", "LLv", 64.5 + 84j, 63.7 + 91j, "sPog"), "Li sPog", "Ls"),
    "chin": (("sPog", 62 + 101.5j, "sGn", "sMe"), "sPog sMe", ""),
    "throat": (("sMe", 35 + 108.4j, "C"), "sMe C", ""),
    "mandible": (
        (
            *("Ar", -11.3 + 38j, -10 + 50j, -9.8 + 61j, "Go", 76j, 12 + 82.5j, 25 + 90.5j, 38 + 96.8j),
            *("Me", "Gn", "Pog", 54.1 + 88j, "B", 57.5 + 76j),
        ),
        "Ar Go Me Pog B",
        "LIT",
    ),
    "symphysis": (("Me", 43.2 + 97.8j, 41.2 + 90j, 44 + 81j, 49 + 74j, 52.3 + 70.8j), "Me B LIT", ""),
    "condyle": (("Ar", -14.6 + 20j, "Co", -6 + 16.8j, -4.3 + 23j, 28.5j), "Ar Co", "Go"),
    "nasal floor": (("PNS", 25 + 39.5j, 40 + 38.7j, 52 + 38j, "ANS"), "PNS ANS", ""),
    "maxilla": (("ANS", 56.6 + 43.3j, "A", 60.3 + 54j), "ANS A UIT", ""),
    "palate": (("PNS", 25 + 43j, 38 + 44.7j, 47 + 50j, 53 + 57.5j), "PNS A UIT", ""),
    "sella": ((-5.5 - 4j, -4.7 - 1j, -3.5 + 2.7j, 3.7j, 3.6 + 2j, 4.7 - 2.7j, 8 - 5.7j, 17 - 7.2j), "S N", ""),
    "clivus": ((-5.5 - 4j, -8.3 + 3j, -16 + 19j, "Ba"), "S N Ba", ""),
    "nasion": ((61.6 - 28j, 62.3 - 19j, 61 - 11j, "N", 57.9 + 1j, 59.5 + 7j), "S N", ""),
    "orbit": ((46 - 8j, 42.4, 42.3 + 9j, 44.2 + 15.3j, "Or", 52 + 16.7j), "N Or", "S"),
    "fissure": (("Ptm", 13.6 + 24j, 12.4 + 18.5j, "Pt", 17.2 + 17.3j, 16.8 + 23j, "Ptm"), "Pt Ptm", "S N"),
}
#: An incisor from its apex round to it again: along its axis from 0 to 1, and across it in mm towards the lip.
_INCISOR = (
    0,
    0.06 + 1.3j,
    0.3 + 2.4j,
    0.58 + 3j,
    0.72 + 3.3j,
    0.9 + 2j,
    1,
    0.9 - 1j,
    0.74 - 2.3j,
    0.62 - 3.4j,
    0.53 - 3j,
    0.3 - 2.4j,
    0.06 - 1.2j,
    0,
)
#: A lower first molar in mm from its mesial contact, x forward along the occlusal plane. The upper is its mirror image.
_MOLAR = (
    *(0, -0.9 - 2.2j, -2.8 - 3j, -5.2 - 2j, -7.6 - 3j, -9.7 - 2.2j, -10.5, -9.7 + 4j, -10 + 10j, -9.5 + 15.5j),
    *(-7.6 + 12j, -5.4 + 7.6j, -3.6 + 12j, -2.4 + 16j, -0.9 + 10j, -0.8 + 4j, 0),
)


def outlines(points: Mapping[str, complex]) -> dict[str, np.ndarray]:
    """Each outline that the landmarks allow, as a smooth line of points."""
    found = {}
    for name, (way, needed, steering) in _OUTLINES.items():
        anchors = [id_ for id_ in _AVERAGE if id_ in points and id_ in (*way, *needed.split(), *steering.split())]
        if set(needed.split()) <= points.keys():
            found[name] = _bent([_AVERAGE[each] if isinstance(each, str) else each for each in way], anchors, points)
    return {
        name: line for name, way in (found | _teeth(points)).items() if len(line := np.array(_smooth(tuple(way)))) > 1
    }


def _fit(anchors: Sequence[str], points: Mapping[str, complex]) -> tuple[complex, complex]:
    """The factor and shift that lay the average's anchors on a head's."""
    average, seen = (np.array([each[id_] for id_ in anchors]) for each in (_AVERAGE, points))
    spread = average - average.mean()
    factor = np.vdot(spread, seen) / np.vdot(spread, spread)
    return factor, seen.mean() - factor * average.mean()


def _bent(places: Sequence[complex], anchors: Sequence[str], points: Mapping[str, complex]) -> np.ndarray:
    """The average's places on a head: fitted as a whole, then each moved as the anchors nearest to it are."""
    (factor, shift), average = _fit(anchors, points), np.array([_AVERAGE[id_] for id_ in anchors])
    misfit = np.array([points[id_] for id_ in anchors]) - (factor * average + shift)
    weights = 1 / (np.abs(np.array(places)[:, None] - average) ** 2 + 1e-9)
    return factor * np.array(places) + shift + weights @ misfit / weights.sum(axis=1)


def _teeth(points: Mapping[str, complex]) -> dict[str, np.ndarray]:
    if len(anchors := [id_ for id_ in _AVERAGE if id_ in points]) < 3:
        return {}
    mm, found, p = (
        abs(_fit(anchors, points)[0]),
        {},
        with_midpoints({id_: np.asarray(at) for id_, at in points.items()}),
    )
    shape = np.array(_INCISOR)
    for name, apex, tip, lipward in (("upper incisor", "UIA", "UIT", -1j), ("lower incisor", "LIA", "LIT", 0.85j)):
        if {apex, tip} <= points.keys() and (axis := points[tip] - points[apex]):
            found[name] = points[apex] + axis * shape.real + lipward * mm * axis / abs(axis) * shape.imag
    if {"molars", "incisors"} <= p.keys() and (forward := complex(p["incisors"] - p["molars"])):
        lower = np.array(_MOLAR)
        for name, molar, contact, cusp in (
            ("upper molar", lower.conj(), "U6", "UMT"),
            ("lower molar", lower, "L6", "LMT"),
        ):
            if at := next((id_ for id_ in (contact, cusp) if id_ in points), None):
                found[name] = points[at] + (molar - molar[2] * (at == cusp)) * mm * forward / abs(forward)
    return found


@lru_cache  # A drag changes few of the outlines.
def _smooth(points: tuple[complex, ...]) -> np.ndarray:
    """A spline through the points. Its steps go by the root of their distance, which keeps it from looping."""
    way = np.array(points)[np.append(True, np.abs(np.diff(points)) > 1e-9)]
    if len(way) < 2:
        return way
    steps = np.append(0, np.cumsum(np.abs(np.diff(way)) ** 0.5))
    along = np.interp(np.arange(8 * len(way) - 7) / 8, np.arange(len(way)), steps)
    return CubicSpline(steps, way, bc_type="natural")(along)
