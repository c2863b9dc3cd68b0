"""A row of a dental chart."""

from collections.abc import Sequence

from matplotlib.patches import FancyBboxPatch

from monai_dental.analysis.chart import Place, State
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.teeth import tooth_colour
from monai_dental.reports.page import ALERT, INK, MUTED, RULE, Page


def draw_row(page: Page, left: float, right: float, y: float, row: Sequence[Place], notation: Notation) -> None:
    """A seen tooth is filled, a missing one is struck through, and a disputed one has a coloured rim."""
    step, size = (right - left) / len(row), 5.2 if notation is Notation.PALMER else 6.5
    for index, place in enumerate(row):
        seen, x = place.state is State.SEEN, left + (index + 0.5) * step
        box = FancyBboxPatch((x - step / 2 + 1.2, y - 2.8), step - 2.4, 5.6, "round,pad=0.9", fill=seen)
        box.set(facecolor=(*tooth_colour(place.fdi), 0.45), edgecolor=INK if seen else RULE, linewidth=0.6)
        if place.disputed:
            box.set(edgecolor=ALERT, linewidth=1.6)
        page.canvas.add_patch(box)
        if place.state is State.MISSING:
            page.canvas.plot([x - 0.35 * step, x + 0.35 * step], [y + 3, y - 3], color=MUTED, linewidth=0.7)
        page.text(x, y, notation.of(place.fdi), size, ha="center", color=INK if seen else MUTED)
        if place.retained:
            page.text(x, y + 2.5, f"+{notation.of(place.retained)}", 4, ha="center")
