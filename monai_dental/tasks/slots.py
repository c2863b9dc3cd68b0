"""Which slot of a visit an image has, when no model analyses it."""

import numpy as np
import PIL.Image

from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.anatomy.slots import Slot

_SIDE = 96
#: A face photo has this share of skin, at least. A panoramic film is this much wider than it is high.
_SKIN, _WIDE = 0.04, 1.55
#: The correlation with its mirror image that a film from the front has, and one from the side has not.
_SYMMETRIC, _SURELY_SYMMETRIC = 0.6, 0.8
#: In grey levels, how far a tinted film's colours stray from one line.
_ONE_TINT = 8
#: In a photo of the mouth, the teeth span more than this share of the longer side.
_OF_A_FACE = 0.25


def _small(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """In RGB and without plain margins, and its width over its height."""
    step = max(1, max(pixels.shape[:2]) // (2 * _SIDE))
    small = np.asarray(PIL.Image.fromarray(pixels[::step, ::step]).convert("RGB"))
    rows, columns = (np.flatnonzero(np.ptp(small, axis=axis).max(axis=1) > 8) for axis in (1, 0))
    if len(rows) and len(columns):
        small = small[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    square = PIL.Image.fromarray(small).resize((_SIDE, _SIDE), PIL.Image.Resampling.BOX)
    return np.asarray(square, float), small.shape[1] / small.shape[0]


def symmetry(pixels: np.ndarray) -> float:
    """The correlation of a picture with its mirror image."""
    grey = _small(pixels)[0].mean(axis=2)
    grey = (grey - grey.mean()) / (grey.std() or 1)
    return float((grey * np.fliplr(grey)).mean())


def unanalysed_slot(pixels: np.ndarray) -> Slot | None:
    """What an image looks like that both models refuse. None for what is no record, such as a letter."""
    colours, shape = _small(pixels)
    red, green, blue = colours.transpose(2, 0, 1)
    warm = (red - blue > 20) & (red - green > 8) & (green > 0.9 * blue)
    if (warm & (green > 0.5 * red) & (blue > 0.35 * red)).mean() > _SKIN:
        return Slot.FACE
    grey = colours.mean(axis=2)
    if np.ptp(colours, axis=2).mean() > 25 or grey.std() < 12 or np.median(grey) > 215:
        return None
    return Slot.PANORAMIC_FILM if shape > _WIDE else Slot.FRONTAL_FILM if symmetry(pixels) > _SYMMETRIC else None


def may_be_lateral(pixels: np.ndarray) -> bool:
    """False where it is not worth the landmark model's time, which is longest for what it refuses."""
    looks = unanalysed_slot(pixels)
    if looks is Slot.FACE:  # Or a film with a warm tint, whose colours all lie on one line.
        colours = _small(pixels)[0].reshape(-1, 3)
        return bool(np.linalg.svd(colours - colours.mean(axis=0), compute_uv=False)[1] / _SIDE < _ONE_TINT)
    return looks is None or symmetry(pixels) < _SURELY_SYMMETRIC


def slot_of(marks: Result, pixels: np.ndarray) -> Slot:
    """For marks that a model stands by. A model may also find its marks in a smile, or in a panoramic film."""
    if not isinstance(marks, TeethResult):
        return (None if marks.checked or may_be_lateral(pixels) else unanalysed_slot(pixels)) or Slot.LATERAL_FILM
    if not marks.checked and marks.teeth:
        span = np.ptp([each.centroid for each in marks.teeth], axis=0).max() / max(pixels.shape[:2])
        looks = unanalysed_slot(pixels)
        if looks is Slot.FACE and span < _OF_A_FACE:
            return Slot.SMILE
        if looks is Slot.PANORAMIC_FILM and marks.jaw == "both":
            return looks
    return Slot(marks.view)
