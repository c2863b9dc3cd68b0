"""Brackets, an arch wire and a bonded retainer, drawn over an upright view of an arch."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy.interpolate import make_interp_spline

from monai_dental.anatomy.arch import tooth_centres
from monai_dental.anatomy.teeth import ARCH_ORDER, DENTITION, PER_SIDE, position_of
from monai_dental.rendering.paint import Rng, near

_LIGATURES = ((0.5, 0.5, 0.5), (0.9, 0.87, 0.75), (0.2, 0.4, 0.8), (0.85, 0.3, 0.55), (0.2, 0.65, 0.6))
_FINE = 3  # Pillow draws without antialiasing, so the drawing is made this much larger.


def _draw_line(draw: PIL.ImageDraw.ImageDraw, points: np.ndarray, colour: np.ndarray, width: float) -> None:
    """``points`` are complex, in the picture's pixels."""
    path = [(_FINE * (each.real + 0.5), _FINE * (each.imag + 0.5)) for each in points]
    draw.line(path, tuple((255 * colour.clip(0, 1)).astype(int).tolist()), max(1, round(_FINE * width)), "curve")


def _draw_wire(draw: PIL.ImageDraw.ImageDraw, through: np.ndarray, steel: np.ndarray, width: float) -> None:
    curve = make_interp_spline(range(len(through)), through, k=2)(np.linspace(0, len(through) - 1, 60))
    _draw_line(draw, curve, 0.5 * steel, width)
    _draw_line(draw, curve, 1.4 * steel, width / 3)


def with_braces(picture: PIL.Image.Image, mask: np.ndarray, rng: Rng) -> PIL.Image.Image:
    """Fixed braces outside the teeth or, one time in four, a retainer behind the front ones. The mask stays true."""
    found = tooth_centres(mask)
    teeth = sorted(
        (fdi for fdi in found if DENTITION[fdi].order < PER_SIDE), key=lambda fdi: ARCH_ORDER.index(position_of(fdi))
    )
    if len(teeth) < 8:
        return picture
    centres = np.array([complex(*found[fdi]) for fdi in teeth])
    along = np.gradient(np.convolve(np.pad(centres, 1, "edge"), np.ones(3) / 3, "valid"))
    along /= np.abs(along)
    outwards = 1j * along * np.sign((1j * along).imag.sum())
    pixels = [np.argwhere(mask == fdi) @ [1j, 1] for fdi in teeth]
    reach = np.array([((each - at) / way).real.max() for each, at, way in zip(pixels, centres, outwards, strict=True)])
    mm = np.median(np.abs(np.diff(centres))) / 7.5
    light = np.asarray(picture)[mask > 0].mean() / 180
    steel = light * near(rng, (0.5, 0.46, 0.42), 0.05)

    layer = PIL.Image.new("RGBA", (_FINE * picture.width, _FINE * picture.height))
    draw, front = PIL.ImageDraw.Draw(layer), np.array(teeth) % 10 <= 3
    if rng.random() < 0.25 and front.sum() > 2:
        _draw_wire(draw, (centres - rng.uniform(0.1, 0.5) * reach * outwards)[front], steel, 0.5 * mm)
    else:
        seats = centres + (reach + rng.uniform(-0.8, 0.7) * mm) * outwards
        ligature = light * near(rng, _LIGATURES[rng.integers(len(_LIGATURES))])
        for seat, way in zip(seats, along, strict=True):
            ends = np.array([-1.6, 1.6]) * mm * way
            _draw_line(draw, seat + ends, steel * rng.uniform(0.5, 1.4), rng.uniform(1.8, 2.6) * mm)
            _draw_line(draw, seat + 0.75 * ends, ligature * rng.uniform(0.8, 1.2), rng.uniform(0.6, 1.4) * mm)
        _draw_wire(draw, seats + 0.5 * mm * outwards, steel, rng.uniform(0.4, 0.7) * mm)
    return PIL.Image.alpha_composite(picture.convert("RGBA"), layer.reduce(_FINE)).convert("RGB")
