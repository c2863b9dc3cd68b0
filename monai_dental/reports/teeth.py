"""The one-page teeth report: the overlay and a dental chart."""

from typing import Any

import numpy as np
import PIL.Image
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy import ndimage

from monai_dental.analysis.chart import visit_chart
from monai_dental.analysis.dentition import DOUBTFUL_BELOW, dental_chart, doubts_about
from monai_dental.anatomy.notices import as_notice
from monai_dental.anatomy.results import Status, TeethResult
from monai_dental.anatomy.teeth import MASK_VALUES, TOOTH_NAMES, Jaw, Jaws, tooth_colour
from monai_dental.reports.chart import draw_row
from monai_dental.reports.page import ALERT, BOTTOM, INK, MARGIN, MUTED, TOP, WIDTH, Page

_LEFT = 190.0
_OUTLINE = [withStroke(linewidth=2.2, foreground="black")]


def teeth_page(result: TeethResult, name: str, pixels: np.ndarray | None) -> Page:
    assumed = "Taken in a mirror, as stated" if result.mirrored else "Assumed not taken in a mirror"
    view = result.view.title_words if result.jaw is Jaws.BOTH else f"{result.jaw.capitalize()} jaw"
    dentition = f"{result.dentition.capitalize()} dentition" if result.dentition else "Dentition not known"
    facts = [view, dentition, f"{len(result.teeth)} teeth seen", assumed]
    page = Page(f"Tooth numbering ({result.notation.label})", name, facts, result.patient, [result.model])
    limits = (
        "R and L are the patient's. A mirror swaps them and cannot be seen in an image.",
        *["It is not known for sure which teeth are deciduous."] * (result.dentition is None),
        "A tooth that was not seen may be missing, unerupted, hidden or out of the picture. A struck one leaves a gap.",
    )
    warnings = [each for each in result.warnings if as_notice(each).code not in ("doubtful-teeth", "not-measured")]
    notes = [
        *((warning, ALERT) for warning in (*warnings, *doubts_about(result.teeth, result.notation))),
        *((limit, MUTED) for limit in limits),
    ]
    page.notes(_LEFT, WIDTH - MARGIN - _LEFT, BOTTOM, notes)
    _draw_overlay(page.panel(MARGIN, TOP, _LEFT - MARGIN - 6, BOTTOM - TOP), result, pixels)
    _draw_chart(page, result)
    return page


def _draw_overlay(axes: Axes, result: TeethResult, pixels: np.ndarray | None) -> None:
    if result.mask is None:
        raise ValueError("This result has no mask to draw.")
    mask = result.mask
    height, width = mask.shape
    rows, columns = (
        np.flatnonzero(mask.any(axis)) if mask.any() else np.array([0, mask.shape[1 - axis]]) for axis in (1, 0)
    )
    pad = round(0.2 * max(np.ptp(rows), np.ptp(columns))) + 2
    top, left = max(0, rows[0] - pad), max(0, columns[0] - pad)
    bottom, right = min(height, rows[-1] + pad), min(width, columns[-1] + pad)
    scale = 1200 / max(bottom - top, right - left)
    size = (max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale)))
    source = PIL.Image.fromarray((np.zeros_like(mask) if pixels is None else pixels)[top:bottom, left:right])
    picture = np.array(source.convert("RGB").resize(size))
    shown = np.asarray(PIL.Image.fromarray(mask[top:bottom, left:right]).resize(size, PIL.Image.Resampling.NEAREST))
    colours = 255 * np.array([tooth_colour(fdi) if fdi in TOOTH_NAMES else (0, 0, 0) for fdi in MASK_VALUES])
    teeth = shown > 0
    edge = (ndimage.maximum_filter(shown, 5) != ndimage.minimum_filter(shown, 5))[teeth, None]
    picture[teeth] = picture[teeth] + np.where(edge, 1, 0.18) * (colours[shown[teeth]] - picture[teeth])
    aspect = result.image.pixel_shape[1] / result.image.pixel_shape[0]
    axes.imshow(
        picture, extent=(left - 0.5, right - 0.5, bottom - 0.5, top - 0.5), aspect=aspect, interpolation="bilinear"
    )

    style: dict[str, Any] = {
        "ha": "center",
        "va": "center",
        "color": "white",
        "weight": "bold",
        "path_effects": _OUTLINE,
    }
    letters = 8 if result.jaw is Jaws.BOTH else 10
    for tooth in result.teeth:
        x, y = tooth.centroid
        axes.text(
            x, y, result.notation.of(tooth.fdi) + "?" * (tooth.confidence < DOUBTFUL_BELOW), size=letters, **style
        )
    # Upright and unmirrored, the patient's right is on the image's right in an upper jaw, and else on its left.
    side = (1 if result.jaw is Jaw.UPPER else -1) * (-1 if result.mirrored else 1) * 1j**-result.quarter_turns
    # The letters stand in a margin of their own, since a tooth may reach the photo's edge.
    margin = 0.06 * max(right - left, (bottom - top) * aspect)
    across, down = margin * abs(side.real), margin / aspect * abs(side.imag)
    axes.set(xlim=(left - across, right + across), ylim=(bottom + down, top - down))
    for letter, towards in (("R", side), ("L", -side)):
        x = (left + right + towards.real * (right - left + across)) / 2
        y = (top + bottom + towards.imag * (bottom - top + down)) / 2
        axes.text(x, y, letter, size=15, ha="center", va="center", color=INK, weight="bold")


def _draw_chart(page: Page, result: TeethResult) -> None:
    right, y, notation = WIDTH - MARGIN, TOP + 10, result.notation
    page.text(_LEFT, TOP + 2, "Patient's right", 7, color=MUTED)
    page.text(right, TOP + 2, "Patient's left", 7, color=MUTED, ha="right")
    rows = visit_chart([result]).values()
    page.canvas.plot([(_LEFT + right) / 2] * 2, [TOP + 3, TOP + 8 + 9 * len(rows)], color=MUTED, linewidth=0.6)
    for row in rows:
        draw_row(page, _LEFT, right, y, row, notation)
        y += 9
    for each in result.summary:
        page.text(_LEFT, y + 1, f"{each.topic}: {each.verdict}", 7.5, weight="bold")
        page.text(_LEFT, y + 4.2, each.evidence, 6, color=MUTED)
        y += 7.5
    for x, heading, align in ((_LEFT, "Tooth", "left"), (right, "Confidence", "right")):
        page.text(x, y + 4, heading, 7, color=MUTED, ha=align)
    # An arch lists all its places, and a bite only the teeth that show.
    listed = [] if result.jaw is Jaws.BOTH else [each for row in dental_chart(result).values() for each in row]
    listed += [(each.fdi, each) for each in result.teeth if (each.fdi, each) not in listed]
    step = min(6, (TOP + 136 - y - 9) / max(len(listed), 1))
    for index, (fdi, tooth) in enumerate(listed):
        at, size = y + 7 + step * (index + 0.5), min(8.5, 2 * step)
        colour = MUTED if tooth is None else ALERT if tooth.confidence < DOUBTFUL_BELOW else INK
        page.rule(_LEFT, right, at - step / 2)
        page.text(_LEFT, at, notation.of(fdi), size, weight="bold", color=colour)
        page.text(_LEFT + 10, at, TOOTH_NAMES[fdi], size, color=colour)
        sureness = tooth and (f"{100 * tooth.confidence:.0f} %" if tooth.status is Status.MODEL else tooth.status)
        page.text(right, at, sureness or "not seen", size, ha="right", color=colour)
