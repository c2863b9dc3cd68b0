"""The records sheet: a visit's images in the usual layout, alone or beside those of an earlier visit."""

from collections.abc import Mapping, Sequence

from matplotlib.patches import Rectangle

from monai_dental.analysis.case import Progress, Record, Visit
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.slots import FACES, Slot
from monai_dental.reports.chart import draw_row
from monai_dental.reports.page import BAND, BOTTOM, MARGIN, MUTED, TOP, WIDTH, Page, age_words, wrapped

#: Left, top, width and height.
Box = tuple[float, float, float, float]
_GAP, _CAPTION = 2.0, 3.6
_BITES = (Slot.RIGHT, Slot.FRONTAL, Slot.LEFT)


def visit_words(visit: Visit) -> list[str]:
    patient = next((each.patient for each in visit.records), None)
    when = visit.date or (visit.folder and visit.folder[-24:])
    return list(filter(None, (f"Visit {visit.number}", when, age_words(patient))))


def _grid(
    rows: Sequence[tuple[float, Sequence[Slot | None]]], left: float, top: float, width: float
) -> dict[Slot, Box]:
    """From each row's height and its slots. One that stands twice is twice as wide."""
    boxes = {}
    for height, slots in rows:
        step = (width + _GAP) / len(slots)
        for slot in filter(None, slots):
            boxes[slot] = left + step * slots.index(slot), top, step * slots.count(slot) - _GAP, height - _GAP
        top += height
    return boxes


def _draw(page: Page, records: Mapping[Slot, Record], boxes: Mapping[Slot, Box]) -> None:
    for slot, (left, top, width, height) in boxes.items():
        if record := records.get(slot):
            page.picture(record.preview, left, top, width, height - _CAPTION)
        elif slot is Slot.FRONTAL_FILM:  # It is no standard record, and so is not lacking.
            continue
        else:
            page.canvas.add_patch(Rectangle((left, top), width, height - _CAPTION, color=BAND, lw=0))
        # Which face is which is only a guess, and a reader sees it anyway.
        caption = slot.title_words * (slot not in FACES) if record else f"No {slot.title_words.lower()}"
        page.text(left + width / 2, top + height - 1.5, caption, 6.5, color=MUTED, ha="center")


def draw_sheet(page: Page, visit: Visit) -> None:
    rows = ((71, FACES), (52, (Slot.UPPER, Slot.FRONTAL_FILM, Slot.LOWER)), (52, _BITES))
    films = ((102, (Slot.LATERAL_FILM,)), (50, (Slot.PANORAMIC_FILM,)))
    left = MARGIN + 192
    _draw(page, visit.slots, _grid(rows, MARGIN, TOP, 188) | _grid(films, left, TOP, WIDTH - MARGIN - left))
    notation = visit.photos[0].notation if visit.photos else Notation.FDI
    for index, row in enumerate(visit.chart.values()):
        draw_row(page, left, WIDTH - MARGIN, BOTTOM - 16.5 + 8.3 * index, row, notation)
    if visit.chart:
        key = f"{notation.label} numbers, the patient's right first. Filled: seen. Struck: missing."
        page.text((left + WIDTH - MARGIN) / 2, BOTTOM - 1.5, key, 6, color=MUTED, ha="center")


def draw_before_and_after(page: Page, visits: Sequence[Visit], changes: Sequence[Progress]) -> None:
    """Two visits, and the teeth that the later has gained and lost."""
    width = (WIDTH - 2 * MARGIN - 8) / 2
    films = (Slot.LATERAL_FILM, Slot.PANORAMIC_FILM, Slot.PANORAMIC_FILM)
    rows = ((48, FACES), (37, (Slot.UPPER, Slot.FRONTAL_FILM, Slot.LOWER)), (37, _BITES), (42, films))
    for left, visit in zip((MARGIN, WIDTH - MARGIN - width), visits, strict=True):
        page.text(left, TOP + 1, ", ".join(visit_words(visit)), 9, weight="bold")
        _draw(page, visit.slots, _grid(rows, left, TOP + 4.5, width))
    notation = visits[1].photos[0].notation if visits[1].photos else Notation.FDI
    said = [
        f"{words} since visit {each.before.number}: {notation.listed(teeth)}."
        for each in changes
        for words, teeth in (("Newly seen", each.newly_seen), ("No longer seen", each.no_longer_seen))
        if teeth
    ]
    for index, line in enumerate(wrapped(" ".join(said), WIDTH - 2 * MARGIN, 7, 2)):
        page.text(MARGIN, BOTTOM - 3.2 + 3.1 * index, line, 7)
