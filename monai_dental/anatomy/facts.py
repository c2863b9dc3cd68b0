"""What is known of an image besides its marks: whose it is, its scale, and how it was taken."""

import math
from dataclasses import dataclass, field, fields, replace
from datetime import date as Date
from enum import IntEnum
from typing import Annotated, Any

from pydantic import FailFast

from monai_dental.anatomy.images import ImageInfo, Ruler, Spacing
from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.anatomy.slots import Slot
from monai_dental.anatomy.teeth import DENTITION, Dentition, Jaw, PhotoView
from monai_dental.errors import InputError

#: The facts that are the patient's, and the same in all their images.
OF_A_PATIENT = ("name", "id", "birth_date", "sex")
#: The facts that the teeth model can be told, and that show in a mask's numbers.
OF_A_PHOTO = ("jaw", "mirrored", "view", "dentition")
#: Where the first is given, the second does not count from a weaker source.
_REPLACES = (("spacing", "ruler"), ("ruler", "spacing"), ("jaw", "view"), ("view", "jaw"))
_FRONT_TEETH = {fdi for fdi, tooth in DENTITION.items() if tooth.order <= 3}
_LONGEST_TEXT, _EARLIEST = 200, "1900-01-01"


class Source(IntEnum):
    """Who said a fact, the weakest first."""

    #: A camera's clock, which may never have been set.
    CAMERA = -1
    FOLDER_NAME = 0
    IMAGE_FILE = 1
    #: What an option or a manifest said when a result or a label was saved.
    EARLIER_RUN = 2
    OPTION = 3
    MANIFEST = 4
    PERSON = 5


@dataclass(frozen=True)
class Facts:
    """What is None was not said. Dates are as ``2026-12-31``, and ``date`` is the image's.

    Attributes:
        spacing: mm per pixel, in place of the file's.
        ruler: (x1, y1, x2, y2, mm), which takes precedence over a spacing from the same source.
        analysis: the one that the review page shows and reports, if not all.
        tooth_width: a front tooth's FDI number and its width in mm, which gives an occlusal view a scale.
        slot: of a record that is shown and not analysed.
        sources: of each fact that is known.
    """

    name: str | None = None
    id: str | None = None
    birth_date: str | None = None
    sex: Sex | None = None
    date: str | None = None
    spacing: Spacing | None = None
    ruler: Ruler | None = None
    analysis: str | None = None
    jaw: Jaw | None = None
    mirrored: bool | None = None
    view: PhotoView | None = None
    dentition: Dentition | None = None
    tooth_width: tuple[int, float] | None = None
    slot: Slot | None = None
    sources: Annotated[dict[str, Source], FailFast()] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, patient: Patient | None, sex: Sex | None = None) -> "Facts":
        return cls(**vars(patient or Patient()), sex=sex)

    def by(self, source: Source) -> "Facts":
        return replace(self, sources=dict.fromkeys(self.known(), source))

    def known(self, *names: str) -> dict[str, Any]:
        """The facts that were said, or those of the named ones."""
        return {name: value for name in names or FACT_NAMES if (value := getattr(self, name)) is not None}

    def only(self, *names: str) -> "Facts":
        return Facts(**self.known(*names), sources=self.sources)

    def without(self, *names: str) -> "Facts":
        return self.only(*(name for name in FACT_NAMES if name not in names))

    @property
    def patient(self) -> Patient | None:
        patient = Patient(self.name, self.id, self.birth_date, self.date)
        return None if patient == Patient() else patient

    @property
    def age(self) -> int | None:
        """In whole years."""
        age = Patient(birth_date=self.birth_date, date=self.date).age
        return age[0] if age else None

    @property
    def names_a_patient(self) -> bool:
        return bool(self.name or self.id)

    @property
    def description(self) -> str:
        """The patient, in as many words as tell namesakes apart."""
        parts = self.name, self.id and f"ID {self.id}", self.birth_date and f"born {self.birth_date}", self.sex
        return f"{parts[0] or 'no name'} ({rest})" if (rest := ", ".join(filter(None, parts[1:]))) else str(parts[0])

    def contradicts(self, other: "Facts") -> bool:
        """Whether the two differ in ID, birth date or sex, so that even namesakes are two people."""
        pairs = ((self.id, other.id), (self.birth_date, other.birth_date), (self.sex, other.sex))
        return any(mine and theirs and mine.casefold() != theirs.casefold() for mine, theirs in pairs)

    def names_another(self, other: "Facts") -> bool:
        return Patient(self.name, self.id).is_another(Patient(other.name, other.id))

    def is_another(self, other: "Facts") -> bool:
        return self.contradicts(other) or self.names_another(other)

    def calibrated(self, image: ImageInfo) -> ImageInfo:
        return image.calibrated(self.spacing).calibrated(ruler=self.ruler)

    def check(self) -> None:
        """Raise ``InputError`` for what a person cannot have meant."""
        if any(len(text or "") > _LONGEST_TEXT for text in (self.name, self.id, self.analysis)):
            raise InputError(f"a patient's name and ID have at most {_LONGEST_TEXT} characters")
        for day in filter(None, (self.birth_date, self.date)):
            try:
                usual = Date.fromisoformat(day).isoformat() == day
            except ValueError:
                usual = False
            if not usual or day < _EARLIEST:
                raise InputError(f"{day[:20]!r} is not a date with its whole year, such as 2026-12-31")
        if self.birth_date and self.birth_date > Date.today().isoformat():
            raise InputError(f"the birth date {self.birth_date} lies in the future")
        if self.birth_date and self.date and self.date < self.birth_date:
            raise InputError(f"the visit on {self.date} is before the birth date, {self.birth_date}")
        if self.tooth_width and not (self.tooth_width[0] in _FRONT_TEETH and 2 <= self.tooth_width[1] <= 15):
            raise InputError("a tooth's width is that of an incisor or a canine, by its FDI number, and is 2 to 15 mm")
        if self.ruler and not (all(map(math.isfinite, self.ruler)) and self.ruler[4] > 0):
            raise InputError("the distance on the ruler is a number of mm above 0")


FACT_NAMES = tuple(each.name for each in fields(Facts) if each.name != "sources")


def merge(*said: Facts) -> Facts:
    """Each fact from its strongest source. Among equals, the later argument wins."""
    values, sources = dict[str, Any](), dict[str, Source]()
    for facts in said:
        for name, value in facts.known().items():
            if facts.sources[name] >= sources.get(name, min(Source)):
                values[name], sources[name] = value, facts.sources[name]
    for given, other in _REPLACES:
        if given in values and other in values and sources[given] > sources[other]:
            del values[other], sources[other]
    return Facts(**values, sources=sources)
