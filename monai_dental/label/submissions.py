"""Checking a submitted label against its image, and putting it in the form that is stored."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, ImageInfo, Landmark
from monai_dental.errors import InputError
from monai_dental.io import labelmaps
from monai_dental.io.annotations import Annotation, read_annotation
from monai_dental.io.masks import write_mask
from monai_dental.io.result_json import write_result
from monai_dental.io.tooth_labels import check_tooth_label, read_tooth_label

#: Landmarks, or an FDI mask.
Label = Annotation | np.ndarray

#: How far outside the image a point may lie, as a share of its size. Films often cut off the chin or the nose.
_MARGIN = 0.05


def read_label(task: str, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> Label:
    if task == "ceph":
        return read_annotation(path)
    if path.name.lower().endswith(labelmaps.SUFFIXES):
        return labelmaps.read_labelmap(path, image, params.get("label_info") or ())
    if path.suffix.lower() not in (".png", ".json"):
        raise InputError("teeth are read from .seg.nrrd, .nrrd, .nii, .nii.gz, .png and LabelMe's .json files")
    return read_tooth_label(path, "the image", image)


def placed_landmarks(annotation: Annotation, image: ImageInfo) -> CephResult:
    """The landmarks in an image's pixels, analysed, and without anything that a model said about them."""
    placed = annotation.on_image(image).landmarks
    landmarks = tuple(Landmark(each.id, each.name, round(each.x, 3), round(each.y, 3)) for each in placed)
    return add_analysis(CephResult(image, None, landmarks))


def write_label(label: Label, image: ImageInfo, model_landmarks: Collection[str], folder: Path) -> Path:
    """Write a label that is fit to train on, as a result's JSON or an FDI mask."""
    if isinstance(label, np.ndarray):
        check_tooth_label(label, "the image", image)
        if not label.any():
            raise InputError("it outlines no tooth")
        write_mask(label, folder / "label.mask.png")
        return folder / "label.mask.png"

    result = placed_landmarks(label, image)
    if unknown := [each.id for each in result.landmarks if each.id not in {*LANDMARK_NAMES, *model_landmarks}]:
        raise InputError(f"{unknown[0]!r} is not one of the landmarks {', '.join(LANDMARK_NAMES)}")
    if len(result.landmarks) < 3:
        raise InputError(f"it has {len(result.landmarks)} placed landmarks, and a label needs at least 3")
    for each in result.landmarks:
        if max(abs(each.x / (image.width or 1) - 0.5), abs(each.y / (image.height or 1) - 0.5)) > 0.5 + _MARGIN:
            size = f"{image.width} x {image.height}"
            raise InputError(f"{each.id} is at pixel ({each.x:.0f}, {each.y:.0f}), outside the image of {size}")
    write_result(replace(result, warnings=()), folder / "label.json")
    return folder / "label.json"
