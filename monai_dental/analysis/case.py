"""One patient's results by visit, and what changed between the visits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from monai_dental.analysis.chart import Chart, State, visit_chart
from monai_dental.analysis.comparison import FilmComparison, compare
from monai_dental.analysis.norms import Norm
from monai_dental.analysis.problems import NOTES, Problem, problem_list
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.anatomy.slots import Slot
from monai_dental.anatomy.teeth import Jaw
from monai_dental.errors import InputError


@dataclass(frozen=True)
class Record:
    """An image of a visit.

    Attributes:
        name: its path in the patient's folder.
        result: unless it is only shown.
        preview: a small JPEG of it, as the records sheet has it.
    """

    name: str
    slot: Slot
    image: ImageInfo
    patient: Patient | None
    result: Result | None = None
    preview: bytes = field(default=b"", repr=False)

    @property
    def checked(self) -> bool:
        return bool(self.result and self.result.checked)


@dataclass(frozen=True)
class Visit:
    """
    Attributes:
        number: from 1, in order of time, and with those last whose order is unknown.
        folder: for images without a date, the subfolder that they share.
        records: by slot, and in each the best first.
    """

    number: int
    date: str | None
    folder: str | None
    records: Sequence[Record]
    chart: Chart
    problems: Sequence[Problem]
    notes: str | None

    @property
    def films(self) -> list[CephResult]:
        return [each.result for each in self.records if isinstance(each.result, CephResult)]

    @property
    def photos(self) -> list[TeethResult]:
        return [each.result for each in self.records if isinstance(each.result, TeethResult)]

    @property
    def slots(self) -> dict[Slot, Record]:
        return {each.slot: each for each in reversed(self.records)}


@dataclass(frozen=True)
class Progress:
    """From one visit to a later one. A tooth counts only if each shows its place, or its whole arch."""

    before: Visit
    after: Visit
    films: FilmComparison | None
    newly_seen: Sequence[int]
    no_longer_seen: Sequence[int]


@dataclass(frozen=True)
class Case:
    visits: Sequence[Visit]
    changes: Sequence[Progress]
    warnings: Sequence[str]


def build_visit(
    number: int, date: str | None, folder: str | None, records: Sequence[Record], edits: Mapping[str, str]
) -> Visit:
    """In a slot, what a person checked comes first, and then the photo that shows most. See ``problem_list``."""

    def rank(record: Record) -> tuple[int, bool, bool, float]:
        seen = sum(each.confidence for each in record.result.teeth) if isinstance(record.result, TeethResult) else 0
        return list(Slot).index(record.slot), not (record.result and record.result.corrected), not record.checked, -seen

    bare = Visit(number, date, folder, sorted(records, key=rank), {}, (), None)
    best = [each.result for each in bare.slots.values() if isinstance(each.result, TeethResult)]
    problems = problem_list(next(iter(bare.films), None), best, chart := visit_chart(bare.photos), edits)
    return Visit(number, date, folder, bare.records, chart, problems, edits.get(NOTES) or None)


def build_case(visits: Sequence[Visit], ordered: int, norms: Sequence[Norm] = ()) -> Case:
    """
    Args:
        ordered: how many of the visits, from the first on, are known to be in order.
        norms: whose own measurements are compared too.
    """
    warnings, dated = [warning for visit in visits for warning in _doubts(visit)], visits[:ordered]
    if ordered < len(visits) and (len(visits) > 1 or len(visits[0].films) > 1):
        warnings.append(
            "Images without a date are not compared, since their order is unknown. Give them dates, or name their "
            "folders before and after."
        )

    filmed = [visit.number for visit in dated if visit.films]
    film_pairs = {*pairwise(filmed), *([(filmed[0], filmed[-1])] if len(filmed) > 2 else [])}
    jaw_pairs = {jaw: set(pairwise(visit.number for visit in dated if jaw in visit.chart)) for jaw in Jaw}
    changes = []
    for pair in sorted(film_pairs.union(*jaw_pairs.values()), key=lambda pair: (pair[1], -pair[0])):
        before, after, films = visits[pair[0] - 1], visits[pair[1] - 1], None
        try:
            films = compare(before.films[0], after.films[0], norms) if pair in film_pairs else None
        except InputError as error:
            warnings.append(f"The films of visits {pair[0]} and {pair[1]} are not compared: {error.cause}.")
        jaws = [jaw for jaw in Jaw if pair in jaw_pairs[jaw]]
        old, new = _seen(before, after, jaws), _seen(after, before, jaws)
        changes.append(Progress(before, after, films, sorted(new - old), sorted(old - new)))
    return Case(visits, changes, warnings)


def _seen(visit: Visit, other: Visit, jaws: Sequence[Jaw]) -> set[int]:
    """A visit's teeth, where the other's photos could have shown them too."""
    return {
        own.fdi
        for jaw in jaws
        for own, others in zip(visit.chart[jaw], other.chart[jaw], strict=True)
        if own.state is State.SEEN
        and (others.state is not State.NOT_SEEN or any(each.jaw == jaw for each in other.photos))
    }


def _doubts(visit: Visit) -> Iterator[str]:
    for slot in Slot:
        if (count := sum(each.slot is slot for each in visit.records)) > 1:
            yield f"Visit {visit.number} has {count} images in the slot {slot.title_words}. The report uses the first."
    if disputed := sorted(place.fdi for row in visit.chart.values() for place in row if place.disputed):
        notation = visit.photos[0].notation
        yield f"The photos of visit {visit.number} disagree on {notation.listed(disputed)} ({notation.label})."
