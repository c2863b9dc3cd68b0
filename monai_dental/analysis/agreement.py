"""How well a model's tracings agree with people's, and people's with each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from monai_dental.analysis.conventions import face_scale, table
from monai_dental.analysis.measurements import faces_left
from monai_dental.analysis.statistics import bland_altman, icc, kappa
from monai_dental.anatomy.results import CephResult, Interval

#: The lines of the summary whose verdict is one class.
_CLASSES = ("Skeletal class", "Vertical pattern")


@dataclass(frozen=True)
class Tracings:
    """One film as the model traced it, as the mean of its raters, and as each of them."""

    model: CephResult
    truth: CephResult
    raters: Sequence[CephResult]


Pair = tuple[CephResult, CephResult]


@dataclass(frozen=True)
class Agreement:
    """On one measurement. The bias is the first tracing's value less the second's, and each ``ci95`` an interval."""

    unit: str
    films: int
    bias: float
    bias_ci95: Interval
    limits95: Interval
    limits95_ci95: tuple[Interval, Interval]
    icc: float
    icc_ci95: Interval


@dataclass(frozen=True)
class PointBias:
    """In mm, with x forward and y down."""

    films: int
    x: float
    x_ci95: Interval
    y: float
    y_ci95: Interval


@dataclass(frozen=True)
class Kappa:
    films: int
    kappa: float
    kappa_ci95: Interval


def with_truth(films: Iterable[Tracings]) -> list[Pair]:
    return [(each.model, each.truth) for each in films]


def between_raters(films: Iterable[Tracings]) -> list[Pair]:
    """Each film's first two raters, where it has them."""
    return [(each.raters[0], each.raters[1]) for each in films if len(each.raters) > 1]


def paired_values(pairs: Iterable[Pair]) -> dict[tuple[str, str], np.ndarray]:
    """(N, 2) by each measurement's id and unit. Its name must agree too, since that tells the plane that it is by."""
    found = defaultdict(list)
    for first, second in pairs:
        other = {each.name: each.value for each in second.measurements}
        for each in (each for each in first.measurements if each.name in other):
            found[each.id, str(each.unit)].append((each.value, other[each.name]))
    return {key: np.array(values) for key, values in found.items()}


def offsets(pairs: Iterable[Pair]) -> dict[str, np.ndarray]:
    """For each point, where the first tracings have it from the second's: x + iy in mm, forward and down."""
    found = defaultdict(list)
    for pair in pairs:
        first, second = (
            {each.id: complex(*np.multiply((each.x, each.y), one.image.pixel_shape)) for each in one.landmarks}
            for one in pair
        )
        mirror = np.conjugate if faces_left(first) else np.positive
        turn = 1j ** round(
            np.angle(face_scale({id_: mirror(at) for id_, at in first.items()}, table("mean")), deg=True) / 90
        )
        for id_ in (id_ for id_ in first if id_ in second):
            found[id_].append(mirror(first[id_] - second[id_]) / turn)
    return {id_: np.array(each) for id_, each in found.items()}


def agreements(pairs: Iterable[Pair]) -> dict[str, Agreement]:
    return {
        id_: Agreement(unit, len(values), *bland_altman(values[:, 0] - values[:, 1]), *icc(values))
        for (id_, unit), values in paired_values(pairs).items()
    }


def point_biases(pairs: Iterable[Pair]) -> dict[str, PointBias]:
    return {
        id_: PointBias(len(each), *bland_altman(each.real)[:2], *bland_altman(each.imag)[:2])
        for id_, each in offsets(pairs).items()
    }


def classes_of(result: CephResult) -> dict[str, str]:
    said = {each.topic: each.verdict.partition(" (")[0] for each in result.summary if each.topic in _CLASSES}
    return said | {f"ISBI {each.id}": each.isbi_class for each in result.measurements if each.isbi_class}


def kappas(pairs: Iterable[Pair]) -> dict[str, Kappa]:
    found = defaultdict(list)
    for first, second in (map(classes_of, pair) for pair in pairs):
        for name in (name for name in first if name in second):
            found[name].append((first[name], second[name]))
    return {name: Kappa(len(rows), *kappa(*zip(*rows, strict=True))) for name, rows in found.items()}
