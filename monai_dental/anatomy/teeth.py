"""The dentition as a table by FDI number, and TeethSEG's 16 positions in the arch.

With the incisors at the bottom of an unmirrored image, positions 1-8 (the paper's T1-T8) run from the central
incisor to the third molar on the image's right, and 9-16 on its left. So they do in a bite: a frontal or side view,
with the upper jaw at the top.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum


class Jaw(StrEnum):
    UPPER = "upper"
    LOWER = "lower"


class Jaws(StrEnum):
    """What a bite shows in place of one jaw."""

    BOTH = "both"


class PhotoView(StrEnum):
    """The five photos of an orthodontic record. Right and left are the patient's."""

    UPPER = "upper"
    LOWER = "lower"
    FRONTAL = "frontal"
    RIGHT = "right"
    LEFT = "left"

    @property
    def jaw(self) -> Jaw | Jaws:
        return Jaw(self) if self in tuple(Jaw) else Jaws.BOTH

    @property
    def title_words(self) -> str:
        return f"{self.capitalize()} {'view' if self.jaw is Jaws.BOTH else 'arch'}"


class Dentition(StrEnum):
    PERMANENT = "permanent"
    MIXED = "mixed"
    DECIDUOUS = "deciduous"


class Side(StrEnum):
    """The patient's."""

    RIGHT = "right"
    LEFT = "left"


class Kind(StrEnum):
    INCISOR = "incisor"
    CANINE = "canine"
    PREMOLAR = "premolar"
    MOLAR = "molar"


@dataclass(frozen=True)
class ToothType:
    """A row of the dentition.

    Attributes:
        order: its place from the midline, from 1.
        successor: for a deciduous tooth, the permanent one that replaces it.
    """

    quadrant: int
    jaw: Jaw
    side: Side
    kind: Kind
    order: int
    name: str
    successor: int | None

    @property
    def deciduous(self) -> bool:
        return self.successor is not None


_QUADRANTS = ((Jaw.UPPER, Side.RIGHT), (Jaw.UPPER, Side.LEFT), (Jaw.LOWER, Side.LEFT), (Jaw.LOWER, Side.RIGHT))
_FRONT = ("central incisor", "lateral incisor", "canine")
_PERMANENT = (*_FRONT, "first premolar", "second premolar", "first molar", "second molar", "third molar")
_DECIDUOUS = tuple(f"deciduous {name}" for name in (*_FRONT, "first molar", "second molar"))

#: 11-48, then 51-85.
DENTITION = {
    10 * quadrant + order: ToothType(
        quadrant,
        jaw,
        side,
        Kind(name.split()[-1]),
        order,
        f"{jaw.capitalize()} {side} {name}",
        10 * (quadrant - len(_QUADRANTS)) + order if names is _DECIDUOUS else None,
    )
    for first, names in ((1, _PERMANENT), (1 + len(_QUADRANTS), _DECIDUOUS))
    for quadrant, (jaw, side) in enumerate(_QUADRANTS, first)
    for order, name in enumerate(names, 1)
}
TOOTH_NAMES = {fdi: tooth.name for fdi, tooth in DENTITION.items()}
#: For a permanent tooth, the deciduous one that it replaces.
PREDECESSORS = {tooth.successor: fdi for fdi, tooth in DENTITION.items() if tooth.successor}
#: The usual age at which each permanent tooth appears, from the central incisor to the third molar.
ERUPTION = {
    Jaw.UPPER: (7.2, 8.3, 11.5, 10.3, 11.3, 6.3, 12.5, 19),
    Jaw.LOWER: (6.3, 7.5, 10.2, 10.5, 11.5, 6.2, 12, 19),
}
#: Every value that an FDI mask can hold, for tables that are indexed by it.
MASK_VALUES = range(max(DENTITION) + 1)

PER_SIDE = len(_PERMANENT)
POSITIONS = tuple(range(1, 2 * PER_SIDE + 1))
#: The positions that mIoU averages: all but the third molars.
SCORED_POSITIONS = tuple(position for position in POSITIONS if position % PER_SIDE)

_HALF_ARCH_MM = ((3.6, 0), (10, -2.2), (15.3, -6.5), (18.7, -13), (21.3, -20), (24, -29), (26.8, -39.5), (28.5, -49))
#: Roughly where each position's centre lies in an upright arch, in mm, with x right and y down.
ARCH_TEMPLATE = (*_HALF_ARCH_MM, *((-x, y) for x, y in _HALF_ARCH_MM))


def arch_order(count: int) -> tuple[int, ...]:
    """Positions 1 to ``count`` from the image's left to its right, where the first half are on its right."""
    return (*range(count, count // 2, -1), *range(1, count // 2 + 1))


ARCH_ORDER = arch_order(len(POSITIONS))


def position_of(fdi: int, bite: bool = False) -> int:
    """The position of an FDI number, in an occlusal view or in a bite. A deciduous tooth has its successor's."""
    tooth = DENTITION[fdi]
    on_the_right = tooth.side is Side.LEFT if bite else tooth.quadrant % 2
    return tooth.order + (0 if on_the_right else PER_SIDE)


def jaw_of(fdi: int) -> Jaw:
    return DENTITION[fdi].jaw


def place_of(fdi: int) -> int:
    """The permanent tooth whose place in the arch a tooth holds."""
    return DENTITION[fdi].successor or fdi


_NUMBERS = {(position_of(fdi, bite), jaw_of(fdi), bite): place_of(fdi) for fdi in DENTITION for bite in (False, True)}


def fdi_of(position: int, jaw: Jaw, bite: bool = False) -> int:
    """The FDI number of the permanent tooth at a position in a jaw."""
    return _NUMBERS[position, jaw, bite]


#: Each jaw's permanent teeth from the patient's right to left, as a chart has them.
CHART_ROWS = {jaw: tuple(fdi_of(position, jaw, bite=True) for position in ARCH_ORDER) for jaw in Jaw}


def other_side(fdi: int) -> int:
    return fdi + (10 if DENTITION[fdi].quadrant % 2 else -10)


def other_jaw(fdi: int) -> int:
    """The number that a tooth of an occlusal view has if the arch is taken for the other jaw's."""
    return fdi + (20 if DENTITION[fdi].jaw is Jaw.UPPER else -20)


def dentition_of(teeth: Collection[int]) -> Dentition | None:
    kinds = {Dentition.DECIDUOUS if DENTITION[fdi].deciduous else Dentition.PERMANENT for fdi in teeth}
    return Dentition.MIXED if len(kinds) > 1 else next(iter(kinds), None)


def fdi_named(name: str) -> int | None:
    """The tooth that a segment's name stands for: ``11``, ``tooth_11``, ``FDI 11``, or the tooth's name."""
    name = " ".join(name.split()).casefold()
    if found := re.match(r"(?:tooth|fdi)?[ _-]?(\d\d)(?![\w.])", name):
        return int(found[1]) if int(found[1]) in TOOTH_NAMES else None
    return next((fdi for fdi, each in TOOTH_NAMES.items() if each.casefold() == name), None)


#: As CSS writes them, in the order of ``DENTITION``. Any two differ by over 20 in CIELAB, and neighbours by over 35.
_COLOURS = """
    faa 087 81f f20 0cf dea f0d f96   b27 17a ca7 0f0 8af f80 9e5 6b7
    a42 6fe f8b 05f 0fa a56 f9f ca3   06c ee0 fcf 763 84c 97a f25 380
    9f9 960 a5a 1f6 f77   9f0 98f 473 ee6 b2a   770 0b5 f1a f63 9a6   c4f 0b0 f48 9b4 fc1
"""
_COLOUR_OF = dict(zip(DENTITION, _COLOURS.split(), strict=True))


def tooth_colour(fdi: int) -> tuple[float, ...]:
    """An RGB colour, from 0 to 1, that no other tooth has."""
    return tuple(int(digit, 16) / 15 for digit in _COLOUR_OF[fdi])
