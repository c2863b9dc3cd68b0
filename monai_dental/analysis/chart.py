"""One dental chart from all the photos of a visit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from monai_dental.analysis.dentition import DOUBTFUL_BELOW, dental_chart
from monai_dental.anatomy.results import Status, TeethResult, Tooth
from monai_dental.anatomy.teeth import PER_SIDE, PREDECESSORS, Dentition, Jaw, Jaws, other_side

#: Of twins whose areas differ by this factor, one may be two teeth, or the other partly hidden, as by a lip.
_UNLIKE = 1.45


class State(StrEnum):
    SEEN = "seen"
    #: No photo shows its place.
    NOT_SEEN = "not seen"
    #: A photo clearly shows a gap in the row there, and none shows the tooth.
    MISSING = "missing"


@dataclass(frozen=True)
class Place:
    """``disputed`` means that the photos disagree: on whether there is a tooth, or on whether it is deciduous.

    Attributes:
        retained: the deciduous tooth that still stands beside this one.
    """

    fdi: int
    state: State
    disputed: bool = False
    retained: int | None = None


#: For each jaw that a photo shows, its 16 places from the patient's right.
Chart = Mapping[Jaw, Sequence[Place]]


def _is_clear(photo: TeethResult, tooth: Tooth) -> bool:
    """Whether a tooth beside a gap is surely one whole tooth, with the right number."""
    twin = next((each for each in photo.teeth if each.fdi == other_side(tooth.fdi)), tooth)
    return tooth.status is not Status.MODEL or (
        tooth.confidence >= DOUBTFUL_BELOW and twin.area_px / _UNLIKE < tooth.area_px < twin.area_px * _UNLIKE
    )


def _is_gap(photo: TeethResult, row: Sequence[Tooth | None], at: int) -> bool:
    """A bite hides teeth behind others, and a child's gap awaits its tooth. There, only a person's word counts."""
    bite = photo.jaw is Jaws.BOTH
    if not photo.checked and (bite or photo.dentition in (Dentition.MIXED, Dentition.DECIDUOUS)):
        return False
    beside = [next(filter(None, each[: 1 if bite else None]), None) for each in (row[:at][::-1], row[at + 1 :])]
    return all(each and (photo.checked or _is_clear(photo, each)) for each in beside)


def _row(photo: TeethResult, jaw: Jaw) -> list[Place]:
    row, seen = dental_chart(photo)[jaw], {each.fdi for each in photo.teeth}
    teeth = [tooth for _, tooth in row]
    return [
        Place(fdi, State.SEEN, retained=PREDECESSORS[fdi] if PREDECESSORS.get(fdi) in seen else None)
        if tooth
        else Place(fdi, State.MISSING if _is_gap(photo, teeth, at) else State.NOT_SEEN)
        for at, (fdi, tooth) in enumerate(row)
    ]


def _is_a_persons(photo: TeethResult, place: Place) -> bool:
    """A tooth that a person confirmed or changed, or a gap in a photo that they checked."""
    tooth = next((each for each in photo.teeth if each.fdi == place.fdi), None)
    return tooth.status is not Status.MODEL if tooth else photo.checked


def _agreed(said: Sequence[tuple[TeethResult, Place]]) -> Place:
    """What a person said of the place decides. Else a seen tooth outranks a gap.

    Then a photo whose dentition is clear outranks one whose is not, and an occlusal view a bite.
    """
    shown = [(photo, place) for photo, place in said if place.state is not State.NOT_SEEN]
    if not shown:
        return said[0][1]
    _, best = min(
        shown,
        key=lambda each: (
            not _is_a_persons(*each),
            not each[0].checked,
            each[1].state is State.MISSING,
            each[0].dentition is None,
            each[0].jaw is Jaws.BOTH,
        ),
    )
    if pair := next((place for _, place in shown if place.retained and best.fdi in (place.fdi, place.retained)), None):
        return pair  # From another side, one of the two can hide the other.
    return Place(
        best.fdi, best.state, len({place.fdi if place.state is State.SEEN else None for _, place in shown}) > 1
    )


def visit_chart(photos: Sequence[TeethResult]) -> Chart:
    """A photo that a person checked replaces the others of its view."""
    checked, chart = {each.view for each in photos if each.checked}, {}
    photos = [each for each in photos if each.checked or each.view not in checked]
    for jaw in Jaw:
        if rows := [(each, _row(each, jaw)) for each in photos if each.jaw in (jaw, Jaws.BOTH)]:
            chart[jaw] = [_agreed([(photo, row[at]) for photo, row in rows]) for at in range(2 * PER_SIDE)]
    return chart


def chart_content(chart: Chart) -> list[dict[str, Any]]:
    return [{"jaw": jaw, **asdict(place)} for jaw, row in chart.items() for place in row]
