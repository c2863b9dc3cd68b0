"""Brackets, an arch wire and a bonded retainer, drawn over an upright view of an arch or a bite."""

from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy.interpolate import make_interp_spline

from monai_dental.anatomy.arch import is_bite, tooth_centres
from monai_dental.anatomy.teeth import ARCH_ORDER, DENTITION, PER_SIDE, Jaw, jaw_of, position_of
from monai_dental.rendering.paint import Rng, near

_LIGATURES = ((0.5, 0.5, 0.5), (0.9, 0.87, 0.75), (0.2, 0.4, 0.8), (0.85, 0.3, 0.55), (0.2, 0.65, 0.6))
_STEEL = (0.5, 0.46, 0.42)
_FINE = 3  # Pillow draws without antialiasing, so the drawing is made this much larger.
#: The share of braces that are ceramic. Half of those have a white wire.
_CERAMIC = 0.3


class _Colours(NamedTuple):
    bracket: np.ndarray
    ligature: np.ndarray
    wire: np.ndarray


def _colours(enamel: np.ndarray, rng: Rng) -> _Colours:
    """In the light that gives the teeth their colour, ``enamel``."""
    light = enamel.mean() / 0.7
    steel = light * near(rng, _STEEL, 0.05) * rng.uniform(0.4, 1.1)
    if rng.random() < _CERAMIC:
        clear = enamel * rng.uniform(0.85, 1.05)
        return _Colours(clear, 1.1 * clear, steel if rng.random() < 0.5 else np.full(3, 1.7 * light))
    ligature = near(rng, _LIGATURES[rng.integers(len(_LIGATURES))])
    return _Colours(steel, light * ligature * rng.uniform(0.3, 1), steel)


def _draw_line(draw: PIL.ImageDraw.ImageDraw, points: np.ndarray, colour: np.ndarray, width: float) -> None:
    """``points`` are complex, in the picture's pixels."""
    path = [(_FINE * (each.real + 0.5), _FINE * (each.imag + 0.5)) for each in points]
    draw.line(path, tuple((255 * colour.clip(0, 1)).astype(int).tolist()), max(1, round(_FINE * width)), "curve")


def _draw_wire(draw: PIL.ImageDraw.ImageDraw, through: np.ndarray, colour: np.ndarray, width: float) -> None:
    curve = make_interp_spline(range(len(through)), through, k=2)(np.linspace(0, len(through) - 1, 60))
    _draw_line(draw, curve, 0.5 * colour, width)
    _draw_line(draw, curve, 1.4 * colour, width / 3)


def _draw_brackets(
    draw: PIL.ImageDraw.ImageDraw, seats: np.ndarray, along: np.ndarray, colours: _Colours, mm: float, rng: Rng
) -> None:
    """``along`` is each bracket's direction, and under 1 long where it is foreshortened."""
    for seat, way in zip(seats, along, strict=True):
        ends = np.array([-1.6, 1.6]) * mm * way
        _draw_line(draw, seat + ends, colours.bracket * rng.uniform(0.7, 1.3), rng.uniform(1.8, 2.6) * mm)
        _draw_line(draw, seat + 0.75 * ends, colours.ligature * rng.uniform(0.8, 1.2), rng.uniform(0.6, 1.4) * mm)


def _on_an_arch(draw: PIL.ImageDraw.ImageDraw, mask: np.ndarray, colours: _Colours, rng: Rng) -> None:
    """Fixed braces outside the teeth or, one time in four, a retainer behind the front ones."""
    found = tooth_centres(mask)
    teeth = sorted(
        (fdi for fdi in found if DENTITION[fdi].order < PER_SIDE), key=lambda fdi: ARCH_ORDER.index(position_of(fdi))
    )
    if len(teeth) < 8:
        return
    centres = np.array([complex(*found[fdi]) for fdi in teeth])
    along = np.gradient(np.convolve(np.pad(centres, 1, "edge"), np.ones(3) / 3, "valid"))
    along /= np.abs(along)
    outwards = 1j * along * np.sign((1j * along).imag.sum())
    pixels = [np.argwhere(mask == fdi) @ [1j, 1] for fdi in teeth]
    reach = np.array([((each - at) / way).real.max() for each, at, way in zip(pixels, centres, outwards, strict=True)])
    mm = np.median(np.abs(np.diff(centres))) / 7.5
    front = np.array(teeth) % 10 <= 3
    if rng.random() < 0.25 and front.sum() > 2:
        _draw_wire(draw, (centres - rng.uniform(0.1, 0.5) * reach * outwards)[front], colours.wire, 0.5 * mm)
    else:
        seats = centres + (reach + rng.uniform(-0.8, 0.7) * mm) * outwards
        _draw_brackets(draw, seats, along, colours, mm, rng)
        _draw_wire(draw, seats + 0.5 * mm * outwards, colours.wire, rng.uniform(0.4, 0.7) * mm)


def _on_a_bite(draw: PIL.ImageDraw.ImageDraw, mask: np.ndarray, colours: _Colours, rng: Rng) -> None:
    """Brackets on the faces of the upper teeth, and mostly of the lower too."""
    found, areas = tooth_centres(mask), np.bincount(mask.ravel())
    mm = np.sqrt(areas[1:].max()) / 7
    for jaw in list(Jaw)[: 1 + (rng.random() < 0.7)]:
        teeth = [fdi for fdi in found if jaw_of(fdi) is jaw and areas[fdi] > 8 * mm**2]
        if len(seats := np.sort([complex(*found[fdi]) for fdi in teeth])) > 2:
            steps = np.gradient(seats)
            _draw_brackets(draw, seats, steps / np.maximum(np.abs(steps), 5.5 * mm), colours, mm, rng)
            _draw_wire(draw, seats, colours.wire, rng.uniform(0.3, 0.5) * mm)


def with_braces(picture: PIL.Image.Image, mask: np.ndarray, rng: Rng) -> PIL.Image.Image:
    """The mask stays true, since a bracket counts as part of its tooth."""
    if not mask.any():
        return picture
    layer = PIL.Image.new("RGBA", (_FINE * picture.width, _FINE * picture.height))
    colours = _colours(np.asarray(picture.convert("RGB"))[mask > 0].mean(axis=0) / 255, rng)
    (_on_a_bite if is_bite(tooth_centres(mask)) else _on_an_arch)(PIL.ImageDraw.Draw(layer), mask, colours, rng)
    return PIL.Image.alpha_composite(picture.convert("RGBA"), layer.reduce(_FINE)).convert("RGB")
