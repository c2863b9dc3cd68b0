"""What a tracing draws over a film, for the report and the review page alike. Points are x + iy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.transforms import Affine2D, Transform
from scipy import ndimage

from monai_dental.analysis.measurements import faces_left, with_midpoints
from monai_dental.analysis.skin import on_the_skin
from monai_dental.analysis.tracing import outlines
from monai_dental.anatomy.results import CephResult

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
    **{"LIT": 165, "UIT": 325, "Ls": 345, "Li": 0, "Sn": 0, "sPog": 10, "PNS": 230, "ANS": 290, "Ar": 165},
    **{"Co": 310, "R": 180, "UMT": 250, "LMT": 110, "UPM": 270, "LPM": 90, "UIA": 200, "LIA": 190},
    **{"Cm": 280, "Ptm": 180, "Ba": 150, "Pt": 230, "ULv": 350, "LLv": 50, "sGn": 45, "sMe": 90, "C": 110},
    **{"U6": 330, "L6": 35, "Bo": 90},
}
#: With the lower incisor in front, the usual places would put each tip's label on the other tip.
_REVERSE_OVERJET_ANGLES = {"LIT": 15, "UIT": 215}
#: With the symphysis and the soft chin marked too, the usual places are taken.
_FULL_CHIN_ANGLES = {"Pog": 345, "Me": 165, "Gn": 15, "D": 250}


@dataclass(frozen=True)
class Line:
    """A plane, or without a name one of an analysis's thin lines."""

    name: str
    colour: str
    ends: np.ndarray


@dataclass(frozen=True)
class Overlay:
    """
    Attributes:
        upright: from the image's pixels to the units of the other fields.
        angles: where the labels go, in degrees clockwise from the face's direction.
    """

    upright: Affine2D
    outlines: Mapping[str, np.ndarray]
    lines: Sequence[Line]
    angles: Mapping[str, int]


def overlay(result: CephResult, pixels: np.ndarray | None = None) -> Overlay:
    """Given the film's pixels, the profile follows the skin."""
    upright = _upright(result)
    points = {each.id: complex(*upright.transform((each.x, each.y))) for each in result.landmarks}
    angles = _LABEL_ANGLES | (_FULL_CHIN_ANGLES if "D" in points else {})
    if {"LIT", "UIT"} <= points.keys() and points["LIT"].real > points["UIT"].real:
        angles |= _REVERSE_OVERJET_ANGLES
    drawn = outlines(points)
    if pixels is not None:
        drawn = on_the_skin(drawn, points, partial(_grey, pixels, upright.inverted(), result.corrections.inverted))
    return Overlay(upright, drawn, list(_lines(result, points)), angles)


def _grey(pixels: np.ndarray, to_pixels: Transform, inverted: bool, points: np.ndarray) -> np.ndarray:
    x, y = to_pixels.transform(np.c_[points.real.ravel(), points.imag.ravel()]).T
    green = pixels[..., 1] if pixels.ndim == 3 else pixels
    return (-1 if inverted else 1) * ndimage.map_coordinates(green, (y, x), float, 1, "nearest").reshape(points.shape)


def _lines(result: CephResult, landmarks: Mapping[str, complex]) -> Iterator[Line]:
    points = with_midpoints({id_: np.asarray(point) for id_, point in landmarks.items()})
    chosen = [_LINES[each.name] for each in result.analyses if each.name in _LINES]
    thin = [name.split("-") for name in (" ".join(chosen) if len(chosen) <= 2 else _USUAL_LINES).split()]
    for name, (ends, colour, overrun) in [("", (thin, "#9fd8ff", 0.0)), *_PLANES.items()]:
        for start, end in ends:
            if start in points and end in points:
                yield Line(
                    name, colour, points[start] + np.array([-overrun, 1 + overrun]) * (points[end] - points[start])
                )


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
