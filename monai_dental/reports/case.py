"""A patient's case: an overview of the visits, each image's report, and each comparison."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from textwrap import shorten, wrap
from typing import Any

from monai_dental.analysis.case import Case, Progress, Visit
from monai_dental.analysis.chart import chart_content
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import CephResult, Result
from monai_dental.anatomy.teeth import Jaw
from monai_dental.io.result_json import FORMAT_VERSION, result_content
from monai_dental.reports.chart import draw_row
from monai_dental.reports.comparison import comparison_content, comparison_pages
from monai_dental.reports.page import ALERT, BOTTOM, MARGIN, MUTED, TOP, UNITS, WIDTH, Page, figures
from monai_dental.reports.superimposition import change_lettering

_VISITS_A_PAGE, _ROW = 3, 50.0
_FILM, _CHART = 44.0, 197.0
_MAIN = ("SNA", "SNB", "ANB", "Wits", "SN-GoGn", "FMA", "U1-SN", "IMPA", "overjet", "overbite")
_KEY = (
    "A filled tooth is seen in a photo. A struck one is missing from its row: lost, absent or unerupted. "
    "No photo shows the place of an empty one. A heavy rim marks where the photos disagree."
)


def case_content(case: Case) -> dict[str, Any]:
    """What ``case.json`` holds."""
    visits = [
        {
            "number": visit.number,
            "date": visit.date,
            "folder": visit.folder,
            "films": list(map(result_content, visit.films)),
            "photos": list(map(result_content, visit.photos)),
            "chart": chart_content(visit.chart),
        }
        for visit in case.visits
    ]
    changes = [
        {
            "before": each.before.number,
            "after": each.after.number,
            "films": each.films and comparison_content(each.films),
            "newly_seen": each.newly_seen,
            "no_longer_seen": each.no_longer_seen,
        }
        for each in case.changes
    ]
    return {"format_version": FORMAT_VERSION, "visits": visits, "changes": changes, "warnings": case.warnings}


def case_pages(case: Case, report: Callable[[Result], Page]) -> Iterator[Page]:
    """One at a time, since each holds its picture. ``report`` draws an image's own page."""
    for start in range(0, len(case.visits), _VISITS_A_PAGE):
        yield _overview(case, case.visits[start : start + _VISITS_A_PAGE])
    for visit in case.visits:
        yield from map(report, _results(visit))
    for change in case.changes:
        yield from comparison_pages(change.films) if change.films else ()


def _results(visit: Visit) -> list[Result]:
    return [*visit.films, *visit.photos]


def _overview(case: Case, visits: Sequence[Visit]) -> Page:
    results = [each for visit in case.visits for each in _results(visit)]
    patient = results[0].patient and replace(results[0].patient, date=None)
    counts = {"visit": len(case.visits), "image": len(results)}
    facts = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items()]
    page = Page("Case overview", "", facts, patient, [each.model for each in results])
    for index, visit in enumerate(visits):
        top, changes = TOP + 3 + _ROW * index, [each for each in case.changes if each.after is visit]
        _draw_visit(page, top, visit)
        if visit.films:
            _draw_film(page, top, visit.films[0], next((each for each in changes if each.films), None))
        else:
            page.text(_FILM, top, "No film", 8, color=MUTED)
        _draw_chart(page, top, visit, changes)
        page.rule(MARGIN, WIDTH - MARGIN, top + _ROW - 4.5)
    notes = [(warning, ALERT) for warning in case.warnings[:4]]
    notes += [("More warnings stand in the case's JSON.", ALERT)] * (len(case.warnings) > 4)
    page.notes(MARGIN, WIDTH - 2 * MARGIN, BOTTOM, [*notes, (_KEY, MUTED)], 1)
    return page


def _draw_visit(page: Page, top: float, visit: Visit) -> None:
    results = _results(visit)
    patient = results[0].patient or Patient()
    page.text(MARGIN, top, f"Visit {visit.number}", 10, weight="bold")
    lines = [
        visit.date or (visit.folder and visit.folder[-18:]),
        patient.age and "{} y {} m".format(*patient.age),
        f"{sum(each.corrected for each in results)} of {len(results)} corrected",
    ]
    for index, line in enumerate(filter(None, lines)):
        page.text(MARGIN, top + 5.5 + 4.2 * index, line, 8)


def _draw_film(page: Page, top: float, film: CephResult, progress: Progress | None) -> None:
    for index, line in enumerate(film.summary):
        page.text(_FILM, top + 4.2 * index, line.topic, 7.5, weight="bold")
        page.text(_FILM + 26, top + 4.2 * index, shorten(line.verdict[0].upper() + line.verdict[1:], 92), 7.5)
    measured = {each.id: each for each in film.measurements}
    changes = {each.id: each for each in progress.films.changes} if progress and progress.films else {}
    for index, each in enumerate(filter(None, map(measured.get, _MAIN))):
        x = _FILM + 23 + 13.6 * index
        page.text(x, top + 24, each.id[0].upper() + each.id[1:], 7, color=MUTED, ha="center")
        page.text(x, top + 28.3, figures(each.unit, each.value) + UNITS[each.unit], 7.5, ha="center")
        if each.id in changes:
            text, style = change_lettering(changes[each.id])
            page.text(x, top + 32.6, text, 7, ha="center", **style)
    if progress:
        page.text(_FILM, top + 32.6, f"Since visit {progress.before.number}", 7, color=MUTED)
        page.text(_FILM, top + 37, "A change in brackets is within the measuring error.", 7, color=MUTED)
    if film.warnings:
        page.text(_FILM, top + 41, "See the warnings on this film's page.", 7, color=ALERT)


def _draw_chart(page: Page, top: float, visit: Visit, changes: list[Progress]) -> None:
    right, notation = WIDTH - MARGIN, visit.photos[0].notation if visit.photos else Notation.FDI
    for x, text, align in ((_CHART, "Patient's right", "left"), (right, "Patient's left", "right")):
        page.text(x, top, text, 7, color=MUTED, ha=align)
    for row, jaw in enumerate(Jaw):
        if jaw in visit.chart:
            draw_row(page, _CHART, right, top + 7 + 9 * row, visit.chart[jaw], notation)
        else:
            page.text((_CHART + right) / 2, top + 7 + 9 * row, f"No {jaw} photo", 7.5, color=MUTED, ha="center")
    if visit.chart:
        page.text((_CHART + right) / 2, top, f"{notation.label} numbers", 7, color=MUTED, ha="center")
    lines = [f"{line.topic}: {line.verdict}" for each in visit.photos for line in each.summary] + [
        line
        for each in changes
        for words, teeth in (("Newly seen", each.newly_seen), ("No longer seen", each.no_longer_seen))
        if teeth
        for line in wrap(f"{words} since visit {each.before.number}: {notation.listed(teeth)}", 68)
    ]
    for index, line in enumerate(lines[:6]):
        page.text(_CHART, top + 23.5 + 3.8 * index, line, 7)
