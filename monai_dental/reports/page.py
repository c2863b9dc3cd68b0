"""What all reports share: the sheet, its text, and saving it."""

import textwrap
import unicodedata
from base64 import b64decode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import PIL.Image
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text

from monai_dental.analysis.figures import digits, shown
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.report_settings import Paper, ReportSettings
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
    # For ligatures, a PDF would embed each font a second time, which is a tenth of a report's time.
    return {"text": shown, "family": families, "parse_math": False, "fontfeatures": ("-liga",)}


def figures(unit: str, *values: float, signed: bool = False) -> str:
    """A value or a range, to the digits that its unit deserves."""
    rounded = (shown(value, unit) for value in values)
    text = " to ".join(f"{'+' * (signed and each > 0)}{each:.{digits(unit)}f}" for each in rounded)
    return text.replace("-", "\N{MINUS SIGN}")


def wrapped(text: str, width: float, size: float, most: int | None = None, bold: bool = False) -> list[str]:
    """Lines of at most about ``width`` mm. East Asian letters count double."""
    text = unicodedata.normalize("NFC", text)
    letters = (
        len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text) + sum(map(str.isupper, text)) / 4
    )
    room = width / (size * (0.215 if bold else 0.19)) * (len(text) + 1) / (letters + 1)
    return textwrap.wrap(text, max(8, int(room)), max_lines=most, placeholder="...")


def shrinkage(paper: Paper) -> float:
    """A page's size on this paper, against that on A4."""
    return paper.size[0] / WIDTH


def age_words(patient: Patient | None) -> str | None:
    return "{} y {} m".format(*patient.age) if patient and patient.age else None


def _about(patient: Patient) -> list[str]:
    born = patient.birth_date and f"born {patient.birth_date}"
    return list(filter(None, (patient.id and f"ID {patient.id[:20]}", age_words(patient) or born, patient.date)))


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
        self.text(MARGIN, 18.5, _DOT.join(facts), 8, color=MUTED)
        name = name if len(name) <= 50 else f"{name[:23]}...{name[-23:]}"
        lines = wrapped((patient and patient.name) or "", 88, 9.5, 3, bold=True)
        for y, line in zip((13.5, 9.5, 5.5), [*reversed(lines), name], strict=False):
            self.text(WIDTH - MARGIN, y, line, 9.5, ha="right", weight="normal" if line is name else "bold")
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

    def picture(self, content: bytes, left: float, top: float, width: float, height: float) -> None:
        """A picture's file, as large as fits in the middle of a box."""
        pixels = np.asarray(PIL.Image.open(BytesIO(content)).convert("RGB"))
        half = np.array(pixels.shape[1::-1]) * min(width / pixels.shape[1], height / pixels.shape[0]) / 2
        x, y = left + width / 2, top + height / 2
        self.canvas.imshow(
            pixels, extent=(x - half[0], x + half[0], y + half[1], y - half[1]), aspect="auto", interpolation="none"
        )

    def for_clinic(self, settings: ReportSettings) -> "Page":
        """Add the clinic's name and logo to the finished page, and fit it to the paper."""
        if settings.logo:
            self.picture(b64decode(settings.logo), 120, 4.5, 22, 11.5)
        for index, line in enumerate(lines := wrapped(settings.clinic, 50, 7.5, 3)):
            self.text(144 if settings.logo else 124, 10.5 + 3.3 * (index - (len(lines) - 1) / 2), line, 7.5)
        (width, height), scale = settings.paper.size, shrinkage(settings.paper)
        self.figure.set_size_inches(width / 25.4, height / 25.4)
        share = scale * HEIGHT / height
        for axes in self.figure.axes:
            box = axes.get_position(original=True)
            axes.set_position((box.x0, (1 - share) / 2 + share * box.y0, box.width, share * box.height))
        for text in self.figure.findobj(Text) if scale != 1 else ():
            text.set_fontsize(scale * float(text.get_fontsize()))
        return self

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
        matplotlib.rc_context({"pdf.fonttype": 42, "pdf.compression": 3, "image.composite_image": False}),
        PdfPages(temporary, metadata={"Creator": SOFTWARE}) as pdf,
    ):
        for page in pages:
            pdf.savefig(page.figure, dpi=_DPI, facecolor="white")
