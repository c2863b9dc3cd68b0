"""Numbered teeth in intraoral photos."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydicom import Dataset

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import TeethResult
from monai_dental.anatomy.teeth import TOOTH_NAMES, Dentition, Jaw, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.images.nifti import write_nifti
from monai_dental.io.images.nrrd import write_segmentation
from monai_dental.io.results.formats import MASK_SUFFIXES, TEETH_DEFAULTS, TEETH_FORMATS
from monai_dental.io.teeth import labelmaps
from monai_dental.io.teeth.labels import check_tooth_label, read_saved_mask, read_tooth_label
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.reports.page import Page
from monai_dental.reports.teeth import teeth_page
from monai_dental.tasks import TaskName
from monai_dental.tasks.task import Row, Task

#: Slicer imports the values 1 to N only. All teeth are always listed, so that a new result clears the last one's.
TOOTH_VALUES = {str(fdi): value for value, fdi in enumerate(TOOTH_NAMES, 1)}


class Teeth(Task):
    name = TaskName.TEETH
    images, finds = "Intraoral photos", "Teeth by FDI number (based on TeethSEG)"
    bundles = ("teeth_segmentation",)
    own_options: ClassVar = {"train": (), "serve": ("mirrored", "sam")}
    mixes_data, validates_last = True, False

    result = TeethResult
    formats, default_formats, correctable = TEETH_FORMATS, TEETH_DEFAULTS, MASK_SUFFIXES
    summarising = "teeth PHOTOS -o {} --skip-done"

    modalities, result_modality = ("XC", "OT"), "SEG"
    viewer = "/segmentation?{}&hangingProtocolId=default"  # The mode's own protocol would ignore the series.

    served_option, infer_type = "mirrored", "segmentation"
    slicer_mode, slicer_suffix = None, ".seg.nrrd"
    slicer_steps = "In 3D Slicer, install the MONAILabel extension, connect it to {url} and press Next Sample."
    clicks = True

    def page(self, result: TeethResult, title: str, pixels: np.ndarray | None) -> Page:
        return teeth_page(result, title, pixels)

    def writers(
        self, result: TeethResult, pixels: Callable[[], np.ndarray | None]
    ) -> dict[str, Callable[[Path], None]]:
        mask = _mask(result)
        return {
            "mask": partial(write_mask, mask),
            "nrrd": partial(write_segmentation, mask, result.image),
            "nifti": partial(write_nifti, mask, result.image),
        }

    def summary_rows(self, result: TeethResult) -> list[Row]:
        row: Row = {"jaw": result.jaw.value, "mirrored": result.mirrored}
        further = {key: getattr(result, key) for key in ("view", "dentition", "midline_shift")}
        further["overbite_share"] = result.overbite  # A film's overbite is in mm.
        return [
            row
            | {"fdi": tooth.fdi, "name": tooth.name, "area_px": tooth.area_px, "confidence": tooth.confidence}
            | {"centroid_x": tooth.centroid[0], "centroid_y": tooth.centroid[1]}
            | further
            for tooth in result.teeth
        ] or [row | further]

    def marks(self, result: TeethResult) -> dict[object, tuple[float, float]]:
        return {each.fdi: each.centroid for each in result.teeth}

    def agreeing(self, result: TeethResult, files: Sequence[Path]) -> list[Path]:
        masks = [path for path in files if path.suffix != ".json"]
        agreeing = [path for path in masks if _has_the_teeth(path, result)]
        return [path for path in files if path in agreeing or (path not in masks and (agreeing or not masks))]

    def output_format(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        channels = 30 if settings["network_def"].get("five_views") else 23
        return {"spatial_shape": settings["image_size"][::-1], "num_channels": channels}

    def to_dicom(self, result: TeethResult, source: Dataset, uid: str, number: int = 1) -> Dataset:
        return _segmentations().build_segmentation(result, source, uid, number)

    def label_to_dicom(self, stored: Path, image: ImageInfo, source: Dataset, uid: str) -> Dataset:
        return _segmentations().build_corrected(read_mask(stored), image, source, uid)

    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, np.ndarray], list[str]]:
        return _segmentations().read_segmentation(dataset), []

    def series_uid(self, image_uid: str) -> str:
        return _segmentations().series_uid(image_uid)

    def read_label(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> np.ndarray:
        if path.name.lower().endswith(labelmaps.SUFFIXES):
            return labelmaps.read_labelmap(path, image, params.get("label_info") or ())
        if path.suffix.lower() not in (".png", ".json"):
            raise InputError("teeth are read from .seg.nrrd, .nrrd, .nii, .nii.gz, .png and LabelMe's .json files")
        return read_tooth_label(path, "the image", image)

    def write_label(self, label: np.ndarray, image: ImageInfo, landmarks: Collection[str], folder: Path) -> Path:
        check_tooth_label(label, "the image", image)
        if not label.any():
            raise InputError("it outlines no tooth")
        write_mask(label, folder / "label.mask.png")
        return folder / "label.mask.png"

    def to_slicer(self, result: TeethResult, path: Path) -> dict[str, Any]:
        write_segmentation(_mask(result), result.image, path, tuple(TOOTH_NAMES))
        return {"label_names": TOOTH_VALUES}

    def label_to_slicer(self, stored: Path, image: ImageInfo, path: Path) -> None:
        write_segmentation(read_mask(stored), image, path, tuple(TOOTH_NAMES))

    def labels(self, landmarks: Sequence[str]) -> dict[str, int]:
        return TOOTH_VALUES

    def infer_config(self, served: object) -> dict[str, Any]:
        return {
            "jaw": ["auto", *Jaw],
            "mirrored": served,
            "view": ["auto", *PhotoView],
            "dentition": ["auto", *Dentition],
        }


def _segmentations() -> Any:
    return import_module("monai_dental.io.dicom.seg")  # highdicom takes a second to import.


def _mask(result: TeethResult) -> np.ndarray:
    if result.mask is None:
        raise InputError("this teeth result has no mask to save")
    return result.mask


def _has_the_teeth(path: Path, result: TeethResult) -> bool:
    with suppress(InputError):
        areas = np.bincount(read_saved_mask(path, result.image).ravel())
        found = {fdi: areas[fdi] for fdi in areas.nonzero()[0] if fdi}
        return {each.fdi: each.area_px for each in result.teeth} == found
    return False


TASK = Teeth()
