"""The problem list's pages, and the table of all visits."""

from collections.abc import Callable, Iterator, Sequence

from matplotlib.patches import Rectangle

from monai_dental.analysis.case import Case, Visit
from monai_dental.analysis.problems import Problem
from monai_dental.reports.page import (
    ALERT,
    BAND,
    BOTTOM,
    GOOD,
    INK,
    MARGIN,
    MUTED,
    TOP,
    UNITS,
    WIDTH,
    Page,
    figures,
    wrapped,
)
from monai_dental.reports.sheet import visit_words
from monai_dental.reports.superimposition import change_lettering

_FINDING, _EVIDENCE, _CHECKED = 58.0, 152.0, WIDTH - MARGIN - 22
_LINE = 3.4
_KEY = (
    "A finding in bold is other than normal. A line is checked once a person has saved the images that it rests on, "
    "and else it is the model's alone. This list gives no advice on treatment."
)
_MAIN = (
    *("SNA", "SNB", "ANB", "Wits", "SN-GoGn", "FMA", "ANS-Me", "Co-Gn", "U1-SN", "IMPA", "interincisal", "overjet"),
    *("overbite", "Ls-Eline", "Li-Eline", "nasolabial"),
)
_OF_PHOTOS = ("Canine relation", "Molar relation", "Crowding", "Dentition")
VISITS_A_TABLE = 5
#: Each column's place, lines, size and style.
_Cells = list[tuple[float, list[str], float, dict]]


def _sentence(text: str) -> str:
    return (text[:1].upper() + text[1:]).replace(" -", " \N{MINUS SIGN}")


def _cells(line: Problem) -> _Cells:
    bold = line.stands_out and not line.edited
    finding = wrapped(line.edited or _sentence(line.finding), _EVIDENCE - _FINDING - 3, 8, bold=bold)
    state = "Edited" if line.edited else "Checked" if line.checked else "Not checked"
    return [
        (MARGIN, wrapped(line.topic, _FINDING - MARGIN - 1, 8), 8, {}),
        (_FINDING, finding, 8, {"weight": "bold" if bold else "normal"}),
        (_EVIDENCE, wrapped(_sentence(line.evidence), _CHECKED - _EVIDENCE - 3, 6.5), 6.5, {"color": MUTED}),
        (_CHECKED, [state], 7.5, {"color": ALERT if state == "Not checked" else GOOD}),
    ]


def problem_pages(visit: Visit, warnings: Sequence[str], new_page: Callable[[], Page]) -> Iterator[Page]:
    """One, unless the notes need more. A struck line is left out."""
    width, rows = WIDTH - 2 * MARGIN, [_cells(each) for each in visit.problems if not each.struck]
    paragraphs = [(text, 8, INK) for text in (f"Notes: {visit.notes}".splitlines() if visit.notes else ())]
    paragraphs += [(text, 7, ALERT) for text in warnings]
    struck = [each.topic for each in visit.problems if each.struck]
    paragraphs.append((_KEY + f" Struck by a person: {'; '.join(struck)}." * bool(struck), 7, MUTED))
    texts: list[_Cells] = [
        [(MARGIN, [line], size, {"color": colour})]
        for text, size, colour in paragraphs
        for line in wrapped(text, width, size) or [""]
    ]
    heights = [_LINE * max(len(lines) for _, lines, _, _ in row) for row in (*rows, *texts)]
    padding = min(max((BOTTOM - TOP - 7 - sum(heights)) / max(len(rows), 1), 0.8), 3.5)

    page, y = new_page(), TOP + 4
    for x, heading in ((_FINDING, "Finding"), (_EVIDENCE, "Evidence"), (_CHECKED, "By a person")):
        page.text(x, TOP + 1, heading, 7, color=MUTED)
    for index, (row, height) in enumerate(zip((*rows, *texts), heights, strict=True)):
        room = padding if index < len(rows) else 0
        y += 2 * (index == len(rows))
        if y + height + room > BOTTOM + 1:
            yield page
            page, y = new_page(), TOP
        if index < len(rows) and index % 2 == 0:
            page.canvas.add_patch(Rectangle((MARGIN - 1, y), width + 2, height + room, color=BAND, lw=0))
        for x, lines, size, style in row:
            for number, line in enumerate(lines):
                page.text(x, y + room / 2 + _LINE * (number + 0.5), line, size, **style)
        y += height + room
    yield page


def draw_visits(page: Page, case: Case, visits: Sequence[Visit]) -> None:
    """The main measurements and the photos' findings, with a column for each visit."""
    measured = [{each.id: each for each in visit.films[0].measurements} if visit.films else {} for visit in visits]
    said = [{each.topic: each.edited or each.finding for each in visit.problems if not each.struck} for visit in visits]
    ids = [id_ for id_ in _MAIN if any(id_ in each for each in measured)]
    topics = list(dict.fromkeys(topic for each in said for topic in each if topic.startswith(_OF_PHOTOS)))
    step, column = (
        min(7, (BOTTOM - TOP - 14) / max(len(ids) + len(topics), 1)),
        min(60, (WIDTH - MARGIN - 72) / len(visits)),
    )
    names = [next(each[id_].name for each in measured if id_ in each) for id_ in ids]
    for row, name in enumerate([*names, *topics]):
        if row % 2 == 0:
            page.canvas.add_patch(
                Rectangle((MARGIN - 1, TOP + 9 + step * row), 63 + column * len(visits), step, color=BAND, lw=0)
            )
        page.text(MARGIN, TOP + 9 + step * (row + 0.5), name, 8)
    for index, visit in enumerate(visits):
        x, (title, *when) = 72 + column * index, visit_words(visit)
        progress = next((each for each in case.changes if each.after is visit and each.films), None)
        changes = {each.id: each for each in progress.films.changes} if progress and progress.films else {}
        page.text(x, TOP + 2, title + (f", since {progress.before.number}" if progress else ""), 8.5, weight="bold")
        page.text(x, TOP + 6, ", ".join(when), 7, color=MUTED)
        for row, key in enumerate([*ids, *topics]):
            y = TOP + 9 + step * (row + 0.5)
            if each := measured[index].get(key):
                page.text(x + 15, y, figures(each.unit, each.value) + UNITS[each.unit], 8, ha="right")
            if key in changes:
                text, style = change_lettering(changes[key])
                page.text(x + 36, y, text, 7.5, ha="right", **style)
            for line in wrapped(_sentence(said[index].get(key, "")), column, 7.5, 1):
                page.text(x, y, line, 7.5)
    key = "A change in bold is beyond the measuring error, and one in brackets is within it."
    page.text(MARGIN, BOTTOM - 1.5, key, 7, color=MUTED)
