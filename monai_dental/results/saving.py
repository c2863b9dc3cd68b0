"""Saving a result in the chosen formats."""

import logging
from collections.abc import Callable, Collection
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydicom import Dataset
from pydicom.misc import is_dicom

from monai_dental.anatomy.results import CephResult, Result
from monai_dental.errors import InputError
from monai_dental.io.dicom import write_dicom
from monai_dental.io.images import read_image
from monai_dental.io.landmark_csv import write_landmark_csv
from monai_dental.io.ledger import Ledger
from monai_dental.io.markups import write_markups
from monai_dental.io.masks import write_mask
from monai_dental.io.nifti import write_nifti
from monai_dental.io.nrrd import write_nrrd, write_segmentation
from monai_dental.io.result_json import write_result
from monai_dental.reports.ceph import ceph_page
from monai_dental.reports.formats import CEPH_DEFAULTS, CEPH_FORMATS, TEETH_DEFAULTS, TEETH_FORMATS, WRAPPED_IMAGE
from monai_dental.reports.teeth import teeth_page
from monai_dental.results.unrecorded import open_ledger

if TYPE_CHECKING:
    from monai_dental.reports.page import Page

logger = logging.getLogger(__name__)


def save(result: Result, stem: str | PathLike[str], formats: Collection[str] | None = None) -> list[Path]:
    """Write a result's files, each atomically, and return their paths.

    A file that somebody edited, or that is not ours, is kept: the new one is then named like ``xray.new.json``.

    Args:
        stem: the files' path without a suffix: ``out/xray`` gives ``out/xray.json``, ``out/xray.pdf`` and so on.
        formats: names as for ``--formats``; by default, the command's. ``csv`` belongs to batches only.
    """
    suffixes, ledger = suffixes_of(result, formats), open_ledger(Path(stem))
    paths = map(ledger.file, suffixes.values())
    if result.image_path and any(path.exists() and path.samefile(result.image_path) for path in paths):
        raise InputError("saving under this name would overwrite the image", result.image_path)
    written = write_files(result, ledger, suffixes)
    for line in filter(None, map(ledger.detour, suffixes.values(), written)):
        logger.warning(line)
    return written


def suffixes_of(result: Result, formats: Collection[str] | None) -> dict[str, str]:
    """The suffix of each file that these formats need, in the order of writing."""
    suffixes, defaults = (
        (CEPH_FORMATS, CEPH_DEFAULTS) if isinstance(result, CephResult) else (TEETH_FORMATS, TEETH_DEFAULTS)
    )
    formats = defaults if formats is None else formats
    if unknown := set(formats) - suffixes.keys():
        raise InputError(f"{min(unknown)!r} is not one of the formats {', '.join(suffixes)}")
    if (needy := set(formats) & {"image", "dcm"}) and result.image_path is None:
        raise InputError(f"the format {min(needy)!r} needs the image")
    wrapped = "dcm" in formats and result.image_path and not is_dicom(result.image_path)
    # JSON goes last, so that its presence shows that the other files are complete.
    chosen = {name: suffixes[name] for name in sorted(formats, key=lambda name: (name == "json", name))}
    return ({"wrapped": WRAPPED_IMAGE} if wrapped else {}) | chosen


def write_files(result: Result, ledger: Ledger, suffixes: dict[str, str], source: Path | None = None) -> list[Path]:
    """Write the files, and record what they are about: the result's image, and the input that it came from."""
    image = result.image
    places = {"image": ledger.subject["image"]} if "image" in ledger.subject and image.sha256 else {}
    ledger.subject = {"kind": type(result).__name__, "sha256": image.sha256, "fingerprint": image.fingerprint, **places}
    for key, path in (("image", result.image_path), ("source", source)):
        if path:
            ledger.locate(key, path)
    writers = _writers(result, image.name or (result.image_path or ledger.stem).name)
    return [ledger.write(suffix, writers[name]) for name, suffix in suffixes.items()]


def _writers(result: Result, title: str) -> dict[str, Callable[[Path], None]]:
    @cache
    def pixels() -> np.ndarray:
        return read_image(result.image_path or "").pixels

    @cache
    def page() -> "Page":
        shown = pixels() if result.image_path else None
        return ceph_page(result, title, shown) if isinstance(result, CephResult) else teeth_page(result, title, shown)

    @cache
    def dicom() -> tuple[Dataset, Dataset]:
        from monai_dental.reports.dicom import dicom_objects  # highdicom takes a second to import.

        return dicom_objects(result)

    shape = result.image.pixel_shape
    common: dict[str, Callable[[Path], None]] = {
        "json": lambda path: write_result(result, path),
        "png": lambda path: page().save(path),
        "pdf": lambda path: page().save(path),
        "image": lambda path: write_nrrd(pixels(), shape, path),
        "wrapped": lambda path: write_dicom(dicom()[0], path),
        "dcm": lambda path: write_dicom(dicom()[1], path),
    }
    if isinstance(result, CephResult):
        return common | {
            "mrk": lambda path: write_markups(result, path),
            "points": lambda path: write_landmark_csv(result, path),
        }
    if (mask := result.mask) is None:
        raise InputError("this teeth result has no mask to save")
    return common | {
        "mask": lambda path: write_mask(mask, path),
        "nrrd": lambda path: write_segmentation(mask, shape, path),
        "nifti": lambda path: write_nifti(mask, shape, path),
    }
