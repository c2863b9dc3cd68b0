"""What the models and the analysis return.

Coordinates are pixels of the image as a viewer shows it: x right, y down, (0, 0) at the centre of the top-left pixel.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, GetPydanticSchema, computed_field, with_config

from monai_dental.anatomy.images import Image, ImageInfo, Ruler
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import Dentition, Jaw, Jaws, PhotoView
from monai_dental.errors import InputError

Interval = tuple[float, float]

NOTICE = "Research software, not a medical device."
#: The fields of a result that its JSON lacks.
UNSAVED = {"mask", "image_path", "picture", "notation"}
_UNCHECKED = GetPydanticSchema(lambda _, schema_of: schema_of(Any))
_AS_TYPED = ConfigDict(coerce_numbers_to_str=True)


class Unit(StrEnum):
    DEGREES = "deg"
    MM = "mm"
    PERCENT = "%"
    RATIO = "ratio"


class Placer(StrEnum):
    MODEL = "model"
    PERSON = "person"


class Status(StrEnum):
    """What a person did about a point or a tooth. One that they added counts as changed."""

    MODEL = "model"
    CONFIRMED = "confirmed"
    CHANGED = "changed"


@dataclass(frozen=True)
class ModelInfo:
    name: str
    version: str


@dataclass(frozen=True)
class Reorientation:
    """What was done, in this order, to show the image to the model. Results are in the original frame regardless."""

    margins_cropped: bool = False
    quarter_turns: int = 0
    mirrored: bool = False
    inverted: bool = False

    def describe(self) -> list[str]:
        done = {
            "margins cropped": self.margins_cropped,
            f"turned {90 * self.quarter_turns}\N{DEGREE SIGN} clockwise": self.quarter_turns,
            "mirrored to face right": self.mirrored,
            "negative inverted": self.inverted,
        }
        return [text for text, happened in done.items() if happened]


@dataclass(frozen=True)
class Landmark:
    """A point.

    Attributes:
        radius95: holds the true point 95 % of the time. A point that a person placed has none.
        placed_by: None where its file does not tell.
        proposed: where the model put it, by which a later move is known.
    """

    id: str
    name: str
    x: float
    y: float
    radius95: float | None = None
    doubtful: bool = False
    placed_by: Placer | None = field(default=None, compare=False)
    proposed: tuple[float, float] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.x) and math.isfinite(self.y) and 0 <= (self.radius95 or 0) < math.inf):
            raise InputError(f"the position or radius of {self.id} is not a usable number")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status | None:
        if self.placed_by is Placer.PERSON:
            return Status.CONFIRMED if self.proposed and self.is_at(self.proposed) else Status.CHANGED
        return Status.MODEL if self.placed_by else None

    def is_at(self, position: Sequence[float]) -> bool:
        """Whether it differs from a position by no more than a viewer's rounding."""
        return math.dist((self.x, self.y), position) <= 0.05

    def as_a_persons(self) -> "Landmark":
        return replace(self, radius95=None, doubtful=False, placed_by=Placer.PERSON)


@dataclass(frozen=True)
class Measurement:
    """An angle, length or ratio.

    Attributes:
        interval95: the range that the landmarks' uncertainty allows.
        isbi_class: for the eight measurements of the ISBI 2015 challenge, their class there.
    """

    id: str
    name: str
    value: float
    unit: Unit
    interval95: Interval | None = None
    isbi_class: str | None = None


@dataclass(frozen=True)
class Comparison:
    """A measurement against a norm. ``normal`` and ``finding`` are None if no norm is known to fit the patient.

    Attributes:
        note: what a reader must know to weigh the finding.
    """

    id: str
    normal: Interval | None = None
    finding: str | None = None
    note: str | None = field(default=None, compare=False)

    def side(self, value: float) -> int:
        """Whether the measurement's value was found below the norm (-1), in it (0) or above it (1)."""
        return 0 if not self.normal or self.finding == "normal" else 1 if value > self.normal[0] else -1


@dataclass(frozen=True)
class Analysis:
    """A named set of comparisons, and whom its norms describe."""

    name: str
    population: str
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Conclusion:
    """A line of the summary: a topic such as ``Skeletal class``, the verdict, and what that rests on."""

    topic: str
    verdict: str
    evidence: str


@with_config(_AS_TYPED)
@dataclass(frozen=True)
class CephResult:
    """The landmarks of a lateral cephalogram and what follows from them. ``image_path`` is not saved.

    Attributes:
        uncertainty: the mean ``radius95`` in mm. Without a spacing, the film is taken to be of the usual size.
        refusal: why the image would have been refused, if the result was forced.
        picture: the image itself, from which reports are drawn. It is not saved.
        corrected: whether a person moved, added or removed a point of the model's result.
        outside: the ids of the landmarks that the model left out, since they lie outside the film.
        checked: whether a person saved it, changed or not.
        ruler: what was read on the film's own ruler. It gives the spacing if nothing else does.
    """

    task: ClassVar = TaskName.CEPH
    image: ImageInfo
    model: ModelInfo | None
    landmarks: tuple[Landmark, ...]
    measurements: tuple[Measurement, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    sex: Sex | None = None
    corrections: Reorientation = Reorientation()
    warnings: tuple[str, ...] = ()
    image_path: Path | None = field(default=None, compare=False)
    uncertainty: float | None = None
    refusal: str | None = None
    picture: Annotated[Image | None, _UNCHECKED] = field(default=None, compare=False, repr=False)
    patient: Patient | None = field(default=None, compare=False)
    summary: tuple[Conclusion, ...] = field(default=(), compare=False)
    corrected: bool = field(default=False, compare=False)
    outside: tuple[str, ...] = ()
    ruler: Ruler | None = None
    checked: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "checked", self.checked or self.corrected)

    @property
    def ruler_ratio(self) -> float | None:
        """The image's spacing over that which the film's ruler gives, if both are known."""
        if not (self.ruler and self.image.spacing_mm):
            return None
        return self.image.pixel_shape[0] / self.image.calibrated(ruler=self.ruler).pixel_shape[0]

    @property
    def given_image(self) -> ImageInfo:
        """The image without a spacing that was merely read on its ruler."""
        if self.image.spacing_source != "ruler" or not math.isclose(self.ruler_ratio or 0, 1, rel_tol=1e-6):
            return self.image
        width, height = self.image.pixel_shape
        aspect = round(height / width, 9)
        return replace(self.image, spacing_mm=None, spacing_source=None, pixel_aspect=aspect, life_size=False)


@dataclass(frozen=True)
class Tooth:
    fdi: int
    name: str
    area_px: int
    centroid: tuple[float, float]
    confidence: float
    status: Status = Status.MODEL


@with_config(_AS_TYPED)
@dataclass(frozen=True)
class TeethResult:
    """The numbered teeth of an intraoral photo.

    Attributes:
        mirrored: whether the image was assumed to be taken in a mirror.
        quarter_turns: clockwise turns that bring an arch's incisors, or a bite's lower jaw, to the bottom.
        mask: (H, W) FDI numbers, 0 for background. Like ``image_path``, it is not part of the JSON.
        uncertainty: the mean entropy of the tooth pixels' classes, in nats. It ranks one model's results.
        refusal: why the image would have been refused, if the result was forced.
        picture: the image itself, from which reports are drawn. It is not saved.
        corrected: whether a person changed the model's mask.
        checked: whether a person saved it, changed or not.
        view: for one jaw, that jaw.
        dentition: of the teeth that show, or None if the model cannot tell.
        midline_shift: in a frontal view, how far the lower midline lies to the patient's left of the upper, as a share
            of an upper central incisor's width.
        overbite: in a frontal view, the estimated share of the lower incisors' height that the upper ones cover.
            Below 0, the gap between them.
        tooth_width: a tooth's number and its width in mm, as a person stated it.
        measurements: a side view's canine and molar relation, or an occlusal view's crowding.
        summary: those and a frontal view's findings in a clinician's words.
        notation: in which reports write the numbers. It is not saved.
    """

    task: ClassVar = TaskName.TEETH
    image: ImageInfo
    model: ModelInfo
    jaw: Jaw | Jaws
    mirrored: bool
    quarter_turns: int
    teeth: tuple[Tooth, ...]
    warnings: tuple[str, ...] = ()
    mask: Annotated[np.ndarray | None, _UNCHECKED] = field(default=None, compare=False, repr=False)
    image_path: Path | None = field(default=None, compare=False)
    uncertainty: float | None = None
    refusal: str | None = None
    picture: Annotated[Image | None, _UNCHECKED] = field(default=None, compare=False, repr=False)
    patient: Patient | None = field(default=None, compare=False)
    corrected: bool = field(default=False, compare=False)
    view: PhotoView = PhotoView.FRONTAL
    dentition: Dentition | None = None
    midline_shift: float | None = None
    overbite: float | None = None
    notation: Notation = field(default=Notation.FDI, compare=False)
    tooth_width: tuple[int, float] | None = field(default=None, compare=False)
    measurements: tuple[Measurement, ...] = field(default=(), compare=False)
    summary: tuple[Conclusion, ...] = field(default=(), compare=False)
    checked: bool = field(default=False, compare=False)
    given_image = property(lambda self: self.image)

    def __post_init__(self) -> None:
        object.__setattr__(self, "checked", self.checked or self.corrected)
        if self.jaw != Jaws.BOTH:
            object.__setattr__(self, "view", PhotoView(self.jaw))


Result = CephResult | TeethResult
