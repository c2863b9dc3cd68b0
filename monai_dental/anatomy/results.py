"""What the models and the analysis return.

Coordinates are pixels of the image as a viewer shows it: x right, y down, (0, 0) at the centre of the top-left pixel.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from monai_dental.anatomy.teeth import Jaw
from monai_dental.errors import InputError

Spacing = tuple[float, float]
Interval = tuple[float, float]

NOTICE = "Research software, not a medical device."


@dataclass(frozen=True)
class ImageInfo:
    """An image's geometry and identity. The size is None for landmarks that came without their image.

    Attributes:
        spacing_mm: a pixel's width and height, or None when unknown.
        pixel_aspect: a pixel's height over its width. It matters only where the spacing is unknown.
        name: the file's name.
        sha256: of the file's bytes.
        fingerprint: a hash of the pixels, which a lossless copy in another format shares.
        life_size: whether the spacing is known to allow for the X-ray's enlargement.
        placement: for a file that has them, its steps along x, y and z and then its origin, each in LPS.
    """

    width: int | None = None
    height: int | None = None
    spacing_mm: Spacing | None = None
    spacing_source: str | None = None
    pixel_aspect: float = 1.0
    name: str | None = field(default=None, compare=False)
    sha256: str | None = field(default=None, compare=False, repr=False)
    fingerprint: str | None = field(default=None, compare=False, repr=False)
    life_size: bool = field(default=False, compare=False)
    placement: tuple[tuple[float, ...], ...] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in self.pixel_shape) or len(self.pixel_shape) != 2:
            raise InputError(f"a spacing is one or two positive numbers of mm per pixel, got {self.pixel_shape}")

    @property
    def pixel_shape(self) -> Spacing:
        """A pixel's width and height: in mm where that is known, and else in pixel widths."""
        return self.spacing_mm or (1.0, self.pixel_aspect)

    @property
    def affine(self) -> np.ndarray:
        """(4, 4), from (column, row, 0, 1) to where 3D Slicer shows that pixel, in LPS."""
        affine = np.diag([*self.pixel_shape, 1.0, 1.0])
        if self.placement:
            affine[:3] = np.transpose(self.placement)
        return affine

    def to_world(self, pixels: ArrayLike) -> np.ndarray:
        """(..., 2) in pixels to (..., 3) in LPS."""
        return np.asarray(pixels) @ self.affine[:3, :2].T + self.affine[:3, 3]

    def to_pixels(self, positions: ArrayLike) -> np.ndarray:
        """(..., 3) in LPS to the pixels (..., 2) that they lie on, or over."""
        return (np.asarray(positions) - self.affine[:3, 3]) @ np.linalg.pinv(self.affine[:3, :2]).T

    def calibrated(
        self, spacing: float | Sequence[float] | None = None, ruler: Sequence[float] | None = None, source: str = "user"
    ) -> "ImageInfo":
        """Override the spacing, with mm per pixel (one value, or x and y) or a ruler (x1, y1, x2, y2, mm)."""
        if spacing is not None and ruler is not None:
            raise InputError("give a spacing or a ruler, not both")
        width, height = self.pixel_shape
        if ruler is not None:
            x1, y1, x2, y2, distance = ruler
            length = math.hypot((x2 - x1) * width, (y2 - y1) * height)
            if not length > 0:
                raise InputError("the ruler's two points must differ")
            width, height, source = width * distance / length, height * distance / length, "ruler"
        elif spacing is not None:
            width, height = np.broadcast_to(spacing, 2).astype(float).tolist()
        else:
            return self
        life_size = source == "ruler" or (self.life_size and (width, height) == self.spacing_mm)
        return replace(self, spacing_mm=(width, height), spacing_source=source, pixel_aspect=1.0, life_size=life_size)

    def is_same(self, other: "ImageInfo") -> bool | None:
        """Whether both are one picture; None if either does not say which it is."""
        pairs = ((self.sha256, other.sha256), (self.fingerprint, other.fingerprint))
        known = [mine == theirs for mine, theirs in pairs if mine and theirs]
        return any(known) if known else None


@dataclass(frozen=True)
class ModelInfo:
    name: str
    version: str


@dataclass(frozen=True)
class Corrections:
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
        placed_by: ``model`` or ``person``; None where its file does not tell.
        proposed: where the model put it, by which a later move is known.
    """

    id: str
    name: str
    x: float
    y: float
    radius95: float | None = None
    doubtful: bool = False
    placed_by: str | None = field(default=None, compare=False)
    proposed: tuple[float, float] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.x) and math.isfinite(self.y) and 0 <= (self.radius95 or 0) < math.inf):
            raise InputError(f"the position or radius of {self.id} is not a usable number")

    def is_at(self, position: Sequence[float]) -> bool:
        """Whether it differs from a position by no more than a viewer's rounding."""
        return math.dist((self.x, self.y), position) <= 0.05

    def as_a_persons(self) -> "Landmark":
        return replace(self, radius95=None, doubtful=False, placed_by="person")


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
    unit: str
    interval95: Interval | None = None
    isbi_class: str | None = None


@dataclass(frozen=True)
class Comparison:
    """A measurement against a norm. ``normal`` and ``finding`` are None when the norm depends on an unknown sex.

    Attributes:
        note: what a reader must know to weigh the finding.
    """

    id: str
    normal: Interval | None
    finding: str | None
    note: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Analysis:
    """A named set of comparisons, and whom its norms describe."""

    name: str
    population: str
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class CephResult:
    """The landmarks of a lateral cephalogram and what follows from them. ``image_path`` is not saved.

    Attributes:
        uncertainty: the mean ``radius95`` in mm. Without a spacing, the film is taken to be of the usual size.
        refusal: why the image would have been refused, if the result was forced.
    """

    image: ImageInfo
    model: ModelInfo | None
    landmarks: tuple[Landmark, ...]
    measurements: tuple[Measurement, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    sex: str | None = None
    corrections: Corrections = Corrections()
    warnings: tuple[str, ...] = ()
    image_path: Path | None = field(default=None, compare=False)
    uncertainty: float | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Tooth:
    fdi: int
    name: str
    area_px: int
    centroid: tuple[float, float]
    confidence: float


@dataclass(frozen=True)
class TeethResult:
    """The numbered teeth of an occlusal image.

    Attributes:
        mirrored: whether the image was assumed to be taken in a mirror.
        quarter_turns: clockwise turns that bring the incisors to the bottom of the image.
        mask: (H, W) FDI numbers, 0 for background. Like ``image_path``, it is not part of the JSON.
        uncertainty: the mean entropy of the tooth pixels' classes, in nats. It ranks one model's results.
        refusal: why the image would have been refused, if the result was forced.
    """

    image: ImageInfo
    model: ModelInfo
    jaw: Jaw
    mirrored: bool
    quarter_turns: int
    teeth: tuple[Tooth, ...]
    warnings: tuple[str, ...] = ()
    mask: np.ndarray | None = field(default=None, compare=False, repr=False)
    image_path: Path | None = field(default=None, compare=False)
    uncertainty: float | None = None
    refusal: str | None = None


Result = CephResult | TeethResult


def forced_warning(refusal: str | None) -> tuple[str, ...]:
    return (f"Forced, although {refusal}. Do not rely on this result.",) if refusal else ()
