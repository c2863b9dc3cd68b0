"""Writing a tooth's number as its reader is used to. Files always hold FDI numbers."""

from collections.abc import Iterable
from enum import StrEnum
from string import ascii_uppercase

from monai_dental.anatomy.teeth import DENTITION


class Notation(StrEnum):
    FDI = "fdi"
    UNIVERSAL = "universal"
    PALMER = "palmer"

    @property
    def label(self) -> str:
        return self.upper() if self is Notation.FDI else self.capitalize()

    def listed(self, teeth: Iterable[int]) -> str:
        return ", ".join(map(self.of, teeth))

    def of(self, fdi: int) -> str:
        """Palmer's quadrant is written in letters, as in ``UR6`` and ``LLE``, since its brackets are not text."""
        tooth = DENTITION[fdi]
        if self is Notation.PALMER:
            place = ascii_uppercase[tooth.order - 1] if tooth.deciduous else tooth.order
            return f"{tooth.jaw[0]}{tooth.side[0]}{place}".upper()
        if self is Notation.UNIVERSAL:
            count, quadrant = 5 if tooth.deciduous else 8, (tooth.quadrant - 1) % 4
            index = quadrant * count + (tooth.order - 1 if quadrant % 2 else count - tooth.order)
            return ascii_uppercase[index] if tooth.deciduous else str(index + 1)
        return str(fdi)
