"""One reader for every kind of landmark file."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from monai_dental.anatomy.landmarks import LANDMARK_NAMES, landmark_ids
from monai_dental.anatomy.results import CephResult, ImageInfo, Landmark, ModelInfo
from monai_dental.errors import InputError
from monai_dental.io import result_json
from monai_dental.io.aariz import aariz_points
from monai_dental.io.files import reading
from monai_dental.io.isbi import isbi_points
from monai_dental.io.labelme import labelme_points
from monai_dental.io.landmark_csv import read_landmark_csv
from monai_dental.io.markups import fcsv_points, markup_geometry, markup_points

SUFFIXES = (".mrk.json", ".json", ".fcsv", ".points.csv", ".csv", ".tsv", ".txt", ".sr.dcm")

Points = Sequence[tuple[str, float, float]]


def annotation_stem(path: Path) -> str | None:
    """The name of the image that a landmark file would belong to; None for any other kind of file."""
    return next((path.name[: -len(suffix)] for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


@dataclass(frozen=True)
class Annotation:
    """The landmarks in a file, with whatever it says about their image.

    Attributes:
        in_pixels: False for markups made in Slicer, whose positions are pixels times a spacing that they do not state.
    """

    result: CephResult
    in_pixels: bool = True

    def pixels(self, pixel_shape: Sequence[float]) -> CephResult:
        """The landmarks in pixels, given the spacing at which Slicer would have shown the image."""
        x, y = (1, 1) if self.in_pixels else pixel_shape
        moved = tuple(replace(each, x=each.x / x, y=each.y / y) for each in self.result.landmarks)
        return replace(self.result, landmarks=moved)


def read_annotation(path: Path) -> Annotation:
    """Read our JSON, Slicer markups, a CSV, a DICOM SR, or ISBI, Aariz or LabelMe labels. Repeats are an error."""
    with reading(path, "landmarks"):
        suffix = path.suffix.lower()
        if suffix == ".json":
            return _from_json(json.loads(path.read_bytes()))
        if suffix == ".fcsv":
            return Annotation(_result(fcsv_points(path)), in_pixels=False)
        if suffix == ".txt":
            return Annotation(_result(isbi_points(path)))
        if suffix == ".dcm":
            return Annotation(_from_report(path))
        if suffix in SUFFIXES:
            return Annotation(_result(*read_landmark_csv(path)))
        raise InputError("landmarks are read from .json, .mrk.json, .fcsv, .csv, .tsv, .txt and .sr.dcm files")


def _from_report(path: Path) -> CephResult:
    from monai_dental.io.dicom_sr import read_report  # highdicom takes a second to import.

    results = list(read_report(pydicom.dcmread(path)).values())
    if len(results) != 1:
        raise InputError(f"the report has landmarks on {len(results)} images, not on one")
    return replace(results[0], measurements=())


def _from_json(content: Any) -> Annotation:
    if not isinstance(content, dict) or not content.keys() & {"markups", "shapes", "landmarks"}:
        raise InputError("the JSON has no landmarks, markups or shapes")
    if "markups" in content:
        image = markup_geometry(content)
        annotation = Annotation(_result(markup_points(content), image), in_pixels=False)
        return Annotation(annotation.pixels(image.pixel_shape)) if image else annotation
    if "shapes" in content:
        return Annotation(
            _result(labelme_points(content), ImageInfo(content.get("imageWidth"), content.get("imageHeight")))
        )
    if any("symbol" in each for each in content["landmarks"]):
        return Annotation(_result(aariz_points(content)))

    result_json.check_version(content)
    placed = [each for each in content["landmarks"] if (each["x"], each["y"]) != (None, None)]
    result = _result([(each["id"], each["x"], each["y"]) for each in placed], result_json.image_info(content))
    landmarks = tuple(
        replace(
            landmark, radius95=each.get("radius95") and float(each["radius95"]), doubtful=each.get("doubtful") is True
        )
        for landmark, each in zip(result.landmarks, placed, strict=True)
    )
    model: Mapping[str, str] = content.get("model") or {}
    return Annotation(
        replace(
            result,
            landmarks=landmarks,
            model=ModelInfo(model["name"], model["version"]) if model else None,
            sex=content.get("sex"),
            corrections=result_json.corrections(content),
        )
    )


def _result(points: Points, image: ImageInfo | None = None) -> CephResult:
    ids = landmark_ids(str(label) for label, _, _ in points)
    if repeated := [id_ for id_, count in Counter(ids).items() if count > 1]:
        label = str(points[ids.index(repeated[0])][0])
        raise InputError(
            f"the landmark {label}{'' if label in repeated else f' ({repeated[0]})'} is given more than once"
        )
    positions = np.array([point[1:] for point in points], dtype=float).tolist()
    landmarks = tuple(
        Landmark(id_, LANDMARK_NAMES.get(id_, id_), x, y) for id_, (x, y) in zip(ids, positions, strict=True)
    )
    return CephResult(image or ImageInfo(), None, landmarks)
