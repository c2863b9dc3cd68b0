"""The canine and the molar relation in a side view, in premolar widths: 0 is Class I, and 1 a full Class II.

Points are x + iy. A photo is taken at a slant, so a relation is a weighted sum of where several teeth stand.
``scripts/relation_weights.py`` fits the weights to people's grades.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from monai_dental.anatomy.teeth import DENTITION, Jaw, Side

WEIGHTS = Path(__file__).with_name("relation_weights.json")
_QUADRANTS = {Side.RIGHT: (10, 40), Side.LEFT: (20, 30)}
#: About the mean error, so that a quarter is not claimed for less.
_CLASS_I = 0.2
#: The widest gap between outlines that meet, in roots of a tooth's area. In closed bites it is 0.03 at most.
_CONTACT = 0.07
_UNITS = ("", "quarter-unit ", "half-unit ", "three-quarter-unit ", "full-unit ", "more than full-unit ")


@dataclass(frozen=True)
class Pair:
    """The upper and the lower tooth at one place from the midline."""

    name: str
    order: int

    def needed(self, side: Side) -> list[int]:
        return [quadrant + self.order for quadrant in _QUADRANTS[side]]


PAIRS = {each.name: each for each in (Pair("canine", 3), Pair("molar", 6))}


def in_occlusion(teeth: Mapping[int, np.ndarray]) -> bool:
    """Whether any upper tooth meets a lower one. Opening swings the lower jaw, so a relation needs that."""
    rows = (np.concatenate([own for fdi, own in teeth.items() if DENTITION[fdi].jaw is jaw]) for jaw in Jaw)
    upper, lower = (np.c_[row.real, row.imag] for row in rows)
    reach = _CONTACT * np.sqrt(np.median([len(own) for own in teeth.values()])) + 1
    return bool(np.isfinite(KDTree(upper).query(lower, distance_upper_bound=reach)[0]).any())


def offsets(teeth: Mapping[int, np.ndarray], side: Side, pair: Pair) -> np.ndarray:
    """How far parts of the upper teeth stand in front of the lower. Teeth that are not seen follow the pair."""
    upper, lower = _QUADRANTS[side]
    row = [fdi for quadrant in (upper, lower) for fdi in range(quadrant + 3, quadrant + 7) if fdi in teeth]
    centres = np.array([teeth[fdi].mean() for fdi in row])
    design = np.array([(-(fdi % 10), fdi > lower) for fdi in row], float)
    forward, down = np.linalg.lstsq(design - design.mean(axis=0), centres - centres.mean(), rcond=None)[0]
    ahead = (
        np.exp(1j * np.angle(forward))
        if abs(forward) > 1e-6
        else 1j * np.exp(1j * np.angle(down)) * (-1 if side is Side.RIGHT else 1)
    )
    below, places = np.sign((down / ahead).imag), {}
    for fdi in row:
        turned = teeth[fdi] / ahead
        depth = turned.imag * below * (1 if fdi < lower else -1)
        # Its back, its middle, its front, and the middle of the part that is nearest to the other jaw.
        back, front = np.quantile(turned.real, (0.02, 0.98))
        places[fdi] = np.array([back, turned.real.mean(), front, turned.real[depth >= np.quantile(depth, 0.8)].mean()])
    widths = {fdi: each[2] - each[0] + 1 for fdi, each in places.items()}
    unit = np.mean([widths[fdi] * (0.7 if fdi % 10 == 6 else 1) for fdi in row if abs(fdi % 10 - pair.order) <= 2])
    gaps = {
        order: (places[upper + order] - places[lower + order]) / unit
        for order in range(3, 7)
        if {upper + order, lower + order} <= places.keys()
    }
    own = gaps[pair.order]
    others = [gaps.get(order, own)[1] for order in range(3, 7) if order != pair.order]
    return np.array([1, *own, *others]).clip(-2.5, 2.5)


@cache
def _weights() -> dict[str, list[float]]:
    return json.loads(WEIGHTS.read_bytes())


def relation(teeth: Mapping[int, np.ndarray], side: Side, pair: Pair) -> float:
    """``teeth`` has the pixels of the tooth at each place, the pair's own among them."""
    return float(offsets(teeth, side, pair) @ _weights()[pair.name])


def relation_words(value: float) -> str:
    """To the nearest quarter, such as ``half-unit Class II``."""
    quarters = min(round(4 * abs(value)), len(_UNITS) - 1) if abs(value) >= _CLASS_I else 0
    return f"{_UNITS[quarters]}Class {'I' if not quarters else 'II' if value > 0 else 'III'}"
