"""Two films compared: a page of superimposed tracings, a page of changes, and the same as JSON."""

from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.patches import Rectangle

from monai_dental.analysis.comparison import ASSUMED_RADIUS_MM, Change, FilmComparison
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.report_settings import Paper
from monai_dental.anatomy.results import CephResult
from monai_dental.io.result_json import FORMAT_VERSION, result_content
from monai_dental.io.typed_json import write_json
from monai_dental.reports.page import (
    ALERT,
    BAND,
    BOTTOM,
    MARGIN,
    MUTED,
    TOP,
    WIDTH,
    Page,
    figures,
    write_pdf,
)
from monai_dental.reports.superimposition import AFTER, BEFORE, change_lettering, draw_superimpositions

_COLUMN = (WIDTH - 2 * MARGIN - 9) / 2
#: Each heading's place in a column of the table, and its alignment.
_HEADINGS = {"Before": (58, "right"), "After": (71, "right"), "Change": (89, "right"), "95 % interval": (103, "center")}
_BAR = 125
_KEY = (
    "A change in bold is beyond the measuring error. One in brackets is within it: its interval holds 0, so "
    "the films do not show that anything changed. Among many measurements, about one in twenty may be bold by chance. "
    f"A point that a person placed is taken to be within {ASSUMED_RADIUS_MM:g} mm of the true one. The intervals leave "
    "out errors of calibration, enlargement and head position."
)


def comparison_content(comparison: FilmComparison) -> dict[str, Any]:
    """What ``compare.json`` holds."""

    def film(result: CephResult) -> dict[str, Any]:
        content = result_content(result)
        return {key: content[key] for key in ("image", "model", "patient", "corrected")}

    def place(point: complex) -> list[float]:
        return [round(point.real, 2) + 0, round(point.imag, 2) + 0]

    superimpositions = [
        {"name": each.name, "plane": each.plane, "at": each.at}
        | {
            "points": [
                {"id": id_, "before": place(at), "after": place(each.after[id_])} for id_, at in each.before.items()
            ]
        }
        for each in comparison.superimpositions
    ]
    return {
        "format_version": FORMAT_VERSION,
        "before": film(comparison.before),
        "after": film(comparison.after),
        "calibrated": comparison.calibrated,
        "changes": list(map(asdict, comparison.changes)),
        "superimpositions": superimpositions,
        "warnings": list(comparison.warnings),
    }


def write_comparison(comparison: FilmComparison, path: Path) -> None:
    """As JSON, PDF or PNG, by the suffix."""
    if path.suffix == ".json":
        write_json(comparison_content(comparison), path)
    elif path.suffix == ".pdf":
        write_pdf([tracings_page(comparison), changes_page(comparison)], path)
    else:
        tracings_page(comparison).save(path)


def _page(title: str, comparison: FilmComparison) -> Page:
    """With a header that names both films, each in its tracing's colour."""
    films = comparison.before, comparison.after
    old, new = (each.patient or Patient() for each in films)
    known = None if old.is_another(new) else new.over(old)
    page = Page(title, "", [], known and replace(known, date=None), [each.model for each in films])
    for x, when, colour, result, patient in zip(
        (MARGIN, 112), ("Before", "After"), (BEFORE, AFTER), films, (old, new), strict=True
    ):
        age = replace(patient, birth_date=patient.birth_date or (known or patient).birth_date).age
        facts = (result.image.name and result.image.name[-22:], patient.date, age and "{} y {} m".format(*age))
        page.canvas.plot([x, x + 5], [18.3] * 2, color=colour, linewidth=1.3)
        page.text(x + 6.5, 18.5, when, 8, color=colour, weight="bold")
        page.text(x + 18, 18.5, ", ".join(filter(None, (*facts, "corrected" * result.corrected))), 8, color=colour)
    return page


def tracings_page(comparison: FilmComparison, paper: Paper = Paper.A4) -> Page:
    page = _page("Superimposition", comparison)
    beyond = sum(not each.within_error for each in comparison.changes)
    page.text(63, 12.4, f"{beyond or 'None'} of {len(comparison.changes)} changes beyond measuring error", 7.5)
    draw_superimpositions(page, comparison, paper)
    return page


def changes_page(comparison: FilmComparison) -> Page:
    page = _page("Changes", comparison)
    notes = [*((warning, ALERT) for warning in comparison.warnings), (_KEY, MUTED)]
    bottom = page.notes(MARGIN, WIDTH - 2 * MARGIN, BOTTOM, notes) - 2
    skeletal = [each for each in comparison.changes if each.group == "skeletal"]
    columns = [skeletal, [each for each in comparison.changes if each not in skeletal]]
    step = min(6.0, (bottom - TOP) / (max(map(len, columns)) + 2.5))
    for left, column in zip((MARGIN, WIDTH - MARGIN - _COLUMN), columns, strict=True):
        y = TOP - step / 2
        for group, changes in groupby(column, key=lambda each: each.group):
            y += step
            page.text(left, y, group.capitalize(), 8.5, weight="bold")
            for heading, (x, align) in (_HEADINGS | {"Error band": (_BAR, "center")}).items():
                page.text(left + x, y, heading, 7, color=MUTED, ha=align)
            for row, change in enumerate(changes):
                y += step
                if row % 2 == 0:
                    page.canvas.add_patch(Rectangle((left - 1, y - step / 2), _COLUMN + 2, step, color=BAND, lw=0))
                _draw_row(page, left, y, step, change)
            y += step / 2
    return page


def _draw_row(page: Page, left: float, y: float, step: float, change: Change) -> None:
    unit, (shown, emphasis) = change.unit, change_lettering(change)
    cells = (figures(unit, change.before), figures(unit, change.after), shown, figures(unit, *change.interval95))
    page.text(left, y, change.name, 7.5)
    for (heading, (x, align)), cell in zip(_HEADINGS.items(), cells, strict=True):
        style = {"Change": emphasis, "95 % interval": {"color": MUTED}}.get(heading, {})
        page.text(left + x, y, cell, 7.5, ha=align, **style)
    # The measuring error is the band, so a dot outside it is a change.
    low, high = change.interval95
    shift = max(-9, min(9, 6 * change.change / ((high - low) or 1)))
    page.canvas.add_patch(Rectangle((left + _BAR - 3, y - 0.25 * step), 6, 0.5 * step, color="#d3dae1", lw=0))
    page.canvas.plot(left + _BAR + shift, y, "o", color=MUTED if change.within_error else AFTER, markersize=2.8)
