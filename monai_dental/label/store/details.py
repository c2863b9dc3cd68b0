"""What can be said of an image besides its label: whose it is, its scale, and how it was taken."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date as Date
from pathlib import Path
from typing import Any

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.images import Image, ImageInfo, Spacing
from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.anatomy.results import CephResult
from monai_dental.anatomy.teeth import Dentition, Jaw, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.manifest import Facts

_LONGEST_TEXT = 200
#: The fields that the teeth model can be told, and that show in a mask's numbers.
OF_A_PHOTO = ("jaw", "mirrored", "view", "dentition")


@dataclass(frozen=True)
class Details:
    """A submission's record holds, as ``details``, those that a person set.

    Attributes:
        spacing: mm per pixel, in place of the file's.
        ruler: (x1, y1, x2, y2, mm), which takes precedence over the spacing.
        analysis: the one that is shown and reported, if not all.
    """

    name: str | None = None
    id: str | None = None
    birth_date: str | None = None
    date: str | None = None
    sex: Sex | None = None
    spacing: Spacing | None = None
    ruler: tuple[float, float, float, float, float] | None = None
    analysis: str | None = None
    jaw: Jaw | None = None
    mirrored: bool = False
    view: PhotoView | None = None
    dentition: Dentition | None = None

    def check(self) -> None:
        """Raise ``InputError`` for what a person cannot have meant."""
        if any(len(text or "") > _LONGEST_TEXT for text in (self.name, self.id)):
            raise InputError(f"a patient's name and ID have at most {_LONGEST_TEXT} characters")
        for day in filter(None, (self.birth_date, self.date)):
            try:
                usual = Date.fromisoformat(day).isoformat() == day
            except ValueError:
                usual = False
            if not usual:
                raise InputError(f"{day[:20]!r} is not a date such as 2026-12-31")
        if self.ruler and not (all(map(math.isfinite, self.ruler)) and self.ruler[4] > 0):
            raise InputError("the distance on the ruler is a number of mm above 0")

    def beyond(self, given: "Details") -> dict[str, Any]:
        """The fields that differ from what was given anyway."""
        return {key: value for key, value in asdict(self).items() if value != getattr(given, key)}

    def updated(self, fields: Mapping[str, Any]) -> "Details":
        """With fields as JSON holds them."""
        kinds: dict[str, Any] = {
            "sex": Sex,
            "jaw": Jaw,
            "view": PhotoView,
            "dentition": Dentition,
            "spacing": tuple,
            "ruler": tuple,
        }
        typed = {key: kinds[key](value) if value and key in kinds else value for key, value in fields.items()}
        return replace(self, **{key: value for key, value in typed.items() if key in self.__dataclass_fields__})

    @property
    def patient(self) -> Patient | None:
        patient = Patient(self.name or None, self.id or None, self.birth_date or None, self.date or None)
        return None if patient == Patient() else patient

    def calibrated(self, image: ImageInfo) -> ImageInfo:
        return image.calibrated(self.spacing).calibrated(ruler=self.ruler)

    def analysed(self, result: CephResult, norms: Path | None = None) -> CephResult:
        """A film's landmarks, measured at this scale for this patient."""
        result = replace(result, image=self.calibrated(result.image), patient=self.patient)
        return add_analysis(result, self.sex, load_norms(norms))


def stated_details(facts: Facts) -> dict[str, Any]:
    """The fields that a manifest's row has."""
    fields = asdict(facts)
    fields |= fields.pop("patient")
    return {key: value for key, value in fields.items() if value is not None}


def own_details(image: Image) -> dict[str, Any]:
    """The fields that an image's file has."""
    return stated_details(Facts(image.patient or Patient(), image.sex))
