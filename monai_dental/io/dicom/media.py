"""A patient's CD, or a copy of one: its DICOMDIR tells the images from the viewer's icons and previews."""

import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import pydicom
from pydicom.filereader import read_file_meta_info
from pydicom.misc import is_dicom

from monai_dental.io.files import path_parts
from monai_dental.io.images.raster import is_from_a_camera


def is_dicomdir(name: str) -> bool:
    return name.upper().removesuffix(";1").rstrip(".") == "DICOMDIR"


def is_unlisted(path: Path, dicomdir: Path) -> bool:
    """Whether a file below a DICOMDIR is neither listed there, nor a photo that somebody has added."""
    listed = _listed(dicomdir, dicomdir.stat().st_mtime_ns)
    return bool(listed) and _file_id(path.relative_to(dicomdir.parent)) not in listed and not is_from_a_camera(path)


def _file_id(path: str | Path) -> tuple[str, ...]:
    """A copy may have ISO 9660's version after the name, or a suffix that a person added."""
    return tuple(part.removesuffix(";1").rstrip(".").removesuffix(".dcm") for part in path_parts(path))


@lru_cache(maxsize=16)
def _listed(dicomdir: Path, modified: int) -> set[tuple[str, ...]]:
    """A DICOMDIR that is damaged, or whose files are all gone, says nothing."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # pydicom raises every kind of exception.
        ids = filter(None, (each.get("ReferencedFileID") for each in pydicom.dcmread(dicomdir).DirectoryRecordSequence))
        listed = {_file_id(each if isinstance(each, str) else "/".join(each)) for each in ids}
        return listed & {_file_id(path.relative_to(dicomdir.parent)) for path in dicomdir.parent.rglob("*")}
    return set()


def other_object(path: Path) -> str | None:
    """What a DICOM file holds, if it says that this is no image: a report, say, or a presentation state."""
    with suppress(Exception):  # Reading it as an image will name the cause.
        kind = read_file_meta_info(path).MediaStorageSOPClassUID if is_dicom(path) else None
        if kind and kind.keyword and "Image" not in kind.keyword:
            return kind.name.removesuffix(" Storage")
    return None
