"""What changed between two films of one patient."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from monai_dental.analysis.cephalometry import add_analysis, extent
from monai_dental.analysis.conventions import in_one_convention
from monai_dental.analysis.measurements import faces_left, measure
from monai_dental.analysis.norms import Norm, formulas
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM
from monai_dental.anatomy.notices import forced_warning
from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.anatomy.results import CephResult, Interval, Measurement, Unit
from monai_dental.errors import InputError

Points = Mapping[str, complex]

#: The ``radius95`` of a point that has none, such as a person's: the tolerance that is usual for landmarks.
ASSUMED_RADIUS_MM = 2.0
#: The share of a model's radius that differs between two films of one head. The rest, such as a difference of
#: convention, is the same on both and cancels. ``benchmarks/retakes.py`` calibrates it.
RETAKE_SHARE = 0.25
#: Each superimposition's plane, from back to front, and the point at which the tracings are registered.
_REGISTRATIONS = {"overall": ("S", "N", "S"), "maxilla": ("PNS", "ANS", "ANS"), "mandible": ("Go", "Me", "Me")}
#: The planes by which a tracing is set upright, best first, and the degrees by which each usually falls to the front.
_LEVELS = {("Po", "Or"): 0, ("S", "N"): -7, ("PNS", "ANS"): 0, ("Go", "Me"): 25}
_TEETH = {"UIT", "UIA", "LIT", "LIA", "U6", "L6", "UMT", "LMT", "UPM", "LPM"}
_SKIN = {"G", "sN", "Pn", "Cm", "Sn", "ULv", "Ls", "Li", "LLv", "sPog", "sGn", "sMe", "C"}
#: What error and growth can make of the length of S-N.
_USUAL_GROWTH = (0.95, 1.1)


@dataclass(frozen=True)
class Change:
    """``interval95`` is that of the change, and ``within_error`` says that it holds 0.

    Attributes:
        group: ``skeletal``, ``dental`` or ``soft tissue``.
    """

    id: str
    name: str
    before: float
    after: float
    change: float
    unit: Unit
    interval95: Interval
    within_error: bool
    group: str


@dataclass(frozen=True)
class Superimposition:
    """Both films' points as x + iy from the point ``at``: x forward along the first film's Frankfort plane, y down."""

    name: str
    plane: tuple[str, str]
    at: str
    before: Points
    after: Points


@dataclass(frozen=True)
class FilmComparison:
    """
    Attributes:
        calibrated: whether both films are. If not, the superimpositions are in mm of a head of the usual size.
    """

    before: CephResult
    after: CephResult
    calibrated: bool
    changes: tuple[Change, ...]
    superimpositions: tuple[Superimposition, ...]
    warnings: tuple[str, ...]


def compare(before: CephResult, after: CephResult, norms: Sequence[Norm] = ()) -> FilmComparison:
    """Compare two films by the landmarks that both have, so that each measurement is made in the same way on both.

    Args:
        norms: whose own measurements are compared too.
    """
    common = {each.id for each in before.landmarks} & {each.id for each in after.landmarks}
    if len(common) < 3:
        raise InputError(f"the two films have {len(common)} landmarks in common, and a comparison needs at least 3")
    calibrated = bool(before.image.spacing_mm and after.image.spacing_mm)
    comparable = in_one_convention(before, after)
    repeated = _repeated(before, after)
    old, new = (_measured(each, common, repeated, norms) for each in comparable)
    later = {each.id: each for each in new.measurements}
    earlier = {each.id: each for each in old.measurements if calibrated or each.unit == Unit.DEGREES}
    first, second = _points(old), _points(new)
    changes = tuple(
        _change(earlier[id_], later[id_], group)
        for id_, group in _groups(first, norms).items()
        if id_ in earlier and id_ in later
    )
    warnings = [*_doubts(before, after), *_scale_doubts(before, after, _growth(first, second))]
    if comparable[0] is not before or comparable[1] is not after:
        warnings.append(
            "One film's model follows ISBI's convention, so its points were moved to the other's. Its values here "
            "differ from those in its own report."
        )
    if not calibrated:
        second = {id_: point / (_growth(first, second) or 1) for id_, point in second.items()}
    superimpositions = []
    for name, (back, front, at) in _REGISTRATIONS.items():
        if _line(first, back, front) and _line(second, back, front):
            superimpositions.append(_superimposed(name, (back, front), at, first, second))
        else:
            warnings.append(f"The {name} superimposition is left out, as it needs {back} and {front} on both films.")
    if not (changes or superimpositions):
        raise InputError(f"nothing can be compared by the landmarks that both films have: {', '.join(sorted(common))}")
    warnings += [f"{when}: {text}" for when, each in (("Before", old), ("After", new)) for text in each.warnings]
    return FilmComparison(before, after, calibrated, changes, tuple(superimpositions), tuple(warnings))


def _repeated(before: CephResult, after: CephResult) -> set[str]:
    """The points that one model placed on both films."""
    old, new = ({each.id for each in film.landmarks if each.radius95} for film in (before, after))
    return old & new if before.model and before.model == after.model else set()


def _measured(result: CephResult, ids: Collection[str], repeated: Collection[str], norms: Sequence[Norm]) -> CephResult:
    """Analysed by these points, each with a radius, and with only the warnings that bear on a comparison."""
    image = result.image
    if not image.spacing_mm:
        image = image.calibrated([step * HEAD_EXTENT_MM / (extent(result) or 1) for step in image.pixel_shape])
    assumed = ASSUMED_RADIUS_MM / min(image.pixel_shape)
    landmarks = tuple(
        replace(each, radius95=(each.radius95 or assumed) * (RETAKE_SHARE if each.id in repeated else 1))
        for each in result.landmarks
        if each.id in ids
    )
    bare = replace(result, image=image, landmarks=landmarks, warnings=forced_warning(result.refusal))
    return add_analysis(bare, Sex.FEMALE, norms)  # No norm is used, so either sex will do.


def _groups(points: Points, norms: Sequence[Norm]) -> dict[str, str]:
    """Each measurement's group, by the points that it needs, and in the groups' order. Wits is about the jaws."""
    groups: dict[str, str] = {}
    for group, without in (("skeletal", _TEETH | _SKIN), ("dental", _SKIN), ("soft tissue", set())):
        found = [
            *measure({id_: np.asarray(point) for id_, point in points.items() if id_ not in without}, formulas(norms)),
            "Wits",
        ]
        groups |= {id_: group for id_ in found if id_ not in groups}
    return groups


def _change(old: Measurement, new: Measurement, group: str) -> Change:
    """The two films' errors are taken to be independent."""
    (old_low, old_high), (new_low, new_high) = (
        np.subtract(each.interval95 or (each.value, each.value), each.value) for each in (old, new)
    )
    shifts = (0, -math.hypot(new_low, old_high), math.hypot(new_high, old_low))
    change, low, high = (round(new.value - old.value + each, 4 if old.unit == Unit.RATIO else 2) + 0 for each in shifts)
    return Change(old.id, old.name, old.value, new.value, change, old.unit, (low, high), low <= 0 <= high, group)


def _line(points: Points, start: str, end: str) -> complex:
    """0 if a point is missing."""
    return points[end] - points[start] if {start, end} <= points.keys() else 0


def _points(result: CephResult) -> Points:
    """In mm, upright and facing right."""
    width, height = result.image.pixel_shape
    points = {each.id: complex(each.x * width, each.y * height) for each in result.landmarks}
    if faces_left(points):
        points = {id_: -point.conjugate() for id_, point in points.items()}
    turns = (np.radians(fall) - np.angle(line) for ends, fall in _LEVELS.items() if (line := _line(points, *ends)))
    turn = complex(np.exp(1j * next(turns, 0)))
    return {id_: point * turn for id_, point in points.items()}


def _growth(first: Points, second: Points) -> float | None:
    """The second S-N over the first."""
    old, new = (abs(_line(each, "S", "N")) for each in (first, second))
    return new / old if old and new else None


def _superimposed(name: str, plane: tuple[str, str], at: str, first: Points, second: Points) -> Superimposition:
    turn = _line(first, *plane) / _line(second, *plane)
    before = {id_: point - first[at] for id_, point in first.items()}
    return Superimposition(
        name, plane, at, before, {id_: (second[id_] - second[at]) * turn / abs(turn) for id_ in first}
    )


def _doubts(before: CephResult, after: CephResult) -> Iterator[str]:
    old, new = (each.patient or Patient() for each in (before, after))
    if Facts.of(old, before.sex).is_another(Facts.of(new, after.sex)):
        yield f"The films name different patients: {old.title} and {new.title}."
    if old.date and new.date and new.date < old.date:
        yield f"The film given as before is the later one: {old.date}, against {new.date}."
    if before.model and after.model and before.model != after.model:
        yield "The points come from two different models, which may itself look like change."


def _scale_doubts(before: CephResult, after: CephResult, growth: float | None) -> Iterator[str]:
    if unknown := [name for name, each in (("first", before), ("second", after)) if not each.image.spacing_mm]:
        which = "Neither film is" if len(unknown) == 2 else f"The {unknown[0]} film is not"
        yield (
            f"{which} calibrated, so only angles are compared. The tracings are drawn to one length of S-N, and not "
            "to true scale."
        )
        return
    if before.image.life_size != after.image.life_size:
        yield "Only one film's calibration is known to allow for the X-ray's enlargement, which may look like change."
    if growth and not _USUAL_GROWTH[0] < growth < _USUAL_GROWTH[1]:
        yield (
            f"S-N is {abs(growth - 1) * 100:.0f} % {'longer' if growth > 1 else 'shorter'} on the second film. Unless "
            "that is growth, check both calibrations before relying on any length."
        )
