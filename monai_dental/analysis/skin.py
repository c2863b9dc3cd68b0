"""Fitting the profile's outlines to the edge of the skin on a film. Points are x + iy, and lengths in rough mm."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import ndimage

from monai_dental.analysis.conventions import face_scale, table

#: The outlines of the profile. Each runs down the face, and so has the air on its left.
PROFILE = ("forehead", "nose", "upper lip", "lower lip", "chin", "throat")
#: Gives the film's grey levels at points, with tissue brighter than air.
Film = Callable[[np.ndarray], np.ndarray]

_ALONG, _ACROSS = 0.5, 0.2
#: How far each round looks to either side.
_REACHES = (4.0, 2.0)
#: A fall of grey levels a mm that is still noise. Against an edge's score of about 1, the costs of a turn by 45 degrees
#: and of a mm's shift.
_FAINT, _TURN, _SHIFT = 0.7, 0.35, 0.04


def on_the_skin(outlines: Mapping[str, np.ndarray], points: Mapping[str, complex], film: Film) -> dict[str, np.ndarray]:
    """The outlines of a head that faces right, with the profile's moved to the skin's edge between the landmarks."""
    mm, fitted = abs(face_scale(points, table("mean"))), dict(outlines)
    for name in PROFILE if mm else ():
        if (line := outlines.get(name)) is not None and 4 < np.abs(np.diff(line)).sum() / mm < 150:
            pins = np.array([at for at in points.values() if np.abs(line - at).min() < 1e-3 * mm])
            for reach in _REACHES:
                line = _fitted(line, pins, film, mm, reach)
            fitted[name] = line
    return fitted


def _fitted(line: np.ndarray, pins: np.ndarray, film: Film, mm: float, reach: float) -> np.ndarray:
    way = np.append(0, np.cumsum(np.abs(np.diff(line))))
    line = np.interp(np.linspace(0, way[-1], max(4, round(way[-1] / mm / _ALONG))), way, line)
    ahead = np.gradient(ndimage.gaussian_filter1d(line, 4, mode="nearest"))
    outward = -1j * np.exp(1j * np.angle(ahead)) * mm
    shifts = np.arange(-round(reach / _ACROSS), round(reach / _ACROSS) + 1) * _ACROSS
    grey = film(line[:, None] + outward[:, None] * shifts)
    fall = -ndimage.gaussian_filter(grey, (1.5, 2), order=(0, 1), mode="nearest") / _ACROSS
    # The root keeps a bone's or a tooth's edge from outweighing the skin's.
    edge = np.sqrt(fall.clip(0) / np.maximum(np.median(fall.max(axis=1)), _FAINT)).clip(0, 1.3)
    room = 0.9 * np.abs(line[:, None] - pins).min(axis=1, initial=reach * mm) / mm + _ACROSS
    cost = np.where(np.abs(shifts) <= room[:, None], _SHIFT * np.abs(shifts) - edge, np.inf)
    chosen = shifts[_cheapest_path(cost, _TURN * ((shifts[:, None] - shifts) / _ALONG) ** 2)]
    return line + outward * ndimage.gaussian_filter1d(chosen, 1.2, mode="nearest")


def _cheapest_path(cost: np.ndarray, steps: np.ndarray) -> list[int]:
    """A column for each row, given what it costs to step from one column to another."""
    total, came_from = cost[0], []
    for row in cost[1:]:
        came_from.append((ways := total + steps).argmin(axis=1))
        total = row + ways.min(axis=1)
    path = [int(total.argmin())]
    for earlier in reversed(came_from):
        path.append(earlier[path[-1]])
    return path[::-1]
