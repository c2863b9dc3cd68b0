"""PNG, JPEG, BMP, TIFF, WebP, HEIC, AVIF, JPEG 2000 and GIF, through Pillow."""

import re
from contextlib import suppress
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT

from monai_dental.anatomy.images import Image
from monai_dental.anatomy.patients import Patient
from monai_dental.errors import InputError
from monai_dental.io.images.colour import in_srgb
from monai_dental.io.images.pixels import MAX_MEGAPIXELS, check_size, to_8_bits

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif"),
    *(".avif", ".jp2", ".j2k", ".jpf", ".jpx", ".gif"),
)
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "GIF")
#: Where the clocks of cameras start when nobody has set them.
_UNSET_CLOCKS = ("1970-01-01", "1980-01-01", "2000-01-01")
_UNSIGNED, _SIGNED, _WHITE_IS_ZERO = 1, 2, 0  # Values of TIFF's tags.

pillow_heif.register_heif_opener()


def read_raster(path: Path) -> Image:
    """With its EXIF orientation and colour profile applied, and transparent parts black. DPI is not a spacing."""
    try:
        # Given a path instead of a stream, Pillow maps an uncompressed TIFF into memory and garbles a turned one.
        with path.open("rb") as stream, PIL.Image.open(stream, formats=_FORMATS) as file:
            return pillow_image(file)
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"the image is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(
            "it is damaged, or not PNG, JPEG, BMP, TIFF, WebP, HEIC, AVIF, GIF, DICOM, NRRD, NIfTI or MetaImage"
        ) from error


def pillow_image(file: PIL.Image.Image) -> Image:
    check_size(*file.size)
    tags, profile = dict(getattr(file, "tag_v2", {})), file.info.get("icc_profile")
    patient = Patient(date=day) if (day := _day_taken(file)) else None
    # Each copy of a film takes as long as decoding it.
    picture = PIL.ImageOps.exif_transpose(file) if file.getexif().get(Base.Orientation, 1) != 1 else file
    if picture.mode.startswith(("I", "F")) or (picture.mode == "L" and _SIGNED in tags.get(SAMPLEFORMAT, ())):
        return Image(_grey_levels(np.asarray(picture), tags), patient=patient)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    picture = in_srgb(picture if picture.mode in (mode, "CMYK") else picture.convert(mode), profile)
    return Image(np.array(picture if picture.mode == mode else picture.convert(mode)), patient=patient)


def _day_taken(file: PIL.Image.Image) -> str | None:
    """From EXIF's DateTimeOriginal. Its DateTime is when the file was last edited."""
    exif = file.getexif()
    text = exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal) or exif.get(Base.DateTimeOriginal)
    with suppress(ValueError):
        day = date.fromisoformat(re.sub(r"\D", "", str(text))[:8])
        if date(1900, 1, 1) <= day <= date.today() and day.isoformat() not in _UNSET_CLOCKS:
            return day.isoformat()
    return None


def is_from_a_camera(path: Path) -> bool:
    with suppress(Exception), PIL.Image.open(path, formats=_FORMATS) as file:  # Decoders raise every kind.
        return bool(_day_taken(file))
    return False


def as_jpeg(image: Image, longest: int, quality: int) -> bytes:
    """With square pixels, if it has to be made smaller."""
    picture, (width, height) = PIL.Image.fromarray(image.pixels), image.spacing_mm or (1, image.pixel_aspect)
    if max(picture.size) > longest:
        sides = picture.width * width, picture.height * height
        size = (max(1, round(side * longest / max(sides))) for side in sides)
        picture = picture.resize((next(size), next(size)), PIL.Image.Resampling.BILINEAR, reducing_gap=2)
    picture.save(file := BytesIO(), "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def _grey_levels(values: np.ndarray, tags: dict[int, Any]) -> np.ndarray:
    """Pillow has no signed 8-bit or unsigned 32-bit mode, and inverts a WhiteIsZero TIFF only up to 8 bits."""
    if values.dtype == np.uint8:
        return values ^ 0x80
    if tags.get(BITSPERSAMPLE) == (32,) and _UNSIGNED in tags.get(SAMPLEFORMAT, (_UNSIGNED,)):
        values = values.view(np.uint32)
    return 255 - to_8_bits(values) if tags.get(PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO else to_8_bits(values)
