"""One dental chart from all the photos of a visit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from monai_dental.analysis.dentition import dental_chart
from monai_dental.anatomy.results import Status, TeethResult
from monai_dental.anatomy.teeth import PER_SIDE, Jaw, Jaws


class State(StrEnum):
    SEEN = "seen"
    #: No photo shows its place.
    NOT_SEEN = "not seen"
    #: A photo shows a gap in the row there, and none shows the tooth.
    MISSING = "missing"


@dataclass(frozen=True)
class Place:
    """``disputed`` means that the photos disagree: on whether there is a tooth, or on whether it is deciduous."""

    fdi: int
    state: State
    disputed: bool = False


#: For each jaw that a photo shows, its 16 places from the patient's right.
Chart = Mapping[Jaw, Sequence[Place]]


def _row(photo: TeethResult, jaw: Jaw) -> list[Place]:
    """In a bite, a stretch of teeth may be hidden, so only a gap between two seen neighbours counts."""
    row = dental_chart(photo)[jaw]
    seen, reach = [tooth is not None for _, tooth in row], 1 if photo.jaw is Jaws.BOTH else len(row)
    gaps = [any(seen[max(0, at - reach) : at]) and any(seen[at + 1 : at + 1 + reach]) for at in range(len(row))]
    return [
        Place(fdi, State.SEEN if tooth else State.MISSING if gap else State.NOT_SEEN)
        for (fdi, tooth), gap in zip(row, gaps, strict=True)
    ]


def _is_a_persons(photo: TeethResult, place: Place) -> bool:
    """A tooth that a person confirmed or changed, or a gap in a photo that they corrected."""
    tooth = next((each for each in photo.teeth if each.fdi == place.fdi), None)
    return tooth.status is not Status.MODEL if tooth else photo.corrected


def _agreed(said: Sequence[tuple[TeethResult, Place]]) -> Place:
    """What a person said of the place decides. Else a seen tooth outranks a gap, and an occlusal view a bite."""
    shown = [(photo, place) for photo, place in said if place.state is not State.NOT_SEEN]
    if not shown:
        return said[0][1]
    _, best = min(
        shown, key=lambda each: (not _is_a_persons(*each), each[1].state is State.MISSING, each[0].jaw is Jaws.BOTH)
    )
    disputed = len({place.fdi if place.state is State.SEEN else None for _, place in shown}) > 1
    return Place(best.fdi, best.state, disputed)


def visit_chart(photos: Sequence[TeethResult]) -> Chart:
    """A corrected photo replaces the others of its view."""
    corrected, chart = {each.view for each in photos if each.corrected}, {}
    photos = [each for each in photos if each.corrected or each.view not in corrected]
    for jaw in Jaw:
        if rows := [(each, _row(each, jaw)) for each in photos if each.jaw in (jaw, Jaws.BOTH)]:
            chart[jaw] = [_agreed([(photo, row[at]) for photo, row in rows]) for at in range(2 * PER_SIDE)]
    return chart


def chart_content(chart: Chart) -> list[dict[str, Any]]:
    return [{"jaw": jaw, **asdict(place)} for jaw, row in chart.items() for place in row]
