"""Telling a sheet of several photos from one photo."""

import numpy as np
import torch
from monai.utils import convert_to_tensor
from scipy import ndimage
from torch.nn import functional as F

_SIDE = 256
#: In grey levels: what compression leaves on a plain ground, and the least step from one photo to the next.
_NOISE, _STEP = 10, 12
#: The share of a line along which two photos that touch must differ.
_SEAM = 0.7
#: The least share of the whole that a photo spans, and of the largest photo's tissue that another has.
_SPAN, _TISSUE = 0.12, 0.25
#: A part this much longer than it is wide is no photo, but one jaw of two casts that stand apart.
_FLAT = 2.4
#: On a side of anything that could be a photo of its own.
_FEWEST_PIXELS = 64


def count_photos(image: torch.Tensor) -> int:
    """How many photos an image (3, H, W) shows, which plain gaps or straight seams divide from edge to edge."""
    pixels = convert_to_tensor(image).float().cpu().reshape(image.shape[-3:])
    size = [max(1, round(side * min(1, _SIDE / max(pixels.shape[1:])))) for side in pixels.shape[1:]]
    small = F.interpolate(pixels[None], size, mode="area")[0].permute(1, 2, 0).numpy()
    least = _FEWEST_PIXELS * max(size) / max(pixels.shape[1:])
    parts = (part for part in _parts(small, _SPAN * max(size)) if min(part.shape[:2]) >= least)
    areas = [_tissue(part) for part in parts if max(part.shape[:2]) < _FLAT * min(part.shape[:2])]
    return sum(area > _TISSUE * max(areas) for area in areas)


def _tissue(part: np.ndarray) -> int:
    """How many pixels have the warm colours of a mouth or a cast, which a caption, a ruler or a toolbar lacks."""
    return int((part[..., 0] > part[..., -1] + 1.5 * _NOISE).sum())


def _parts(pixels: np.ndarray, shortest: float) -> list[np.ndarray]:
    for turned in (pixels, pixels.swapaxes(0, 1)):
        runs = [run for (run,) in ndimage.find_objects(ndimage.label(~_dividing_rows(turned))[0])]
        if (runs := [run for run in runs if run.stop - run.start >= shortest]) != [slice(0, len(turned), None)]:
            return [part for run in runs for part in _parts(turned[run], shortest)]
    return [pixels]


def _dividing_rows(pixels: np.ndarray) -> np.ndarray:
    low, high = np.percentile(pixels, [1, 99], axis=1)
    plain = (high - low).max(axis=1) < _NOISE
    if len(pixels) < 7:
        return plain
    steps = np.abs(pixels[2:] - pixels[:-2]).max(axis=2)  # Shrinking spreads a seam over two rows.
    # On one side of a thin line lies its other edge.
    abrupt = steps[2:-2] > np.maximum(_STEP, 3 * np.minimum(steps[:-4], steps[4:]))
    return plain | np.pad(abrupt.mean(axis=1) > _SEAM, 3)
