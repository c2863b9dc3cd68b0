"""The one-page cephalometric report."""

from functools import partial
from textwrap import wrap

import numpy as np
from matplotlib.patches import Rectangle

from monai_dental.analysis.isbi_classes import BENCHMARK
from monai_dental.anatomy.results import CephResult, Comparison, Measurement, Status
from monai_dental.reports.page import ALERT, BAND, BOTTOM, INK, MARGIN, MUTED, TOP, UNITS, WIDTH, Page, figures
from monai_dental.reports.tracing import draw_tracing

_LEFT, _SUMMARY = 139.0, 70.0
_VALUE, _INTERVAL, _NORMAL, _BAR, _FINDING = 192.0, 204.0, 224.0, 245.0, 258.0


def ceph_page(result: CephResult, name: str, pixels: np.ndarray | None) -> Page:
    """Warnings, the summary and the tracing on the left, and measurements against norms on the right."""
    facts = ["Not calibrated"]
    if spacing := result.image.spacing_mm:
        source = str(result.image.spacing_source).replace("EstimatedRadiographicMagnificationFactor", "magnification")
        facts = [f"{' x '.join(dict.fromkeys(f'{step:.4g}' for step in spacing))} mm per pixel ({source})"]
    facts.append(f"Sex: {result.sex or 'not given'}")
    if (result.patient and not result.patient.age) or any("age unknown" in each.population for each in result.analyses):
        facts.append("Age: unknown")
    if corrections := result.corrections.describe():
        facts.append(f"Film: {', '.join(corrections)}")
    page = Page("Cephalometric analysis", name, facts, result.patient, [result.model])

    width = _LEFT - MARGIN - 5
    end = _draw_table(page, result)
    # Under a short table there is room for the summary, and the tracing can have the whole height.
    top = TOP if end < BOTTOM - _SUMMARY else _draw_summary(page, result, MARGIN, TOP, width)
    if top == TOP:
        _draw_summary(page, result, _LEFT, end + 4, WIDTH - MARGIN - _LEFT)
    notes = []
    for status, done in ((Status.CHANGED, "Placed"), (Status.CONFIRMED, "Confirmed")):
        if ids := [each.id for each in result.landmarks if each.status is status]:
            notes.append((f"{done} by a person, and shown in blue: {', '.join(ids)}.", INK))
    if any(each.radius95 for each in result.landmarks):
        key = (
            "A circle holds the true point 95 % of the time on films like those the model was trained on. Bars show "
            "each value and its 95 % interval against the normal range. A finding in brackets could go either way."
        )
        notes.append((key, MUTED))
    draw_tracing(page.panel(MARGIN, top, width, page.notes(MARGIN, width, BOTTOM, notes) - top - 1), result, pixels)
    return page


def _draw_summary(page: Page, result: CephResult, left: float, y: float, width: float) -> float:
    """Returns where it ends."""
    for line in (line for warning in result.warnings[:6] for line in wrap(warning, int(width / 1.3), max_lines=2)):
        page.text(left, y + 1.2, line, 7, color=ALERT)
        y += 3.2
    y += 1.5 * bool(result.warnings)
    for each in result.summary:
        page.text(left, y + 1.4, each.topic, 7.5, color=MUTED)
        for line in wrap(each.verdict[0].upper() + each.verdict[1:], int((width - 24) / 1.62)):
            page.text(left + 24, y + 1.4, line, 7.5, weight="bold")
            y += 3.3
        for line in wrap(each.evidence, int((width - 24) / 1.1)):
            page.text(left + 24, y + 1, line.replace(" -", " \N{MINUS SIGN}"), 5.8, color=MUTED)
            y += 2.5
        y += 0.6
    return y + 0.5


def _draw_table(page: Page, result: CephResult) -> float:
    """Returns where it ends."""
    measurements = {each.id: each for each in result.measurements}
    # The benchmark's classes are not clinical, and would contradict those that are.
    sections = [(each.name, each.population, each.comparisons) for each in result.analyses if each.name != BENCHMARK]
    step = min(5.0, (BOTTOM - TOP) / (1 + sum(1.25 + len(rows) for _, _, rows in sections)))
    size, y = min(7.0, step * 2.15), TOP + step / 2
    for x, heading, align in (
        (_VALUE, "Value", "right"),
        (_INTERVAL, "95 % interval", "center"),
        (_NORMAL, "Normal", "center"),
    ):
        page.text(x, y, heading, size - 0.5, color=MUTED, ha=align)
    page.text(_BAR, y, "Deviation", size - 0.5, color=MUTED, ha="center")
    page.text(_FINDING, y, "Finding", size - 0.5, color=MUTED)
    for title, population, rows in sections:
        y += 1.25 * step
        page.canvas.add_patch(Rectangle((_LEFT - 1, y - step / 2), WIDTH - MARGIN - _LEFT + 1, step, color=BAND, lw=0))
        page.text(_LEFT, y, title[:40], size, weight="bold")
        remarks = [population[:70], *dict.fromkeys(f"* {row.note}" for row in rows if row.note)]
        page.text(WIDTH - MARGIN - 1, y, "   ".join(remarks), size - 0.5, color=MUTED, ha="right")
        for row in rows:
            y += step
            colour = INK if row.finding in (None, "normal") else ALERT
            _draw_row(page, y, step, size, colour, measurements[row.id], row)
    return y + step / 2


def _draw_row(
    page: Page, y: float, step: float, size: float, colour: str, measurement: Measurement, row: Comparison
) -> None:
    shown = partial(figures, measurement.unit)
    page.text(_LEFT, y, measurement.name, size)
    page.text(
        _VALUE, y, shown(measurement.value) + UNITS[measurement.unit], size, ha="right", color=colour, weight="bold"
    )
    if measurement.interval95:
        page.text(_INTERVAL, y, shown(*measurement.interval95), size - 0.5, ha="center", color=MUTED)
    if row.normal is None:
        return
    page.text(_NORMAL, y, shown(*row.normal), size - 0.5, ha="center")
    low, high = measurement.interval95 or (measurement.value,) * 2
    finding = f"({row.finding})" if any(low < bound < high for bound in row.normal) else str(row.finding)
    page.text(_FINDING, y, finding[:28] + ("*" if row.note else ""), size - 0.5, color=colour)

    def place(value: float) -> float:
        assert row.normal
        return _BAR + float(np.clip(5 * (value - np.mean(row.normal)) / np.ptp(row.normal), -10.5, 10.5))

    page.canvas.add_patch(Rectangle((_BAR - 10.5, y - 0.3 * step), 21, 0.6 * step, color="#f3f5f7", lw=0))
    page.canvas.add_patch(Rectangle((_BAR - 2.5, y - 0.3 * step), 5, 0.6 * step, color="#bfe3d0", lw=0))
    page.canvas.plot([place(low), place(high)], [y, y], color=colour, linewidth=0.6)
    page.canvas.plot(place(measurement.value), y, "o", color=colour, markersize=2.4)
