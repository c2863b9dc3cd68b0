"""The tracing: outlines, landmarks with their uncertainty, and the analyses' lines, on the upright film."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D

from monai_dental.analysis.measurements import faces_left, with_midpoints
from monai_dental.analysis.tracing import outlines
from monai_dental.anatomy.results import NOTICE, CephResult, Placer
from monai_dental.io.files import replacing
from monai_dental.io.results.formats import SOFTWARE
from monai_dental.reports.page import lettering

POINT, DOUBTFUL, MOVED = "#ffe14d", "#ff8f70", "#7df9ff"
_SCHEMATIC = "Schematic: outlines are an average head's, fitted to the points"
_FILM = LinearSegmentedColormap.from_list("film", ["black", "#cfcfcf"])  # Lines must show on the densest bone.
_OUTLINE = [withStroke(linewidth=1.8, foreground="black")]
#: Each line's ends, colour, and how far it runs past each end, as a share of its length.
_PLANES: dict[str, tuple[Sequence[Sequence[str]], str, float]] = {
    "Sella-nasion": ([("S", "N")], "#5ec8ff", 0.08),
    "Frankfort": ([("Po", "Or")], "#6fe39b", 0.15),
    "Palatal": ([("PNS", "ANS")], "#d59bff", 0.2),
    "Mandibular": ([("Go", "Me")], "#ffb347", 0.12),
    "Occlusal": ([("molars", "incisors")], "#ff8fc0", 0.3),
}
#: Each analysis's thin lines.
_LINES = {
    "Steiner": "N-A N-B UIA-UIT LIA-LIT",
    "Downs": "N-Pog A-Pog A-B S-Gn",
    "Tweed": "LIA-LIT",
    "Ricketts": "N-Pog A-Pog Ba-N Pt-Gn Pn-sPog",
    "McNamara": "Co-A Co-Gn ANS-Me",
    "Bjork-Jarabak": "S-Ar Ar-Go S-Go N-Me",
    "Wits": "A-B",
    "Dental": "UIA-UIT LIA-LIT",
    "Soft tissue": "Pn-sPog G-Sn Sn-sPog",
}
#: Together those would hide the film, so more than two analyses get these.
_USUAL_LINES = "N-A N-B N-Pog UIA-UIT LIA-LIT Pn-sPog"
#: Where each label goes, in degrees clockwise from the face's direction, so that crowded ones stay apart.
_LABEL_ANGLES = {
    **{"S": 240, "N": 300, "Or": 260, "Po": 220, "A": 25, "B": 0, "Pog": 195, "Me": 120, "Gn": 55, "Go": 150},
    **{"LIT": 165, "UIT": 325, "Ls": 345, "Li": 15, "Sn": 0, "sPog": 10, "PNS": 230, "ANS": 290, "Ar": 165},
    **{"Co": 310, "R": 180, "UMT": 250, "LMT": 110, "UPM": 270, "LPM": 90, "UIA": 200, "LIA": 190},
    **{"Cm": 40, "Ptm": 180, "Ba": 150, "Pt": 230, "ULv": 350, "LLv": 25, "sGn": 45, "sMe": 90, "C": 110},
    **{"U6": 330, "L6": 35, "Bo": 90},
}
#: With the lower incisor in front, the usual places would put each tip's label on the other tip.
_REVERSE_OVERJET_ANGLES = {"LIT": 15, "UIT": 215}
#: With the symphysis and the soft chin marked too, the usual places are taken.
_FULL_CHIN_ANGLES = {"Pog": 345, "Me": 165, "Gn": 15, "D": 250}


def _upright(result: CephResult) -> Affine2D:
    """From the image's pixels to square units in which the face points right and the head is up."""
    transform = Affine2D().scale(*result.image.pixel_shape)
    points = {each.id: complex(*transform.transform((each.x, each.y))) for each in result.landmarks}
    if faces_left(points):
        transform.scale(-1, 1)
        points = {id_: -point.conjugate() for id_, point in points.items()}
    if {"S", "N"} <= points.keys():
        transform.rotate_deg(-90 * round(np.angle(points["N"] - points["S"], deg=True) / 90))
    return transform


def draw_tracing(axes: Axes, result: CephResult, pixels: np.ndarray | None) -> None:
    upright = _upright(result)
    places = upright.transform([(each.x, each.y) for each in result.landmarks])
    low, high = places.min(axis=0), places.max(axis=0)
    shape = np.array(axes.bbox.size)
    half = shape / 2 * max(((high - low) * (1.2, 1.25) / shape).max(), 1e-3)
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    axes.set_facecolor("#14181d")
    if pixels is not None:
        _draw_film(axes, result, pixels, upright, np.array([low, high]))

    points = with_midpoints({each.id: place @ [1, 1j] for each, place in zip(result.landmarks, places, strict=True)})
    for outline in outlines({each.id: complex(points[each.id]) for each in result.landmarks}).values():
        axes.plot(outline.real, outline.imag, color="white", linewidth=0.9, solid_capstyle="round")
    chosen = [_LINES[each.name] for each in result.analyses if each.name in _LINES]
    thin = [name.split("-") for name in (" ".join(chosen) if len(chosen) <= 2 else _USUAL_LINES).split()]
    for name, (ends, colour, overrun) in [("_", (thin, "#9fd8ff", 0.0)), *_PLANES.items()]:
        for start, end in ends:
            if start in points and end in points:
                line = points[start] + np.array([-overrun, 1 + overrun]) * (points[end] - points[start])
                axes.plot(line.real, line.imag, color=colour, linewidth=1 if overrun else 0.5, alpha=0.9, label=name)
    angles = _LABEL_ANGLES | (_FULL_CHIN_ANGLES if "D" in points else {})
    if {"LIT", "UIT"} <= points.keys() and points["LIT"].real > points["UIT"].real:
        angles = angles | _REVERSE_OVERJET_ANGLES
    for each, place in zip(result.landmarks, places, strict=True):
        colour = MOVED if each.placed_by is Placer.PERSON else DOUBTFUL if each.doubtful else POINT
        angle = np.radians(angles.get(each.id, 0))
        if each.radius95:
            radius = each.radius95 * min(result.image.pixel_shape)
            axes.add_patch(Circle(place, radius, fill=False, edgecolor=colour, linewidth=0.7))
        # Above the labels, so that none hides a neighbour's point.
        axes.plot(*place, "o", color=colour, markersize=2.8, markeredgecolor="black", markeredgewidth=0.4, zorder=4)
        axes.annotate(
            xy=place,
            xytext=(7 * np.cos(angle), -10 * np.sin(angle)),
            textcoords="offset points",
            ha={-1: "right", 0: "center", 1: "left"}[round(np.cos(angle))],
            va="center",
            size=7.5 if len(places) < 25 else 6,
            color=colour,
            path_effects=_OUTLINE,
            **lettering(each.id[:12] + "?" * each.doubtful),
        )
    if result.image.spacing_mm:
        x, y = high[0] - 0.06 * half[0], high[1] - 0.06 * half[1]
        axes.plot([x - 20, x], [y, y], color="white", linewidth=1.5, solid_capstyle="butt", path_effects=_OUTLINE)
        axes.text(
            x - 10, y - 0.015 * half[1], "20 mm", color="white", size=7, ha="center", va="bottom", path_effects=_OUTLINE
        )
    axes.text(
        0.015, 0.985, _SCHEMATIC, color="white", size=6.5, va="top", transform=axes.transAxes, path_effects=_OUTLINE
    )
    if axes.get_legend_handles_labels()[0]:
        axes.legend(
            loc="lower left", fontsize=6.5, facecolor="black", edgecolor="none", labelcolor="white", framealpha=0.6
        )
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]))


def write_tracing(result: CephResult, pixels: np.ndarray | None, path: Path) -> None:
    """The tracing alone, as SVG."""
    figure = Figure(figsize=(7, 8))
    axes = figure.add_axes((0, 0.025, 1, 0.975), aspect="equal", xticks=[], yticks=[])
    draw_tracing(axes, result, pixels)
    figure.text(0.01, 0.006, NOTICE, size=7.5)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=150, metadata={"Creator": SOFTWARE, "Date": None})


def _draw_film(axes: Axes, result: CephResult, pixels: np.ndarray, upright: Affine2D, corners: np.ndarray) -> None:
    corners = upright.inverted().transform(corners)
    size = pixels.shape[1::-1]
    left, top = np.clip(np.floor(corners.min(axis=0)), 0, size).astype(int).tolist()
    right, bottom = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, size).astype(int).tolist()
    if right > left and bottom > top:
        film = PIL.Image.fromarray(pixels[top:bottom, left:right]).convert("L")
        film.thumbnail((1200, 1200))
        axes.imshow(
            255 - np.asarray(film) if result.corrections.inverted else np.asarray(film),
            cmap=_FILM,
            norm=PowerNorm(0.8),  # Lifts the soft tissue out of the black.
            extent=(left - 0.5, right - 0.5, bottom - 0.5, top - 0.5),
            transform=upright + axes.transData,
            interpolation="bilinear",
        )
