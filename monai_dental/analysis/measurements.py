"""Cephalometric measurements: a table of formulas over landmarks.

A point is a complex number x + iy, or an array of samples of it, with y down, square pixels and the face pointing
right. So a positive turn is clockwise on the screen. Every formula is relative to other landmarks, and does not
change when all are moved or turned.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from monai_dental.anatomy.results import Unit

Points = Mapping[str, np.ndarray]
DEG, MM, PERCENT, RATIO = Unit


def line(p: Points, name: str) -> np.ndarray:
    """The vector that ``S>N`` names."""
    start, end = name.split(">")
    return p[end] - p[start]


def turn(p: Points, first: str, second: str) -> np.ndarray:
    """The signed angle from one line to another, in degrees. NaN if either has no length."""
    product = line(p, second) * line(p, first).conjugate()
    return np.where(product == 0, np.nan, np.angle(product, deg=True))


def angle(p: Points, first: str, second: str) -> np.ndarray:
    return np.abs(turn(p, first, second))


def length(p: Points, name: str) -> np.ndarray:
    return np.abs(line(p, name))


def parts(p: Points, name: str, plane: str) -> np.ndarray:
    """A vector's parts along a forward-pointing plane (real) and down from it (imaginary)."""
    return line(p, name) / line(p, plane) * length(p, plane)


def ahead(p: Points, point: str, downward: str) -> np.ndarray:
    """How far a point lies in front of a downward line."""
    return -parts(p, f"{downward.split('>')[0]}>{point}", downward).imag


FRANKFORT = "Po>Or"
#: Downs' occlusal plane halves the overlap of the molars and of the incisors. It stands in for the functional plane,
#: whose molar and premolar cusps lie too close together to give a steady line.
OCCLUSAL = "molars>incisors"
#: The molars' cusps come after their contacts, and so take precedence.
MIDPOINTS = (("molars", "U6", "L6"), ("molars", "UMT", "LMT"), ("incisors", "UIT", "LIT"))
#: The mean angle at Sn from Pn to the columella's skin, in degrees, as ``benchmarks/findings.py`` measures it.
COLUMELLA = 15.6
#: The measurements whose stored values may come from another formula.
REDEFINED = {"Wits", "OP-SN", "nasolabial"}


def bite_plane(p: Points) -> str:
    """The plane that overjet and overbite are measured by."""
    return OCCLUSAL if "molars" in p else FRANKFORT


def _bite_remark(p: Points) -> str:
    return " (by Frankfort)" if bite_plane(p) == FRANKFORT else " (by occlusal plane)"


def _thirds(p: Points) -> np.ndarray:
    return parts(p, "G>Sn", FRANKFORT).imag / parts(p, "Sn>sMe", FRANKFORT).imag


def _nasolabial(p: Points) -> np.ndarray:
    """CL-Detection's Cm lies at the nostril, behind the columella. For such a Cm, or none, Pn tells the tangent."""
    if "Pn" not in p:
        return turn(p, "Sn>Cm", "Sn>Ls") % 360
    ahead_of_tip = turn(p, "Sn>Pn", "Sn>Cm") if "Cm" in p else np.zeros(())
    return turn(p, "Sn>Pn", "Sn>Ls") % 360 - np.where(ahead_of_tip > COLUMELLA / 2, ahead_of_tip, COLUMELLA)


def _lower_face(p: Points) -> np.ndarray:
    """The heights are taken across the palatal plane."""
    return 100 * parts(p, "ANS>Me", "PNS>ANS").imag / parts(p, "N>Me", "PNS>ANS").imag


def _incisor_separation(p: Points) -> np.ndarray:
    gap = parts(p, "LIT>UIT", FRANKFORT) if "Po" in p and "Or" in p else line(p, "LIT>UIT")
    return np.where(gap.real < -1e-9, -1, 1) * np.abs(gap)


@dataclass(frozen=True)
class Formula:
    """``remark`` gives what follows the name, where the points decide how it is measured."""

    name: str
    unit: Unit
    compute: Callable[[Points], np.ndarray]
    remark: Callable[[Points], str] | None = None

    def name_by(self, points: Points) -> str:
        return self.name + (self.remark(with_midpoints(points)) if self.remark else "")


def _of(p: Points, *ids: str) -> np.ndarray:
    return np.sum([FORMULAS[id_].compute(p) for id_ in ids], axis=0)


def _palatal_tilt(p: Points) -> np.ndarray:
    return turn(p, FRANKFORT, "PNS>ANS")


FORMULAS = {
    "SNA": Formula("SNA", DEG, lambda p: angle(p, "N>S", "N>A")),
    "SNB": Formula("SNB", DEG, lambda p: angle(p, "N>S", "N>B")),
    "ANB": Formula("ANB", DEG, lambda p: _of(p, "SNA") - _of(p, "SNB")),
    "ODI": Formula("Overbite depth indicator", DEG, lambda p: angle(p, "Me>Go", "B>A") + _palatal_tilt(p)),
    "APDI": Formula("AP dysplasia indicator", DEG, lambda p: _of(p, "facial-angle", "AB-plane") + _palatal_tilt(p)),
    "FHI": Formula("Facial height index", RATIO, lambda p: length(p, "S>Go") / length(p, "N>Me")),
    "SN-GoGn": Formula("SN to Go-Gn", DEG, lambda p: angle(p, "S>N", "Go>Gn")),
    "MW": Formula("Incisor separation (MW)", MM, _incisor_separation),
    "overjet": Formula("Overjet", MM, lambda p: parts(p, "LIT>UIT", bite_plane(p)).real, _bite_remark),
    "overbite": Formula("Overbite", MM, lambda p: parts(p, "LIT>UIT", bite_plane(p)).imag, _bite_remark),
    "UIT-NA": Formula("Upper incisor tip to NA", MM, lambda p: ahead(p, "UIT", "N>A")),
    "LIT-NB": Formula("Lower incisor tip to NB", MM, lambda p: ahead(p, "LIT", "N>B")),
    "U1-NA": Formula("Upper incisor to NA", DEG, lambda p: turn(p, "UIA>UIT", "N>A")),
    "L1-NB": Formula("Lower incisor to NB", DEG, lambda p: turn(p, "B>N", "LIA>LIT")),
    "interincisal": Formula("Interincisal angle", DEG, lambda p: turn(p, "LIT>LIA", "UIT>UIA") % 360),
    "OP-SN": Formula("Occlusal plane to SN (bisecting)", DEG, lambda p: turn(p, "S>N", OCCLUSAL)),
    "facial-angle": Formula("Facial angle (depth)", DEG, lambda p: angle(p, "Or>Po", "N>Pog")),
    "convexity": Formula("Angle of convexity", DEG, lambda p: turn(p, "N>A", "A>Pog")),
    "AB-plane": Formula("A-B plane angle", DEG, lambda p: turn(p, "A>B", "N>Pog")),
    "FMA": Formula("Frankfort to Go-Me (FMA)", DEG, lambda p: turn(p, FRANKFORT, "Go>Me")),
    "Y-axis": Formula("Y-axis", DEG, lambda p: angle(p, FRANKFORT, "S>Gn")),
    "occlusal-cant": Formula("Cant of occlusal plane", DEG, lambda p: turn(p, FRANKFORT, OCCLUSAL)),
    "L1-OP": Formula("Lower incisor to occlusal plane", DEG, lambda p: 90 + turn(p, OCCLUSAL, "LIA>LIT")),
    "IMPA": Formula("IMPA", DEG, lambda p: angle(p, "Me>Go", "LIA>LIT")),
    "FMIA": Formula("FMIA", DEG, lambda p: angle(p, "Or>Po", "LIT>LIA")),
    "A-NPog": Formula("Convexity at A", MM, lambda p: ahead(p, "A", "N>Pog")),
    "LIT-APog": Formula("Lower incisor tip to A-Pog", MM, lambda p: ahead(p, "LIT", "A>Pog")),
    "maxillary-depth": Formula("Maxillary depth", DEG, lambda p: angle(p, "Or>Po", "N>A")),
    "L1-APog": Formula("Lower incisor to A-Pog", DEG, lambda p: turn(p, "Pog>A", "LIA>LIT")),
    "Li-Eline": Formula("Lower lip to E-line", MM, lambda p: ahead(p, "Li", "Pn>sPog")),
    "A-Nperp": Formula("A to N-perpendicular", MM, lambda p: parts(p, "N>A", FRANKFORT).real),
    "Pog-Nperp": Formula("Pog to N-perpendicular", MM, lambda p: parts(p, "N>Pog", FRANKFORT).real),
    "ANS-Me": Formula("Lower face height (ANS-Me)", MM, lambda p: length(p, "ANS>Me")),
    "Co-A": Formula("Midface length (Co-A)", MM, lambda p: length(p, "Co>A")),
    "Co-Gn": Formula("Mandibular length (Co-Gn)", MM, lambda p: length(p, "Co>Gn")),
    "saddle": Formula("Saddle angle", DEG, lambda p: angle(p, "S>N", "S>Ar")),
    "articular": Formula("Articular angle", DEG, lambda p: angle(p, "Ar>S", "Ar>Go")),
    "gonial": Formula("Gonial angle", DEG, lambda p: angle(p, "Go>Ar", "Go>Me")),
    "bjork-sum": Formula("Sum of the three angles", DEG, lambda p: _of(p, "saddle", "articular", "gonial")),
    "jarabak-ratio": Formula("S-Go / N-Me", PERCENT, lambda p: 100 * _of(p, "FHI")),
    "U1-SN": Formula("Upper incisor to SN", DEG, lambda p: angle(p, "N>S", "UIA>UIT")),
    "Wits": Formula("Wits appraisal (bisecting)", MM, lambda p: parts(p, "B>A", OCCLUSAL).real),
    "SND": Formula("SND", DEG, lambda p: angle(p, "N>S", "N>D")),
    "facial-axis": Formula("Facial axis", DEG, lambda p: angle(p, "N>Ba", "Pt>Gn")),
    "cranial-base": Formula("Cranial base angle", DEG, lambda p: angle(p, "S>N", "S>Ba")),
    "Ls-Eline": Formula("Upper lip to E-line", MM, lambda p: ahead(p, "Ls", "Pn>sPog")),
    "nasolabial": Formula("Nasolabial angle", DEG, _nasolabial),
    "soft-convexity": Formula("Soft-tissue convexity", DEG, lambda p: turn(p, "G>Sn", "Sn>sPog")),
    "H-angle": Formula("Holdaway's H angle", DEG, lambda p: turn(p, "sPog>sN", "sPog>Ls")),
    "facial-thirds": Formula("Middle over lower third", RATIO, _thirds),
    "U1-PP": Formula("Upper incisor to palatal plane", DEG, lambda p: angle(p, "ANS>PNS", "UIA>UIT")),
    "MMPA": Formula("Palatal to mandibular plane", DEG, lambda p: turn(p, "PNS>ANS", "Go>Me")),
    "lower-face": Formula("Lower face height, of the whole", PERCENT, _lower_face),
}

_FORWARD = ("S>N", "Po>Or", "PNS>ANS", "Go>Me", "Go>Gn", "Co>A", "LMT>LIT")
_DOWNWARD = ("N>Me", "N>Pog", "N>B", "N>A", "A>B", "S>Go", "Or>Me", "Or>UIT", "Pn>sPog")


def head_axes(points: Mapping[str, complex]) -> tuple[complex, complex]:
    """Vectors that point roughly forward and down on the head; 0 where the landmarks do not tell."""
    p = {id_: np.asarray(point) for id_, point in points.items() if not np.isnan(point)}
    forward, down = (
        sum(complex(line(p, name)) for name in names if set(name.split(">")) <= p.keys())
        for names in (_FORWARD, _DOWNWARD)
    )
    return forward, down


def faces_left(points: Mapping[str, complex]) -> bool:
    """Whether landmarks are the mirror image of a head that faces right, however it is turned."""
    forward, down = head_axes(points)
    return ((down or 1j) / (forward or 1)).imag < 0


def with_midpoints(p: Points) -> dict[str, np.ndarray]:
    return {**p, **{name: (p[a] + p[b]) / 2 for name, a, b in MIDPOINTS if a in p and b in p}}


def measure(points: Points, formulas: Mapping[str, Formula] = FORMULAS) -> dict[str, np.ndarray]:
    """Every measurement that the landmarks allow. One along a line of no length is NaN."""
    p, values = with_midpoints(points), {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for id_, formula in formulas.items():
            try:
                values[id_] = formula.compute(p)
            except KeyError:  # A landmark is missing.
                continue
    return values
