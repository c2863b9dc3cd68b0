"""Small pictures for the records sheet: upright, not mirrored, and cropped to the teeth."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.Image import Transpose

from monai_dental.anatomy.arch import orient_arch
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.anatomy.teeth import Jaw
from monai_dental.io.files import reading
from monai_dental.io.images.pixels import check_size

_LONGEST, _LOGO = 560, 400
#: A photo's width over its height, and how much more than the teeth it shows.
_SHAPE, _ROOM = 1.4, 1.16


def preview(image: Image, marks: Result | None) -> bytes:
    """As JPEG. An upper arch has its incisors at the top, so that the patient's right is at the left in all views."""
    picture, mirror, turns = PIL.Image.fromarray(image.pixels), False, 0
    if isinstance(marks, TeethResult) and marks.mask is not None and marks.teeth:
        mirror, turns = orient_arch({each.fdi: np.array(each.centroid) for each in marks.teeth})
        turns += 2 * (marks.jaw == Jaw.UPPER)
        picture = picture.crop(_around(marks.mask, 1 / _SHAPE if turns % 2 else _SHAPE))
    sides = np.multiply(picture.size, image.info.pixel_shape)
    width, height = (sides * min(_LONGEST, max(picture.size)) / sides.max()).round().clip(1).astype(int).tolist()
    picture = picture.resize((width, height), PIL.Image.Resampling.BILINEAR, reducing_gap=2)
    picture = (picture.transpose(Transpose.FLIP_LEFT_RIGHT) if mirror else picture).rotate(-90 * turns, expand=True)
    if isinstance(marks, CephResult):
        picture = picture.rotate(-90 * marks.corrections.quarter_turns, expand=True)
        picture = picture.transpose(Transpose.FLIP_LEFT_RIGHT) if marks.corrections.mirrored else picture
    picture.save(file := BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def _around(mask: np.ndarray, shape: float) -> tuple[int, int, int, int]:
    ends = np.array([np.flatnonzero(mask.any(axis))[[0, -1]] for axis in (0, 1)]).T
    whole, spans = np.array(mask.shape[::-1]), _ROOM * (ends[1] - ends[0] + 1)
    size = np.minimum(np.maximum(spans, spans[::-1] * (shape, 1 / shape)), whole).astype(int)
    left, top = np.clip(ends.mean(axis=0) - size / 2, 0, whole - size).astype(int).tolist()
    return left, top, left + int(size[0]), top + int(size[1])


def read_logo(path: Path) -> str:
    """Small and on white, as ``ReportSettings`` keeps it."""
    with reading(path, "a logo"), PIL.Image.open(path, formats=("PNG", "JPEG", "WEBP", "BMP", "GIF")) as opened:
        check_size(*opened.size)
        picture = PIL.ImageOps.exif_transpose(opened).convert("RGBA")
    picture.thumbnail((_LOGO, _LOGO))
    PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture).convert("RGB").save(
        file := BytesIO(), "PNG"
    )
    return b64encode(file.getvalue()).decode()
