"""An image as the rest of the package sees it, whatever it came from."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.errors import InputError

Spacing = tuple[float, float]
#: Two points in pixels, and their distance in mm: (x1, y1, x2, y2, mm).
Ruler = tuple[float, float, float, float, float]
Placement = tuple[tuple[float, ...], ...]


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
    placement: Placement | None = field(default=None, compare=False, repr=False)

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


@dataclass(frozen=True, eq=False)
class Image:
    """8-bit ``pixels``, (H, W) or RGB (H, W, 3), as a viewer shows them. Most of the rest is as in ``ImageInfo``.

    Attributes:
        warnings: what in the file was passed over.
        header: of a DICOM image, its data set without the pixels.
        patient: like ``sex``, what that header says.
    """

    pixels: np.ndarray = field(repr=False)
    spacing_mm: Spacing | None = None
    spacing_source: str | None = None
    pixel_aspect: float = 1.0
    life_size: bool = False
    placement: Placement | None = None
    path: Path | None = None
    sha256: str | None = None
    warnings: tuple[str, ...] = ()
    header: Any = field(default=None, repr=False)
    patient: Patient | None = field(default=None, repr=False)
    sex: Sex | None = None

    def __str__(self) -> str:
        return str(self.path or "the image")

    @cached_property
    def pixel_hash(self) -> str:
        """Of every pixel. A lossless copy shares it, also one that stores a grey image in colour."""
        pixels = np.atleast_3d(self.pixels)
        if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in range(1, pixels.shape[2])):
            pixels = pixels[..., :1]
        return hashlib.sha256(str(pixels.shape).encode() + pixels.tobytes()).hexdigest()[:32]

    @property
    def info(self) -> ImageInfo:
        fingerprint = hashlib.sha256(np.atleast_3d(self.pixels)[::3, ::3, 0].tobytes()).hexdigest()[:16]
        geometry = (self.pixels.shape[1], self.pixels.shape[0], self.spacing_mm, self.spacing_source, self.pixel_aspect)
        name = self.path.name if self.path else None
        return ImageInfo(*geometry, name, self.sha256, fingerprint, self.life_size, self.placement)
