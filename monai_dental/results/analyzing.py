"""Analysing landmarks that come from files, with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from monai_dental.analysis.cephalometry import add_analysis, extent
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Placer, TeethResult, forced_warning
from monai_dental.errors import InputError
from monai_dental.io.images.in_memory import to_image
from monai_dental.io.landmarks.annotations import Annotation, annotation_stem, points_annotation
from monai_dental.io.results.formats import LANDMARK_SUFFIXES
from monai_dental.io.results.result_json import is_result
from monai_dental.results.stored import files_of_result, read_together
from monai_dental.results.unrecorded import stored_result

File = str | PathLike[str]


def analyze(
    landmarks: File | Mapping[str, Sequence[float]],
    *,
    image: Any = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: File | None = None,
) -> CephResult:
    """Analyse landmarks, with no model.

    Args:
        landmarks: our JSON, Slicer markups, a CSV of ``id,x,y``, or ISBI, Aariz or LabelMe labels. Or a mapping of
            each id to its (x, y) in pixels.
        image: the cephalogram, as ``predict`` takes it, for the tracing's background and, failing any other, for its
            spacing.
        spacing: mm per pixel, as one value or (x, y).
        ruler: (x1, y1, x2, y2, mm): two points in pixels, and their distance.
        sex: ``female`` or ``male``.
        norms: a CSV of norms that take precedence over the built-in ones.

    Example:
        >>> analyze({"S": (10, 10), "N": (80, 10), "A": (80, 70)}).measurements[0].value
        90.0
    """
    if not isinstance(landmarks, Mapping):
        return analyze_files([Path(landmarks)], image=image, spacing=spacing, ruler=ruler, sex=sex, norms=norms)
    try:
        points = [(id_, float(x), float(y)) for id_, (x, y) in landmarks.items()]
    except (TypeError, ValueError) as error:
        raise InputError("each of the landmarks must be two numbers, x and y") from error
    annotation, seen = points_annotation(points), None if image is None else to_image(image)
    return _analyzed(
        Annotation(annotation.on_image(seen.info)) if seen else annotation, None, seen, spacing, ruler, sex, norms
    )


def analyze_files(
    files: Sequence[Path],
    *,
    image: Any = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: File | None = None,
) -> CephResult:
    """``analyze``, for all the files of one film."""
    seen = None if image is None else to_image(image)
    annotation = read_together(files, seen.info if seen else None)
    if len(files) == 1:
        annotation = _with_the_models_radii(annotation, files[0])
    return _analyzed(annotation, files[0], seen, spacing, ruler, sex, norms)


def analyze_with_corrections(path: Path, **options: Any) -> CephResult:
    """``analyze``. For a result's JSON, what a person corrected in the files beside it counts too."""
    if isinstance(stored_result(path), TeethResult):
        raise InputError("it is the result for a photo, not for a film", path)
    return analyze_files(files_of_result(path), **options)


def _analyzed(
    annotation: Annotation,
    path: Path | None,
    seen: Image | None,
    spacing: Any,
    ruler: Any,
    sex: str | None,
    norms: File | None,
) -> CephResult:
    result = annotation.result
    if not any(each.id in LANDMARK_NAMES for each in result.landmarks):
        raise InputError(f"it names none of the landmarks {', '.join(LANDMARK_NAMES)}", path)
    info = result.image
    if seen and not info.fingerprint:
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
    result = replace(result, image=info.calibrated(spacing, ruler), warnings=warnings)
    result = replace(
        result, corrected=result.corrected or any(each.placed_by is Placer.PERSON for each in result.landmarks)
    )
    if seen:
        result = replace(result, image_path=seen.path, picture=seen, sex=result.sex or seen.sex)
        if info.name == seen.info.name:  # A result that was saved without the name stays anonymous.
            result = replace(result, patient=result.patient or seen.patient)
    return add_analysis(result, sex or result.sex, load_norms(norms))


def _with_the_models_radii(annotation: Annotation, path: Path) -> Annotation:
    """For a file of ours that does not note them, they are in the JSON beside it."""
    result = path.with_name(f"{annotation_stem(path)}.json")
    ours = path.name.endswith(LANDMARK_SUFFIXES[1:]) and annotation.world is None
    if ours and not annotation.result.model and is_result(result) and read_together([result]).result.model:
        return read_together([result, path])
    return annotation
