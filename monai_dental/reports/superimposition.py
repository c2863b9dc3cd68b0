"""Two tracings on each other: as a whole, by the maxilla and by the mandible."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from monai_dental.analysis.comparison import Change, FilmComparison, Superimposition
from monai_dental.analysis.tracing import outlines
from monai_dental.anatomy.report_settings import Paper
from monai_dental.reports.page import (
    ALERT,
    BOTTOM,
    INK,
    MARGIN,
    MUTED,
    RULE,
    TOP,
    UNITS,
    WIDTH,
    Page,
    figures,
    lettering,
    shrinkage,
)

#: Orthodontists draw the first tracing in black, and the last in red.
BEFORE, AFTER = "#111111", "#d81e1e"
_MIDDLE, _MOVES, _PAD, _HEADING = 143.0, 248.0, 3.0, 5.0
#: The ramus rises beside the maxilla's panel, by this much.
_RAMUS = 30.0
_MAIN_CHANGES = ("SNA", "SNB", "ANB", "Wits", "FMA", "U1-SN", "IMPA", "overjet", "overbite")
_METHOD = (
    "A change in brackets is within the measuring error.",
    "Moves are in mm, along the first film's Frankfort plane and across it, and include the points' errors.",
    "Outlines are schematic: an average head's, fitted to the points.",
    "These are superimpositions by landmarks, and not Bj\N{LATIN SMALL LETTER O WITH DIAERESIS}rk's structural ones.",
)


@dataclass(frozen=True)
class _View:
    """What a panel shows: its points and outlines, or all of them if none is named, and whose moves are listed."""

    title: str
    moves: str
    points: str = ""
    outlines: Collection[str] = ()


_VIEWS = {
    "overall": _View("Overall: on S-N at sella", "A B Pog Me Ls Li"),
    "maxilla": _View(
        "Maxilla: on the palatal plane at ANS",
        "UIT UIA U6 UMT",
        "PNS ANS A UIT UIA U6 UMT",
        ("nasal floor", "maxilla", "palate", "upper incisor", "upper molar"),
    ),
    "mandible": _View(
        "Mandible: on the mandibular plane at menton",
        "LIT LIA L6 LMT Co",
        "Co Ar Go Me Gn Pog B LIT LIA L6 LMT",
        ("mandible", "symphysis", "condyle", "lower incisor", "lower molar"),
    ),
}
#: Where a label goes, in degrees clockwise from the face's direction, if not ahead of its point.
_LABEL_ANGLES = {
    **{"S": 270, "N": 225, "PNS": 240, "Go": 160, "Me": 165, "Ar": 180, "Co": 220, "UIA": 250, "LIA": 180},
    **{"U6": 10, "L6": 0, "ANS": 320, "Po": 200, "Or": 90},
}


def draw_superimpositions(page: Page, comparison: FilmComparison, paper: Paper) -> None:
    """At life size on the printed sheet or, if a tracing would not fit, all at one smaller scale."""
    found = {each.name: each for each in comparison.superimpositions}
    warnings = [(warning, ALERT) for warning in comparison.warnings[:2]]
    if len(comparison.warnings) > len(warnings):
        warnings.append(("More warnings stand under the table of changes.", ALERT))
    page.notes(MARGIN, 62, BOTTOM - 7, warnings, 4)  # Over the neck, where nothing is traced.
    sizes = {name: np.ptp(_shown(each), axis=0) + 2 * _PAD for name, each in found.items()}
    heights = [
        max(sizes[name][1] - less, 1) if name in sizes else 1 for name, less in (("maxilla", 0), ("mandible", _RAMUS))
    ]
    split = TOP + _HEADING + (BOTTOM - TOP - _HEADING) * heights[0] / sum(heights)
    boxes = {
        "overall": (MARGIN, TOP + _HEADING, _MIDDLE - MARGIN - 4, BOTTOM - TOP - _HEADING),
        "maxilla": (_MIDDLE + 20, TOP + _HEADING, _MOVES - _MIDDLE - 23, split - TOP - _HEADING),
        "mandible": (_MIDDLE, split - _RAMUS, _MOVES - _MIDDLE - 3, BOTTOM - split + _RAMUS),
    }
    fit = min([1, *(shrinkage(paper) * (boxes[name][2:] / size).min() for name, size in sizes.items())])
    printed = math.floor(20 * fit) / 20 or fit
    scale = printed / shrinkage(paper)
    page.canvas.plot([_MIDDLE - 2] * 2, [TOP, BOTTOM], color=RULE, linewidth=0.6)
    y = _list_changes(page, TOP + 2, comparison)
    for name, each in found.items():
        x, top = (MARGIN if name == "overall" else _MIDDLE + 22), split + 3 if name == "mandible" else TOP + 2
        page.text(x, top, _VIEWS[name].title, 8.5, weight="bold")
        _draw_panel(page, boxes[name], each, scale)
        y = _list_moves(page, y, each) if comparison.calibrated else y
    page.notes(
        _MOVES,
        WIDTH - MARGIN - _MOVES,
        BOTTOM,
        [(text, MUTED) for text in (_METHOD[0], *_METHOD[1 if comparison.calibrated else 2 :])],
        5,
    )
    words = "Not to true scale"
    if comparison.calibrated:
        words = (
            f"20 mm. {'True scale' if printed == 1 else f'{100 * printed:.3g} % of true scale'} when printed at 100 %"
        )
        page.canvas.plot([MARGIN, MARGIN + 20 * scale], [BOTTOM - 5] * 2, color=BEFORE, lw=1.5, solid_capstyle="butt")
    page.text(MARGIN, BOTTOM - 2, words, 7, color=MUTED)


def _ids(each: Superimposition) -> list[str]:
    """Without the outermost, for which a large head would have to be drawn smaller."""
    return [
        id_
        for id_ in _VIEWS[each.name].points.split() or each.before
        if id_ in each.before and id_ not in ("Bo", "Ba", "G", "C")
    ]


def _shown(each: Superimposition) -> np.ndarray:
    """(N, 2): both films' points that the panel must hold."""
    points = np.array([film[id_] for film in (each.before, each.after) for id_ in _ids(each)])
    return np.column_stack([points.real, points.imag])


def _draw_panel(page: Page, box: tuple[float, float, float, float], each: Superimposition, scale: float) -> None:
    axes, view, shown = page.panel(*box), _VIEWS[each.name], _shown(each)
    start, end = (each.before[id_] for id_ in each.plane)
    plane = start + np.array([-0.15, 1.15]) * (end - start)
    axes.plot(plane.real, plane.imag, color="#3d8fd1", linewidth=0.6, dashes=(6, 3))
    # The first is wider, so that it still shows where nothing has changed.
    for points, colour, width in ((each.before, BEFORE, 1.2), (each.after, AFTER, 0.7)):
        for name, line in outlines(points).items():
            if name in view.outlines or not view.outlines:
                axes.plot(line.real, line.imag, color=colour, linewidth=width, solid_capstyle="round")
        dots = np.array([points[id_] for id_ in _ids(each)])
        axes.plot(dots.real, dots.imag, "o", color=colour, markersize=1.2 + 1.6 * width, markeredgewidth=0)
    axes.plot(0, 0, "o", color="#3d8fd1", markersize=7, fillstyle="none", markeredgewidth=0.8)
    for id_ in sorted({*each.plane, *view.moves.split(), "Po", "Or"}.intersection(_ids(each))):
        way = np.exp(1j * np.radians(_LABEL_ANGLES.get(id_, 0)))
        at = max(each.before[id_], each.after[id_], key=lambda point: (point / way).real)
        axes.annotate(
            xy=(at.real, at.imag),
            xytext=(5 * way.real, -8 * way.imag),
            textcoords="offset points",
            ha={-1: "right", 0: "center", 1: "left"}[round(way.real)],
            va="center",
            size=6.5,
            color=MUTED,
            path_effects=[withStroke(linewidth=1.6, foreground="white")],
            **lettering(id_),
        )
    (x, y), (across, down) = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.array(box[2:]) / 2 / scale
    axes.set(xlim=(x - across, x + across), ylim=(y + down, y - down))


def change_lettering(change: Change) -> tuple[str, dict[str, Any]]:
    """Its text and style: in bold if it is beyond the measuring error, and else in brackets."""
    text = figures(change.unit, change.change, signed=True) + UNITS[change.unit]
    return (f"({text})", {"color": MUTED}) if change.within_error else (text, {"color": INK, "weight": "bold"})


def _list_changes(page: Page, y: float, comparison: FilmComparison) -> float:
    """Returns where the list ends."""
    page.text(_MOVES, y, "Main changes", 7, weight="bold")
    page.rule(_MOVES, WIDTH - MARGIN, y + 2)
    changes = {each.id: each for each in comparison.changes}
    for change in filter(None, map(changes.get, _MAIN_CHANGES)):
        y, (text, style) = y + 4.1, change_lettering(change)
        page.text(_MOVES, y, change.id[0].upper() + change.id[1:], 7.5)
        page.text(WIDTH - MARGIN, y, text, 7.5, ha="right", **style)
    return y + 7


def _list_moves(page: Page, y: float, each: Superimposition) -> float:
    """Returns where the list ends."""
    if not (ids := [id_ for id_ in _VIEWS[each.name].moves.split() if id_ in each.before]):
        return y
    columns = (WIDTH - MARGIN - 10, WIDTH - MARGIN)
    page.text(_MOVES, y, each.name.capitalize(), 7, weight="bold")
    for x, heading in zip(columns, ("Forward", "Down"), strict=True):
        page.text(x, y, heading, 7, color=MUTED, ha="right")
    page.rule(_MOVES, columns[1], y + 2)
    for id_ in ids:
        y, move = y + 4.1, each.after[id_] - each.before[id_]
        page.text(_MOVES, y, id_, 7.5)
        for x, part in zip(columns, (move.real, move.imag), strict=True):
            page.text(x, y, figures("mm", part, signed=True), 7.5, ha="right")
    return y + 7
