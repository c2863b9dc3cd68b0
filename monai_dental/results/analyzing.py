"""Analysing landmarks that come from files, with no model."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from monai_dental.analysis.cephalometry import add_analysis, extent
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, ImageInfo, forced_warning
from monai_dental.errors import InputError
from monai_dental.io.annotations import Annotation, annotation_stem
from monai_dental.io.images import read_image
from monai_dental.io.result_json import is_result
from monai_dental.reports.formats import LANDMARK_SUFFIXES
from monai_dental.results.stored import read_together

File = str | PathLike[str]


def analyze(
    landmarks: File,
    *,
    image: File | None = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: File | None = None,
) -> CephResult:
    """Analyse landmarks from a file, with no model.

    Args:
        landmarks: our JSON, Slicer markups, a CSV of ``id,x,y``, or ISBI, Aariz or LabelMe labels.
        image: the cephalogram, for the tracing's background and, failing any other, for its spacing.
        spacing: mm per pixel, as one value or (x, y).
        ruler: (x1, y1, x2, y2, mm): two points in pixels, and their distance.
        sex: ``female`` or ``male``.
        norms: a CSV of norms that take precedence over the built-in ones.
    """
    return analyze_files([Path(landmarks)], image=image, spacing=spacing, ruler=ruler, sex=sex, norms=norms)


def analyze_files(
    files: Sequence[Path],
    *,
    image: File | None = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: File | None = None,
) -> CephResult:
    """``analyze``, for all the files of one film."""
    seen = None if image is None else read_image(image)
    annotation = read_together(files, seen and seen.info)
    if len(files) == 1:
        annotation = _with_the_models_radii(annotation, files[0])
    result = annotation.result
    if not any(each.id in LANDMARK_NAMES for each in result.landmarks):
        raise InputError(f"it names none of the landmarks {', '.join(LANDMARK_NAMES)}", files[0])
    info = result.image
    if seen and not info.sha256:
        calibration = {key: getattr(info, key) for key in ("spacing_mm", "spacing_source", "life_size")}
        info = replace(seen.info, **calibration if info.spacing_mm else {})
    elif annotation.world is not None and extent(result) < 2 * HEAD_EXTENT_MM:
        # Slicer calls its positions mm even on an uncalibrated image. Only a face of this size shows that they are.
        info = ImageInfo().calibrated(spacing or 1.0, source="markups")
        x, y = info.pixel_shape
        result = replace(
            result, landmarks=tuple(replace(each, x=each.x / x, y=each.y / y) for each in result.landmarks)
        )

    warnings = (*forced_warning(result.refusal), *(seen.warnings if seen else ()), *result.warnings)
    if unknown := [each.id for each in result.landmarks if each.id not in LANDMARK_NAMES]:
        warnings += (f"No measurement uses these points: {', '.join(unknown)}.",)
    path = None if image is None else Path(image)
    result = replace(result, image=info.calibrated(spacing, ruler), warnings=warnings, image_path=path)
    return add_analysis(result, sex or result.sex, load_norms(norms))


def _with_the_models_radii(annotation: Annotation, path: Path) -> Annotation:
    """For a file of ours that does not note them, they are in the JSON beside it."""
    result = path.with_name(f"{annotation_stem(path)}.json")
    ours = path.name.endswith(LANDMARK_SUFFIXES[1:]) and annotation.world is None
    if ours and not annotation.result.model and is_result(result) and read_together([result]).result.model:
        return read_together([result, path])
    return annotation
