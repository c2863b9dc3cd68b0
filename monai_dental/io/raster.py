"""PNG, JPEG, BMP, TIFF, WebP and HEIC, through Pillow."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif

from monai_dental.errors import InputError
from monai_dental.io.image import MAX_MEGAPIXELS, Image, check_size, to_8_bits

SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif")
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "HEIF")

pillow_heif.register_heif_opener()


def read_raster(path: Path) -> Image:
    """Read a picture with its EXIF orientation applied and transparent parts black. DPI is not a spacing."""
    try:
        # Given a path instead of a stream, Pillow maps an uncompressed TIFF into memory and garbles a turned one.
        with path.open("rb") as stream, PIL.Image.open(stream, formats=_FORMATS) as file:
            check_size(*file.size)
            picture = PIL.ImageOps.exif_transpose(file)
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"the image is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError("it is damaged, or not PNG, JPEG, BMP, TIFF, WebP, HEIC, DICOM, NRRD or NIfTI") from error
    if picture.mode.startswith(("I", "F")):
        return Image(to_8_bits(np.asarray(picture)))
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return Image(np.array(picture.convert(mode)))
