"""The 95 % interval of a measurement: what the landmarks' radii allow, calibrated on that measurement's own errors."""

import csv
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from monai_dental.analysis.measurements import faces_left
from monai_dental.anatomy.results import CephResult, Interval

#: For each measurement, the true interval's width over that which independent round errors would give.
FACTORS = Path(__file__).with_name("interval_factors.csv")
_SAMPLES = 2000
_RADIUS95_IN_SIGMAS = 2.448  # Of a round Gaussian in the plane.


def landmark_samples(result: CephResult) -> dict[str, np.ndarray]:
    """Each landmark in the formulas' frame: its position first, then independent draws from its radius."""
    width, height = result.image.pixel_shape
    points = {each.id: complex(each.x * width, each.y * height) for each in result.landmarks}
    if faces_left(points):
        points = {id_: -point.conjugate() for id_, point in points.items()}
    samples = {}
    for each in result.landmarks:
        sigma = (each.radius95 or 0) * min(width, height) / _RADIUS95_IN_SIGMAS
        samples[each.id] = points[each.id] + sigma * _noise(each.id)
    return samples


@lru_cache
def _noise(id_: str) -> np.ndarray:
    """Seeded by the id, so that neither the order of the landmarks nor their number changes an interval."""
    return np.append(0, np.random.default_rng(list(id_.encode(errors="replace"))).normal(size=(_SAMPLES, 2)) @ [1, 1j])


def spread(unit: str, values: np.ndarray) -> Interval:
    """The range that holds 95 % of a measurement's draws, relative to its first value."""
    deviations = (values - values[0] + 180) % 360 - 180 if unit == "deg" else values - values[0]
    ordered = np.sort(deviations[np.isfinite(deviations)])  # np.nanpercentile would take most of an analysis's time.
    low, middle, high = np.interp(np.array([0.025, 0.5, 0.975]) * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    # Under very wide radii an angle folds over at 0 or 180 degrees, and its draws no longer surround its value.
    if not low <= 0 <= high or abs(middle) > (high - low) / 4:
        high = np.nanpercentile(np.abs(deviations), 95)
        low = -high
    return low, high


def interval(id_: str, unit: str, values: np.ndarray) -> Interval:
    """Real errors run along contours and move together, so most measurements err less than their draws."""
    (low, high), factor = spread(unit, values), factors().get(id_, 1.0)
    return values[0] + factor * low, values[0] + factor * high


@cache
def factors() -> dict[str, float]:
    return {row["id"]: float(row["factor"]) for row in csv.DictReader(FACTORS.read_text("utf-8-sig").splitlines())}
