"""What all reports share: the sheet, its text, and saving it."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text

from monai_dental.analysis.figures import digits, shown
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import NOTICE, ModelInfo
from monai_dental.io.files import replacing
from monai_dental.io.formats import SOFTWARE

WIDTH, HEIGHT, MARGIN = 297, 210, 10  # A4 landscape, in mm.
INK, MUTED, RULE, ALERT, GOOD = "#1b2733", "#66727f", "#d5dbe1", "#b4370f", "#2e7d5b"
TOP, BOTTOM = 25.0, HEIGHT - 12.0  # Between the header and the footer.
BAND = "#eef2f5"
UNITS = {"deg": "\N{DEGREE SIGN}", "mm": " mm", "%": " %", "ratio": ""}
_DPI = 170
_DOT = "   \N{MIDDLE DOT}   "


@cache
def _fonts() -> tuple[list[str], set[int]]:
    """Matplotlib's own font and ours for Chinese, Japanese and Korean, and the characters that they have."""
    fontManager.addfont(wide := Path(__file__).with_name("fonts") / "wqy-microhei.ttc")
    fontManager.ttflist += [replace(each, weight=700) for each in fontManager.ttflist if each.fname == str(wide)]
    fonts = [get_font(path) for path in (findfont("DejaVu Sans"), wide)]
    return [font.family_name for font in fonts], {code for font in fonts for code in font.get_charmap()}


def lettering(text: str) -> dict[str, Any]:
    """Matplotlib's arguments for text as it is: ``$`` starts no formula, and what no font has is spelt as its code."""
    families, known = _fonts()
    shown = "".join(each if ord(each) in known and each.isprintable() else f"<U+{ord(each):04X}>" for each in text)
    return {"text": shown, "family": families, "parse_math": False}


def figures(unit: str, *values: float, signed: bool = False) -> str:
    """A value or a range, to the digits that its unit deserves."""
    rounded = (shown(value, unit) for value in values)
    text = " to ".join(f"{'+' * (signed and each > 0)}{each:.{digits(unit)}f}" for each in rounded)
    return text.replace("-", "\N{MINUS SIGN}")


def _about(patient: Patient) -> list[str]:
    name = patient.name and unicodedata.normalize("NFC", patient.name)[:32]
    age = patient.age and "{} y {} m".format(*patient.age)
    born = patient.birth_date and f"born {patient.birth_date}"
    return list(filter(None, (name, patient.id and f"ID {patient.id[:20]}", age or born, patient.date)))


class Page:
    """One sheet. Positions are mm from its top-left corner."""

    def __init__(
        self, title: str, name: str, facts: Sequence[str], patient: Patient | None, models: Iterable[ModelInfo | None]
    ) -> None:
        self.figure = Figure(figsize=(WIDTH / 25.4, HEIGHT / 25.4))
        self.canvas = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(HEIGHT, 0))
        self.canvas.set_axis_off()
        self.text(MARGIN, 12, title, 15, weight="bold")
        name = unicodedata.normalize("NFC", name)  # macOS stores a Korean name letter by letter.
        self.text(WIDTH - MARGIN, 12, name if len(name) <= 50 else f"{name[:23]}...{name[-23:]}", 11, ha="right")
        self.text(MARGIN, 18.5, _DOT.join(facts), 8, color=MUTED)
        if patient:
            self.text(WIDTH - MARGIN, 18.5, _DOT.join(_about(patient)), 8.5, ha="right", weight="bold")
        self.rule(MARGIN, WIDTH - MARGIN, 22)
        self.rule(MARGIN, WIDTH - MARGIN, HEIGHT - 10)
        self.text(MARGIN, HEIGHT - 7, NOTICE, 7.5, color=MUTED)
        made_by = ", ".join([SOFTWARE, *dict.fromkeys(f"model {each.name} {each.version}" for each in models if each)])
        self.text(WIDTH - MARGIN, HEIGHT - 7, made_by, 7.5, color=MUTED, ha="right")

    def text(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        style = {"color": INK, "va": "center_baseline", **style}
        self.canvas.add_artist(Text(x, y, size=size, clip_on=False, **lettering(text), **style))

    def rule(self, left: float, right: float, y: float) -> None:
        self.canvas.plot([left, right], [y, y], color=RULE, linewidth=0.6)

    def notes(
        self, left: float, width: float, bottom: float, notes: Sequence[tuple[str, str]], most_lines: int = 3
    ) -> float:
        """Write (text, colour) paragraphs that end at ``bottom``. Returns where they start."""
        lines = [
            (line, colour)
            for text, colour in notes
            for line in textwrap.wrap(text, int(width / 1.3), max_lines=most_lines)
        ]
        top = bottom - 3.4 * len(lines)
        for index, (line, colour) in enumerate(lines):
            self.text(left, top + 3.4 * (index + 0.5), line, 7, color=colour)
        return top

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        """Bare axes with square units, for a picture."""
        axes = self.figure.add_axes((left / WIDTH, 1 - (top + height) / HEIGHT, width / WIDTH, height / HEIGHT))
        axes.set(aspect="equal", anchor="N", facecolor="none", xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        return axes

    def save(self, path: Path) -> None:
        """Write a PDF or a PNG, by the suffix."""
        if path.suffix != ".png":
            write_pdf([self], path)
            return
        with replacing(path) as temporary:
            options: dict[str, Any] = {"metadata": {"Software": SOFTWARE}, "pil_kwargs": {"compress_level": 3}}
            self.figure.savefig(temporary, format="png", dpi=_DPI, facecolor="white", **options)


def write_pdf(pages: Iterable[Page], path: Path) -> None:
    with (
        replacing(path) as temporary,
        matplotlib.rc_context({"pdf.fonttype": 42}),
        PdfPages(temporary, metadata={"Creator": SOFTWARE}) as pdf,
    ):
        for page in pages:
            pdf.savefig(page.figure, dpi=_DPI, facecolor="white")
