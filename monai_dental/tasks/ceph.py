"""Landmarks on lateral cephalograms."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydicom import Dataset

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Landmark, Placer
from monai_dental.errors import InputError
from monai_dental.io.landmarks.annotations import Annotation, read_annotation
from monai_dental.io.landmarks.markups import write_markups
from monai_dental.io.landmarks.table import write_landmark_csv
from monai_dental.io.results.formats import CEPH_DEFAULTS, CEPH_FORMATS, LANDMARK_SUFFIXES
from monai_dental.io.results.result_json import read_result, write_result
from monai_dental.reports.ceph import ceph_page
from monai_dental.reports.page import Page
from monai_dental.reports.tracing import write_tracing
from monai_dental.tasks import TaskName
from monai_dental.tasks.task import Row, Task

#: The summary's column for each measurement.
HEADINGS = {id_: f"{id_} ({formula.unit})" for id_, formula in FORMULAS.items()}
#: Fine-tuning adds a landmark that the model lacks once this many training labels, and a held-out one, have it.
FEWEST_EXAMPLES = 3
#: How far outside the image a label's point may lie, as a share of its size. Films often cut off the chin or the nose.
_MARGIN = 0.05


class Ceph(Task):
    name = TaskName.CEPH
    images, finds = "Lateral cephalograms", "Cephalometric landmarks (based on D-CeLR)"
    bundles = ("ceph_landmarks", "ceph_tracing")
    own_options: ClassVar = {"train": ("landmarks", "spacing"), "serve": ()}
    mixes_data, validates_last = False, True

    result = CephResult
    formats, default_formats, correctable = CEPH_FORMATS, CEPH_DEFAULTS, LANDMARK_SUFFIXES
    summarising = "analyze {}"

    # Some devices file cephalograms as panoramic (PX). The model refuses what is not one.
    modalities, result_modality = ("DX", "CR", "RG", "PX", "OT"), "SR"
    viewer = "/viewer?{}"

    served_option, infer_type = "spacing", "detection"
    slicer_mode, slicer_suffix = "L", ".mrk.json"
    slicer_steps = (
        "In 3D Slicer, add {folder} to Settings > Modules > Additional module paths,\n"
        "restart, open the Dental Ceph module, connect to {url} and press Next sample."
    )
    clicks = False

    def page(self, result: CephResult, title: str, pixels: np.ndarray | None) -> Page:
        return ceph_page(result, title, pixels)

    def writers(self, result: CephResult, pixels: Callable[[], np.ndarray | None]) -> dict[str, Callable[[Path], None]]:
        return {
            "mrk": partial(write_markups, result),
            "points": partial(write_landmark_csv, result),
            "svg": lambda path: write_tracing(result, pixels(), path),
        }

    def summary_rows(self, result: CephResult) -> list[Row]:
        x, y = result.image.spacing_mm or ("", "")
        row: Row = {
            "sex": result.sex,
            "spacing_x_mm": x,
            "spacing_y_mm": y,
            "spacing_source": result.image.spacing_source,
        }
        row["doubtful"] = " ".join(each.id for each in result.landmarks if each.doubtful)
        return [row | {HEADINGS[each.id]: each.value for each in result.measurements}]

    def marks(self, result: CephResult) -> dict[object, tuple[float, float]]:
        return {each.id: (each.x, each.y) for each in result.landmarks}

    def agreeing(self, result: CephResult, files: Sequence[Path]) -> list[Path]:
        found = {path: points for path in files if (points := _points_that_measure(path, result))}
        # Files that give the stored measurements and yet differ do not show which of them was edited.
        return list(found) if len(set(found.values())) == 1 else []

    def output_format(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {"num_channels": len(settings["landmarks"]), "channel_def": dict(enumerate(settings["landmarks"]))}

    def to_dicom(self, result: CephResult, source: Dataset, uid: str, number: int = 1) -> Dataset:
        return _reports().build_report(result, source, uid, number)

    def label_to_dicom(self, stored: Path, image: ImageInfo, source: Dataset, uid: str) -> Dataset:
        return _reports().build_report(read_result(stored), source, uid)

    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, Annotation], list[str]]:
        results = _reports().read_report(dataset, landmarks).items()
        labels = {uid: Annotation(replace(result, image=ImageInfo())) for uid, result in results}
        return labels, _reports().unused_marks(dataset, landmarks)

    def series_uid(self, image_uid: str) -> str:
        return _reports().series_uid(image_uid)

    def read_label(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> Annotation:
        return read_annotation(path)

    def write_label(self, label: Annotation, image: ImageInfo, landmarks: Collection[str], folder: Path) -> Path:
        """As a result's JSON, without anything that a model said about the points."""
        placed = tuple(
            Landmark(each.id, each.name, round(each.x, 3), round(each.y, 3), placed_by=Placer.PERSON)
            for each in label.on_image(image).landmarks
        )
        if unknown := [each.id for each in placed if each.id not in {*LANDMARK_NAMES, *landmarks}]:
            raise InputError(f"{unknown[0]!r} is not one of the landmarks {', '.join(LANDMARK_NAMES)}")
        if len(placed) < 3:
            raise InputError(f"it has {len(placed)} placed landmarks, and a label needs at least 3")
        for each in placed:
            if max(abs(each.x / (image.width or 1) - 0.5), abs(each.y / (image.height or 1) - 0.5)) > 0.5 + _MARGIN:
                size = f"{image.width} x {image.height}"
                raise InputError(f"{each.id} is at pixel ({each.x:.0f}, {each.y:.0f}), outside the image of {size}")
        write_result(replace(add_analysis(CephResult(image, None, placed)), warnings=()), folder / "label.json")
        return folder / "label.json"

    def to_slicer(self, result: CephResult, path: Path) -> dict[str, Any]:
        write_markups(result, path)
        return {}

    def label_to_slicer(self, stored: Path, image: ImageInfo, path: Path) -> None:
        write_markups(CephResult(image, None, read_annotation(stored).result.landmarks), path)

    def labels(self, landmarks: Sequence[str]) -> list[str]:
        return list(landmarks)

    def landmark_names(self, landmarks: Sequence[str]) -> dict[str, str]:
        return {id_: id_ for id_ in landmarks} | LANDMARK_NAMES

    def tuning_settings(self, config: Mapping[str, Any], datalist: Mapping[str, Any]) -> dict[str, Any]:
        seen, held_out = (
            Counter(each.id for case in cases for each in read_annotation(Path(case["label"])).result.landmarks)
            for cases in (datalist["training"], datalist["validation"])
        )
        added = [id_ for id_ in LANDMARK_NAMES if seen[id_] >= FEWEST_EXAMPLES and held_out[id_]]
        return {"landmarks": list(dict.fromkeys(config["landmarks"] + added)), "spacing": None}


def _reports() -> Any:
    return import_module("monai_dental.io.dicom.sr")  # highdicom takes a second to import.


def _points_that_measure(path: Path, result: CephResult) -> tuple | None:
    """A file's points, if they give the result's measurements."""
    with suppress(InputError):
        landmarks = read_annotation(path).result.landmarks
        again = add_analysis(replace(result, landmarks=landmarks))
        values = {each.id: each.value for each in again.measurements}  # There may be more than when it was stored.
        if all(values.get(each.id) == each.value for each in result.measurements):
            return tuple((each.id, round(each.x, 2), round(each.y, 2)) for each in landmarks)
    return None


TASK = Ceph()
