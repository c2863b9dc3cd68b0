"""What is written of a film's result and of a photo's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pydicom import Dataset

from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.errors import InputError
from monai_dental.io.images.nifti import write_nifti
from monai_dental.io.images.nrrd import write_segmentation
from monai_dental.io.landmarks.markups import write_markups
from monai_dental.io.landmarks.table import write_landmark_csv
from monai_dental.io.teeth.masks import write_mask
from monai_dental.reports.ceph import ceph_page
from monai_dental.reports.page import Page
from monai_dental.reports.teeth import teeth_page
from monai_dental.reports.tracing import write_tracing

Row = dict[str, object]

_HEADING = "{} ({})".format
#: The summary's column for each built-in measurement.
HEADINGS = [_HEADING(id_, formula.unit) for id_, formula in FORMULAS.items()]


def report_page(result: Result, title: str, pixels: np.ndarray | None) -> Page:
    return ceph_page(result, title, pixels) if isinstance(result, CephResult) else teeth_page(result, title, pixels)


def own_writers(result: Result, pixels: Callable[[], np.ndarray | None]) -> dict[str, Callable[[Path], None]]:
    """For the formats that only the result's task has."""
    if isinstance(result, CephResult):
        return {
            "mrk": partial(write_markups, result),
            "points": partial(write_landmark_csv, result),
            "svg": lambda path: write_tracing(result, pixels(), path),
        }
    if result.mask is None:
        raise InputError("this teeth result has no mask to save")
    return {
        "mask": partial(write_mask, result.mask),
        "nrrd": partial(write_segmentation, result.mask, result.image),
        "nifti": partial(write_nifti, result.mask, result.image),
    }


def to_dicom(result: Result, source: Dataset, uid: str, number: int = 1) -> Dataset:
    from monai_dental.io.dicom import seg, sr  # highdicom takes a second to import.

    if isinstance(result, CephResult):
        return sr.build_report(result, source, uid, number)
    return seg.build_segmentation(result, source, uid, number)


def own_rows(result: Result) -> list[Row]:
    """The summary's cells that only the result's task has."""
    return [_film_row(result)] if isinstance(result, CephResult) else _tooth_rows(result)


def _film_row(result: CephResult) -> Row:
    x, y = result.image.spacing_mm or ("", "")
    row: Row = {"sex": result.sex, "spacing_x_mm": x, "spacing_y_mm": y, "spacing_source": result.image.spacing_source}
    row["doubtful"] = " ".join(each.id for each in result.landmarks if each.doubtful)
    return row | {_HEADING(each.id, each.unit): each.value for each in result.measurements}


def _tooth_rows(result: TeethResult) -> list[Row]:
    row: Row = {"jaw": result.jaw.value, "mirrored": result.mirrored}
    further = {key: getattr(result, key) for key in ("view", "dentition", "midline_shift")}
    further["overbite_share"] = result.overbite  # A film's overbite is in mm.
    further |= {_HEADING(each.id, each.unit): each.value for each in result.measurements}
    return [
        row
        | {"fdi": tooth.fdi, "name": tooth.name, "area_px": tooth.area_px, "confidence": tooth.confidence}
        | {"centroid_x": tooth.centroid[0], "centroid_y": tooth.centroid[1]}
        | further
        for tooth in result.teeth
    ] or [row | further]
