"""The tracing: outlines, landmarks with their uncertainty, and the analyses' lines, on the upright film."""

from pathlib import Path

import numpy as np
import PIL.Image
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D

from monai_dental.anatomy.results import NOTICE, CephResult, Placer
from monai_dental.io.files import replacing
from monai_dental.io.formats import SOFTWARE
from monai_dental.reports.overlay import overlay
from monai_dental.reports.page import lettering

POINT, DOUBTFUL, MOVED = "#ffe14d", "#ff8f70", "#7df9ff"
_RULER = "#6fe39b"
_SCHEMATIC = "Schematic: bones and teeth are an average head's, fitted to the points"
_FILM = LinearSegmentedColormap.from_list("film", ["black", "#cfcfcf"])  # Lines must show on the densest bone.
_OUTLINE = [withStroke(linewidth=1.8, foreground="black")]


def draw_tracing(axes: Axes, result: CephResult, pixels: np.ndarray | None) -> None:
    drawn = overlay(result, pixels)
    places = drawn.upright.transform([(each.x, each.y) for each in result.landmarks])
    ticks = drawn.upright.transform(np.reshape(result.ruler[:4] if result.ruler else (), (-1, 2)))
    low, high = places.min(axis=0), places.max(axis=0)
    room = (high - low) * (0.1, 0.125)
    shown = np.vstack([low - room, high + room, ticks - room / 4, ticks + room / 4])
    low, high, shape = shown.min(axis=0), shown.max(axis=0), np.array(axes.bbox.size)
    half = shape / 2 * max(((high - low) / shape).max(), 1e-3)
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    axes.set_facecolor("#14181d")
    if pixels is not None:
        _draw_film(axes, result, pixels, drawn.upright, np.array([low, high]))

    for outline in drawn.outlines.values():
        axes.plot(outline.real, outline.imag, color="white", linewidth=0.9, solid_capstyle="round")
    for line in drawn.lines:
        width = 1 if line.name else 0.5
        axes.plot(line.ends.real, line.ends.imag, color=line.colour, linewidth=width, alpha=0.9, label=line.name or "_")
    for each, place in zip(result.landmarks, places, strict=True):
        colour = MOVED if each.placed_by is Placer.PERSON else DOUBTFUL if each.doubtful else POINT
        angle = np.radians(drawn.angles.get(each.id, 0))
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
    if result.ruler:
        axes.plot(*ticks.T, color=_RULER, linewidth=0.8, marker="_", markersize=7, path_effects=_OUTLINE)
        # A short ruler's label is longer than the ruler, so it runs from the outer end toward the picture's middle.
        above = ticks[:, 1].mean() < (low[1] + high[1]) / 2
        axes.annotate(
            f"{result.ruler[4]:g} mm read",
            (ticks[:, 0].mean(), ticks[:, 1].min() if above else ticks[:, 1].max()),
            (6, 0),
            textcoords="offset points",
            rotation=90,
            va="top" if above else "bottom",
            size=6.5,
            color=_RULER,
            path_effects=_OUTLINE,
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
