"""What a clinic sets once for its case reports."""

from dataclasses import dataclass
from enum import StrEnum

from monai_dental.anatomy.notation import Notation
from monai_dental.errors import InputError

_LONGEST_NAME = 120


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"

    @property
    def size(self) -> tuple[float, float]:
        """In mm, lying."""
        return (297, 210) if self is Paper.A4 else (279.4, 215.9)


@dataclass(frozen=True)
class ReportSettings:
    """
    Attributes:
        logo: a PNG file in Base64.
        analysis: the one beside the tracing.
    """

    clinic: str = ""
    logo: str = ""
    paper: Paper = Paper.A4
    notation: Notation = Notation.FDI
    analysis: str = "Steiner"

    def __post_init__(self) -> None:
        if len(self.clinic) > _LONGEST_NAME:
            raise InputError(f"the clinic's name has at most {_LONGEST_NAME} characters")
