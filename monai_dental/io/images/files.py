"""The one image reader, for both tasks, in training and inference."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path

from pydicom.misc import is_dicom

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.io.files import file_digest, reading
from monai_dental.io.images import dicom, metaimage, nifti, nrrd, raster

_READERS = {
    **dict.fromkeys(raster.SUFFIXES, raster.read_raster),
    **dict.fromkeys(dicom.SUFFIXES, dicom.read_dicom),
    **dict.fromkeys(nifti.SUFFIXES, nifti.read_nifti),
    **dict.fromkeys(nrrd.SUFFIXES, nrrd.read_nrrd),
    **dict.fromkeys(metaimage.SUFFIXES, metaimage.read_metaimage),
}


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
        image = (dicom.read_dicom if is_dicom(path) else _READERS.get(_suffix(path), raster.read_raster))(path)
        return replace(image, path=path, sha256=identify(path).sha256)


def identify(path: Path) -> ImageInfo:
    """Which picture a file holds, without decoding it. The pixels of an ``.mhd`` count, though they lie elsewhere."""
    with reading(path, "an image"):
        files = metaimage.header_and_pixels(path) if _suffix(path) == ".mhd" else [path]
        return ImageInfo(name=path.name, sha256=file_digest(*files))
