"""Setting a patient's measurements against the norms for their age and sex."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from monai_dental.analysis.figures import shown
from monai_dental.analysis.norms import ADULT, Norm
from monai_dental.analysis.summary import VOTERS
from monai_dental.anatomy.results import Analysis, Comparison, Measurement

NEEDS_SEX = "needs the sex"
#: Holdaway allows one more degree for each mm of the skeleton's convexity.
_RISES_WITH = {"H-angle": "A-NPog"}


@dataclass(frozen=True)
class Subject:
    """What chooses and adjusts a norm.

    Attributes:
        age: in whole years.
        life_size: whether the film's lengths are known to be.
        lengths: of the measurements in mm. Without a calibration, they are those of a head of the usual size.
    """

    sex: str | None
    age: int | None
    life_size: bool
    lengths: Mapping[str, float]


def _at_age(norms: Sequence[Norm], age: int | None) -> Norm | None:
    """Of one measurement's rows, that for an age, or one between the two nearest, or else that for any age."""
    aged = sorted(((norm.ages, norm) for norm in norms if norm.ages and age is not None), key=lambda each: each[0])
    started = [each for each in aged if each[0][0] <= (age or 0)]
    if age is not None and started:
        (_, last), younger = started[-1]
        if age <= last:
            return younger
        for (first, _), older in aged[len(started) :][:1]:
            if younger.normal and older.normal:
                ends = zip(younger.normal, older.normal, strict=True)
                low, high = (round(float(np.interp(age, (last, first), each)), 6) for each in ends)
                return replace(younger, normal=(low, high), ages=(age, age))
    return next((norm for norm in reversed(norms) if not norm.ages), None)


def _fitting(norms: Sequence[Norm], subject: Subject) -> Norm | None:
    """A user's norm beats a built-in one. Within one table, a norm for the patient's sex beats one for both."""
    tried = (
        _at_age([norm for norm in norms if (norm.own, norm.sex) == (own, sex)], subject.age)
        for own in (True, False)
        for sex in (subject.sex, None)
    )
    return next(filter(None, tried), None)


def _compared(measured: Measurement, norm: Norm, subject: Subject) -> Comparison:
    """By the figures as they are shown, so that a value that reads as a bound is normal."""
    if not norm.normal:
        return Comparison(measured.id)
    (low, high), note = norm.normal, None
    if norm.enlargement and subject.life_size:
        low, high = (round(bound / (1 + norm.enlargement / 100), 2) for bound in (low, high))
        note = "norm at life size"
    elif norm.enlargement:
        note = "enlargement unknown"
    if not norm.own and (rise := subject.lengths.get(_RISES_WITH.get(measured.id, ""))) is not None:
        low, high, note = round(low + rise, 1), round(high + rise, 1), "norm for this skeleton's convexity"
    value, least, most = (shown(each, measured.unit) for each in (measured.value, low, high))
    finding = (norm.below or "low") if value < least else (norm.above or "high") if value > most else "normal"
    return Comparison(measured.id, (low, high), finding, note)


def _without_norm(id_: str, norms: Sequence[Norm], subject: Subject) -> Comparison:
    if subject.age is None and any(norm.sex in (None, subject.sex) for norm in norms):
        return Comparison(id_, note="needs the age")
    return Comparison(
        id_, note=NEEDS_SEX if not subject.sex and any(norm.sex for norm in norms) else "none for this patient"
    )


def _population(norms: Sequence[Norm], used: Sequence[Norm], age: int | None) -> str:
    """Whom the norms that were used describe."""
    aged = [norm.ages for norm in used if norm.ages]
    named = [norm.population for norm in (*norms[:1], *used) if norm.population]
    if aged and age is not None:
        # The first row's words are for the norms as they were published, at one age.
        named = [norm.population for norm in used if norm.population and (norm.ages or norm.own)]
        named.append(
            "for adults" if all(first <= ADULT <= age and last > 99 for first, last in aged) else f"for age {age}"
        )
    elif any(norm.ages for norm in norms) and age is None:
        named.append("age unknown")
    return "; ".join(dict.fromkeys(named))


def _deferring(row: Comparison, value: float, leader: str, leading: Comparison) -> Comparison:
    """A row whose norm reads a value otherwise than the leading one does gives no diagnosis of its own."""
    if not (row.normal and leading.normal) or row.side(value) == leading.side(value):
        return row
    finding = ("below this norm", "normal", "above this norm")[row.side(value) + 1]
    return replace(row, finding=finding, note=f"the diagnosis follows {leader}")


def compare(measurements: Sequence[Measurement], norms: Sequence[Norm], subject: Subject) -> list[Analysis]:
    """Analysis by analysis. Of the built-in norms for one measurement, the summary's leads, or else the first."""
    measured, tables = {each.id: each for each in measurements}, defaultdict[str, dict[str, list[Norm]]](dict)
    for norm in (norm for norm in norms if norm.measurement in measured):
        tables[norm.analysis].setdefault(norm.measurement, []).append(norm)
    fitting = {(name, id_): _fitting(rows, subject) for name, table in tables.items() for id_, rows in table.items()}
    found = {
        (name, id_): _compared(measured[id_], norm, subject) if norm else _without_norm(id_, tables[name][id_], subject)
        for (name, id_), norm in fitting.items()
    }
    leaders = {id_: name for name, id_ in reversed(found)} | VOTERS
    analyses = []
    for name, table in tables.items():
        rows, used = [], []
        for id_ in table:
            row, norm = found[name, id_], fitting[name, id_]
            used += [norm] if norm else []
            rows.append(
                row
                if norm and norm.own
                else _deferring(row, measured[id_].value, leaders[id_], found[leaders[id_], id_])
            )
        every = [norm for norm in norms if norm.analysis == name and (norm.measurement in table or not norm.own)]
        analyses.append(Analysis(name, _population(every, used, subject.age), tuple(rows)))
    return analyses
