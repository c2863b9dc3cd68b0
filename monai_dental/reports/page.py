"""What both reports share: the sheet, its text, and saving it."""

import textwrap
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from monai_dental.anatomy.results import NOTICE, ModelInfo
from monai_dental.io.files import replacing

WIDTH, HEIGHT, MARGIN = 297, 210, 10  # A4 landscape, in mm.
INK, MUTED, RULE, ALERT, GOOD = "#1b2733", "#66727f", "#d5dbe1", "#b4370f", "#2e7d5b"
SOFTWARE = "monai_dental"
_WIDE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


@cache
def _fonts() -> list[str]:
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in fontManager.get_font_names())]


class Page:
    """One sheet. Positions are mm from its top-left corner."""

    def __init__(self, title: str, name: str, facts: Sequence[str], model: ModelInfo | None) -> None:
        self.figure = Figure(figsize=(WIDTH / 25.4, HEIGHT / 25.4))
        self.canvas = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(HEIGHT, 0))
        self.canvas.set_axis_off()
        self.text(MARGIN, 12, title, 15, weight="bold")
        printable = "".join(character if character.isprintable() else "?" for character in name)
        self.text(
            WIDTH - MARGIN,
            12,
            printable if len(name) <= 60 else f"{printable[:28]}...{printable[-28:]}",
            11,
            ha="right",
        )
        self.text(MARGIN, 18.5, "   \N{MIDDLE DOT}   ".join(facts), 8, color=MUTED)
        self.rule(MARGIN, WIDTH - MARGIN, 22)
        self.rule(MARGIN, WIDTH - MARGIN, HEIGHT - 10)
        self.text(MARGIN, HEIGHT - 7, NOTICE, 7.5, color=MUTED)
        made_by = f"{SOFTWARE}, model {model.name} {model.version}" if model else SOFTWARE
        self.text(WIDTH - MARGIN, HEIGHT - 7, made_by, 7.5, color=MUTED, ha="right")

    def text(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """Write text as it is: a ``$`` starts no formula."""
        style = {"color": INK, "va": "center_baseline", **style}
        self.canvas.text(x, y, text, size=size, family=_fonts(), parse_math=False, **style)

    def rule(self, left: float, right: float, y: float) -> None:
        self.canvas.plot([left, right], [y, y], color=RULE, linewidth=0.6)

    def notes(self, left: float, width: float, bottom: float, notes: Sequence[tuple[str, str]]) -> float:
        """Write (text, colour) paragraphs that end at ``bottom``. Returns where they start."""
        lines = [
            (line, colour) for text, colour in notes for line in textwrap.wrap(text, int(width / 1.3), max_lines=3)
        ]
        top = bottom - 3.4 * len(lines)
        for index, (line, colour) in enumerate(lines):
            self.text(left, top + 3.4 * (index + 0.5), line, 7, color=colour)
        return top

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        """Bare axes with square units, for a picture."""
        axes = self.figure.add_axes((left / WIDTH, 1 - (top + height) / HEIGHT, width / WIDTH, height / HEIGHT))
        axes.set(aspect="equal", anchor="N", xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        return axes

    def save(self, path: Path) -> None:
        """Write a PDF or a PNG, by the suffix."""
        options: dict[str, Any] = {"metadata": {"Creator": SOFTWARE}}
        if path.suffix == ".png":
            options = {"metadata": {"Software": SOFTWARE}, "pil_kwargs": {"compress_level": 3}}
        with replacing(path) as temporary, warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            self.figure.savefig(temporary, dpi=170, facecolor="white", **options)
