"""Saving a result in the chosen formats."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.misc import is_dicom

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.results import Result
from monai_dental.errors import InputError
from monai_dental.io.formats import DEFAULT_FORMATS, FORMATS, WRAPPED_IMAGE
from monai_dental.io.images.dicom import write_dicom
from monai_dental.io.images.files import read_image
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.io.ledger import Ledger, Origin
from monai_dental.io.result_json import result_content, write_result
from monai_dental.records.unrecorded import open_ledger
from monai_dental.reports.page import Page
from monai_dental.tasks import get_task
from monai_dental.tasks.outputs import own_writers, report_page, to_dicom

logger = logging.getLogger(__name__)


def save(result: Result, stem: str | PathLike[str], formats: Collection[str] | None = None) -> list[Path]:
    """Write a result's files, each atomically, and return their paths.

    A file that somebody edited, or that is not ours, is kept: the new one is then named like ``xray.new.json``.

    Args:
        stem: the files' path without a suffix: ``out/xray`` gives ``out/xray.json``, ``out/xray.pdf`` and so on.
        formats: names such as ``json`` and ``pdf``; by default, the command's. ``csv`` belongs to batches only.
    """
    suffixes, ledger = suffixes_of(result, formats), open_ledger(Path(stem))
    paths = map(ledger.file, suffixes.values())
    if result.image_path and any(path.exists() and path.samefile(result.image_path) for path in paths):
        raise InputError("saving under this name would overwrite the image", result.image_path)
    written = write_files(result, ledger, suffixes)
    for line in filter(None, map(ledger.detour, suffixes.values(), written)):
        logger.warning(line)
    return written


def report_ledger(stem: Path) -> Ledger:
    return Ledger(stem, record=f"{stem.name}.report")


def write_report(
    stem: Path, suffixes: Iterable[str], writer: Callable[[Path], None], images: Sequence[ImageInfo], anonymous: bool
) -> list[str]:
    """Write the files of a report on several images. Returns a line for each file that had to be kept."""
    ledger, origin = report_ledger(stem), Origin(anonymous=anonymous)
    ledger.subject = {"images": [image.sha256 for image in images]}
    return [line for suffix in suffixes if (line := ledger.detour(suffix, ledger.write(suffix, writer, origin)))]


def suffixes_of(result: Result, formats: Collection[str] | None) -> dict[str, str]:
    """The suffix of each file that these formats need, in the order of writing."""
    suffixes, formats = FORMATS[result.task], DEFAULT_FORMATS[result.task] if formats is None else formats
    if unknown := set(formats) - suffixes.keys():
        raise InputError(f"{min(unknown)!r} is not one of the formats {', '.join(suffixes)}")
    if (needy := set(formats) & {"image", "dcm"}) and not (result.picture or result.image_path):
        raise InputError(f"the format {min(needy)!r} needs the image")
    wrapped = "dcm" in formats and (
        result.picture.header is None if result.picture else not is_dicom(result.image_path or "")
    )
    # JSON goes last, so that its presence shows that the other files are complete.
    chosen = {name: suffixes[name] for name in sorted(formats, key=lambda name: (name == "json", name))}
    return ({"wrapped": WRAPPED_IMAGE} if wrapped else {}) | chosen


def write_files(
    result: Result, ledger: Ledger, suffixes: dict[str, str], source: Path | None = None, origin: Origin | None = None
) -> list[Path]:
    """Write the files, and record what they are about: the result's image, and the input that it came from."""
    image = result.image
    nameless = image.fingerprint and not image.name  # It was made anonymous, or never was a file.
    places = {"image": ledger.subject["image"]} if "image" in ledger.subject and image.name else {}
    ledger.subject = {"task": result.task, "sha256": image.sha256, "fingerprint": image.fingerprint, **places}
    for key, path in (("image", result.image_path), ("source", source)):
        if path and not nameless:
            ledger.locate(key, path)
    writers = _writers(result, "" if nameless else image.name or (result.image_path or ledger.stem).name)
    return [ledger.write(suffix, writers[name], origin) for name, suffix in suffixes.items()]


def _writers(result: Result, title: str) -> dict[str, Callable[[Path], None]]:
    @cache
    def picture() -> Image:
        return result.picture or read_image(result.image_path or "")

    def pixels() -> np.ndarray | None:
        return picture().pixels if result.picture or result.image_path else None

    @cache
    def page() -> Page:
        return report_page(result, title, pixels())

    @cache
    def dicom() -> tuple[Dataset, Dataset]:
        """The image, and the SR or SEG that refers to it. The same result gets the same UID."""
        from monai_dental.io.dicom.source import derived_uid, source_of  # highdicom takes a second to import.

        source = source_of(picture(), result.image.spacing_mm, get_task(result.task).modalities[0])
        return source, to_dicom(result, source, derived_uid(str(source.SOPInstanceUID), result_content(result)))

    return own_writers(result, pixels) | {
        "json": lambda path: write_result(result, path),
        "png": lambda path: page().save(path),
        "pdf": lambda path: page().save(path),
        "image": lambda path: write_nrrd(picture().pixels, result.image, path),
        "wrapped": lambda path: write_dicom(dicom()[0], path),
        "dcm": lambda path: write_dicom(dicom()[1], path),
    }
