"""Reading the ruler on a cephalostat's forehead rest. It stands in the midline, so it gives life size.

The head's size tells roughly how many pixels make a mm, and so whether the ticks are 1 or 2 mm apart. Lengths here are
in such rough mm. A wrong scale is worse than none, so a pattern has to pass every check to count.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import PIL.Image
from scipy import fft, ndimage

from monai_dental.analysis.conventions import face_scale, table
from monai_dental.analysis.measurements import faces_left
from monai_dental.anatomy.images import Image, Ruler
from monai_dental.anatomy.results import Landmark

#: The searched box's top-left and bottom-right corners, from nasion, with x forward and y down.
_BOX = np.array([-15 - 90j, 70 + 30j])
_STEP = 0.25
#: The distances between ticks that devices use, and how large a head can be against the mean.
_PITCHES, _HEAD_SIZES = (1, 2), (0.74, 1.26)
_PERIODS = np.geomspace(0.8, 2.7, 11)
#: In coarser pixels, ticks of 1 mm turn into a pattern of another pitch.
_COARSEST = 0.42
#: A row of ticks, and the swing of its grey levels.
_SHORTEST, _WIDEST, _FAINTEST = 9, 12, 4.0


def read_ruler(film: Image, landmarks: Sequence[Landmark]) -> Ruler | None:
    """Two of the ruler's ticks and their distance in mm, or None if no ruler is clear."""
    pixel = np.array(film.spacing_mm or (1, film.pixel_aspect))
    points = {each.id: complex(*pixel * (each.x, each.y)) for each in landmarks}
    if "N" not in points or len(points.keys() & table("mean").keys()) < 8:
        return None
    mirror = np.conjugate if faces_left(points) else np.positive
    scale = face_scale({id_: mirror(point) for id_, point in points.items()}, table("mean"))
    # The box is turned by whole quarters only, since any other turn would make steps in the film's edge.
    quarters, mm = round(np.angle(scale, deg=True) / 90), abs(scale) / pixel
    corners = points["N"] + mirror(1j**quarters * abs(scale) * _BOX)
    low, high = np.sort(np.c_[corners.real, corners.imag] / pixel, axis=0).clip(0, film.pixels.shape[1::-1]).astype(int)
    if mm.min() < 1 / _COARSEST or (size := 4 * np.round((high - low) / mm / _STEP / 4)).min() * _STEP < _SHORTEST:
        return None
    part = PIL.Image.fromarray(film.pixels[low[1] : high[1], low[0] : high[0]]).convert("F")
    box = np.asarray(part.resize((int(size[0]), int(size[1])), PIL.Image.Resampling.BILINEAR))
    box, rulers = box.T if quarters % 2 else box, []
    for ends, count in filter(None, (_ticks(box, *each) for each in _striped_regions(box))):
        period = np.linalg.norm(ends[1] - ends[0]) * _STEP / count
        (x1, y1), (x2, y2) = (low - 0.5 + (np.roll(ends, quarters, 1) + 0.5) * (high - low) / size).round(2).tolist()
        ahead = (mirror(complex(*pixel * (x1, y1)) - points["N"]) / 1j**quarters).real / abs(scale)
        fitting = (each for each in _PITCHES if _HEAD_SIZES[0] < each / period < _HEAD_SIZES[1])
        rulers += [(ahead, (x1, y1, x2, y2, float(pitch * count))) for pitch in fitting]
    # A scale that is further out than the first was drawn by a program, and need not be life size.
    nearest = [ruler for ahead, ruler in rulers if ahead < min(rulers)[0] + _WIDEST]
    return max(nearest, key=lambda ruler: ruler[4], default=None)


def _striped_regions(box: np.ndarray, most: int = 4) -> Iterator[tuple[float, np.ndarray]]:
    """The places where the columns swing most steadily: the period in pixels, and the pixels (N, 2) as (x, y)."""
    spectrum, frequencies = fft.fft(np.ascontiguousarray(box.T)), fft.fftfreq(len(box), _STEP)
    bands = np.exp(-2 * (2 * np.pi * (frequencies * _PERIODS[:, None] - 1)) ** 2).astype(np.float32)
    # A band's upper half is empty, so every fourth row of the amplitude tells it all.
    folded = (spectrum * bands[:, None]).reshape(len(bands), len(spectrum), 4, -1).sum(axis=2)
    swings = np.abs(fft.ifft(folded)) / 2
    # Ticks are at least a mm long, which the steps of a slanting edge are not.
    steady = np.array(
        [ndimage.minimum_filter(each, (4, round(5 * period))) for period, each in zip(_PERIODS, swings, strict=True)]
    )
    for _ in range(most):
        band, x, y = np.unravel_index(steady.argmax(), steady.shape)
        if steady[band, x, y] < _FAINTEST:
            return
        regions = ndimage.label(swings[band] > 0.45 * swings[band, x, y])[0]
        region = regions == regions[x, y]
        steady[max(0, band - 2) : band + 3] *= ~ndimage.maximum_filter(region, 5)
        yield _PERIODS[band] / _STEP, np.argwhere(region) * (1, 4)


def _ticks(box: np.ndarray, period: float, region: np.ndarray) -> tuple[np.ndarray, int] | None:
    """The first and last tick (2, 2) of a straight, even row, and the number of steps between them."""
    centre = region.mean(axis=0)
    along = np.linalg.eigh(np.cov(region.T))[1][:, -1]
    across = np.array([along[1], -along[0]])
    (start, end), width = np.quantile((region - centre) @ along, (0, 1)), 12**0.5 * np.std((region - centre) @ across)
    if width * _STEP > _WIDEST or abs(along[1]) < 0.8 or end - start < _SHORTEST / _STEP:
        return None
    steps = np.arange(start, end, 0.25)
    grid = centre + steps[:, None, None] * along + np.linspace(-0.35, 0.35, 7)[:, None] * width * across
    strip = ndimage.map_coordinates(box, grid.transpose(2, 0, 1)[::-1], order=1)
    strip -= ndimage.gaussian_filter1d(strip, 4 * period, axis=0)

    profile = strip.mean(axis=1)
    tried = period * np.geomspace(0.85, 1.18, 60)
    waves = np.exp(-2j * np.pi * steps / tried[:, None])
    best = int(np.abs(waves @ profile).argmax())
    lag = round(4 * tried[best])
    beat = ndimage.gaussian_filter1d(profile * waves[best], 2 * lag, mode="constant")
    cycles = np.unwrap(np.angle(beat)) / (2 * np.pi) + steps / tried[best]
    # A ruler may be broken, or fade into something bright. Its longest even part counts.
    rates = np.gradient(cycles, steps)
    runs = ndimage.label(
        (np.abs(rates / np.median(rates) - 1) < 0.03) & (np.abs(beat) > 0.3 * np.median(np.abs(beat)))
    )[0]
    run = runs == np.bincount(runs[runs > 0], minlength=2)[1:].argmax() + 1
    if run.sum() / 4 < _SHORTEST / _STEP:
        return None
    line, strip = np.polyfit(cycles[run], steps[run], 1), strip[run]
    # Each step must be like the next, which rules out text and the overtones of a coarser scale.
    if not np.corrcoef(strip[lag:].ravel(), strip[:-lag].ravel())[0, 1] > 0.4:
        return None
    first, last = np.round(cycles[run][[0, -1]] - 0.5) + 0.5  # Ticks are dark.
    return centre + np.outer(np.polyval(line, (first, last)), along), round(last - first)
