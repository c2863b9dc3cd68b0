"""The one image reader, for both tasks, in training and inference."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path

from pydicom.misc import is_dicom

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.errors import InputError
from monai_dental.io.files import file_digest, reading
from monai_dental.io.images import dicom, metaimage, nifti, nrrd, raster

_READERS = {
    **dict.fromkeys(raster.SUFFIXES, raster.read_raster),
    **dict.fromkeys(dicom.SUFFIXES, dicom.read_dicom),
    **dict.fromkeys(nifti.SUFFIXES, nifti.read_nifti),
    **dict.fromkeys(nrrd.SUFFIXES, nrrd.read_nrrd),
    **dict.fromkeys(metaimage.SUFFIXES, metaimage.read_metaimage),
}
#: Pictures that people keep among their images, and that are not read.
_UNREAD = {
    "camera RAW; export it as JPEG or TIFF": ".dng .cr2 .cr3 .crw .nef .nrw .arw .srf .sr2 .raf .orf .rw2 .pef .srw",
    "PDF; export its image as PNG or JPEG": ".pdf",
    "a picture format that is not read; export it as PNG or JPEG": ".psd .xcf .jxl .jxr .svg .eps .emf .wmf .pcx .tga",
    "a packed folder; unpack it": ".zip .7z .rar .iso",
}


def unread_format(path: Path) -> str | None:
    """What such a file is, and what to do about it."""
    return next((cause for cause, suffixes in _UNREAD.items() if path.suffix.lower() in suffixes.split()), None)


def _suffix(path: Path) -> str:
    return next((suffix for suffix in _READERS if path.name.lower().endswith(suffix)), "")


def image_stem(path: Path) -> str:
    """The file's name without its image suffix. A DICOM file named by its UID keeps all of it."""
    return path.name[: len(path.name) - len(_suffix(path))]


def is_image(path: Path) -> bool:
    """Whether a file in a folder is meant as an image: by its suffix, or by DICOM's signature."""
    return bool(_suffix(path)) or (path.name.upper() != "DICOMDIR" and is_dicom(path))


def read_image(path: str | PathLike[str]) -> Image:
    """Read an image as a viewer shows it, with its spacing if the file has a real one. Raises ``InputError``."""
    path = Path(path)
    with reading(path, "an image"), warnings.catch_warnings(action="ignore"):  # Decoders warn of harmless quirks.
        if (cause := unread_format(path)) and not is_dicom(path):  # A RAW file is a TIFF that starts with a thumbnail.
            raise InputError(f"it is {cause}")
        image = (dicom.read_dicom if is_dicom(path) else _READERS.get(_suffix(path), raster.read_raster))(path)
        return replace(image, path=path, sha256=identify(path).sha256)


def identify(path: Path) -> ImageInfo:
    """Which picture a file holds, without decoding it. The pixels of an ``.mhd`` count, though they lie elsewhere."""
    with reading(path, "an image"):
        files = metaimage.header_and_pixels(path) if _suffix(path) == ".mhd" else [path]
        return ImageInfo(name=path.name, sha256=file_digest(*files))
