"""One patient's results by visit, and what changed between the visits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from monai_dental.analysis.chart import Chart, State, visit_chart
from monai_dental.analysis.comparison import FilmComparison, compare
from monai_dental.analysis.norms import Norm
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.anatomy.teeth import Jaw
from monai_dental.errors import InputError


@dataclass(frozen=True)
class Visit:
    """
    Attributes:
        number: from 1, by date, with the undated ones last.
        folder: for images without a date, the subfolder that they share.
    """

    number: int
    date: str | None
    folder: str | None
    films: Sequence[CephResult]
    photos: Sequence[TeethResult]
    chart: Chart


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


def build_case(
    results: Sequence[tuple[str, Result]],
    shown: Callable[[Result], Result] = lambda each: each,
    norms: Sequence[Norm] = (),
) -> Case:
    """
    Args:
        results: each with its subfolder.
        shown: applied to each once its visit is known. If it hides the image's name, the visit loses date and folder.
        norms: whose own measurements are compared too.
    """
    groups = defaultdict(list)
    for folder, result in results:
        date = result.patient and result.patient.date
        groups[date or "", "" if date else folder].append(shown(result))
    ordered = sorted(groups, key=lambda key: (not key[0], key))
    visits = [_visit(number, *key, groups[key]) for number, key in enumerate(ordered, 1)]
    warnings = [warning for visit in visits for warning in _doubts(visit)]
    dated = [visit for visit, (date, _) in zip(visits, ordered, strict=True) if date]
    if len(dated) < len(visits) and (len(visits) > 1 or len(visits[0].films) > 1):
        warnings.append("Images without a date are not compared, since their order is unknown. A manifest gives dates.")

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


def _visit(number: int, date: str, folder: str, results: Sequence[Result]) -> Visit:
    """What a person corrected comes first."""
    results = sorted(results, key=lambda each: not each.corrected)
    photos = [each for each in results if isinstance(each, TeethResult)]
    films, named = [each for each in results if isinstance(each, CephResult)], bool(results[0].image.name)
    return Visit(number, date * named or None, folder * named or None, films, photos, visit_chart(photos))


def _doubts(visit: Visit) -> Iterator[str]:
    if len(visit.films) > 1:
        yield f"Visit {visit.number} has {len(visit.films)} films. The overview and the changes use the first."
    if disputed := sorted(place.fdi for row in visit.chart.values() for place in row if place.disputed):
        notation = visit.photos[0].notation
        yield f"The photos of visit {visit.number} disagree on {notation.listed(disputed)} ({notation.label})."
