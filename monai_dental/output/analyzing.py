"""Analysing landmarks that come from files, with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.cephalometry import extent
from monai_dental.analysis.coordinates import check_coordinates
from monai_dental.analysis.norms import parse_sex
from monai_dental.analysis.ruler import read_ruler
from monai_dental.anatomy.facts import Facts, Source, merge
from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES
from monai_dental.anatomy.notices import Notice, forced_warning
from monai_dental.anatomy.results import CephResult, Placer
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.formats import LANDMARK_SUFFIXES
from monai_dental.io.images.in_memory import to_image
from monai_dental.io.landmarks.annotations import Annotation, annotation_stem, points_annotation
from monai_dental.io.result_json import is_result
from monai_dental.records.current import Current
from monai_dental.records.identity import Header, Identity
from monai_dental.records.landmark_files import read_together, written_stem
from monai_dental.records.records import Records
from monai_dental.records.unrecorded import open_ledger

File = str | PathLike[str]


def analyze(
    landmarks: File | Mapping[str, Sequence[float]] | CephResult,
    *,
    image: Any = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: File | None = None,
    birth_date: str | None = None,
    date: str | None = None,
) -> CephResult:
    """Analyse landmarks, with no model.

    Args:
        landmarks: our JSON, Slicer markups, a CSV of ``id,x,y``, or ISBI, Aariz or LabelMe labels. Or a mapping of
            each id to its (x, y) in pixels, or a result.
        image: the cephalogram, as ``predict`` takes it, for the tracing's background and, failing any other, for its
            spacing.
        spacing: mm per pixel, as one value or (x, y).
        ruler: (x1, y1, x2, y2, mm): two points in pixels, and their distance.
        sex: ``female`` or ``male``.
        norms: a table of norms that take precedence over the built-in ones, and of further measurements.
        birth_date, date: the patient's and the film's, as ``2026-12-31``, in place of the files'.

    Example:
        >>> analyze({"S": (10, 10), "N": (80, 10), "A": (80, 70)}).measurements[0].value
        90.0
    """
    seen = None if image is None else to_image(image)
    if isinstance(landmarks, CephResult):
        marks = _marks(Annotation(replace(landmarks, warnings=())), None, seen or landmarks.picture, spacing)
    elif isinstance(landmarks, Mapping):
        try:
            points = [(id_, float(x), float(y)) for id_, (x, y) in landmarks.items()]
        except (TypeError, ValueError) as error:
            raise InputError("each of the landmarks must be two numbers, x and y") from error
        annotation = points_annotation(points)
        marks = _marks(Annotation(annotation.on_image(seen.info)) if seen else annotation, None, seen, spacing)
    else:
        marks = read_marks([Path(landmarks)], seen, spacing)
    (given := Facts(sex=parse_sex(sex), birth_date=birth_date, date=date)).check()
    facts = merge(*_own_facts(marks), given.by(Source.OPTION))
    return analysed(replace(marks, image=marks.image.calibrated(spacing, ruler)), facts, norms)


def read_marks(files: Sequence[Path], film: Image | None, spacing: Any) -> CephResult:
    """The landmarks that all the files of one film come to, with no analysis yet."""
    annotation = read_together(files, film.info if film else None)
    if len(files) == 1:
        annotation = _with_the_models_radii(annotation, files[0])
    return _marks(annotation, files[0], film, spacing)


def with_the_records(marks: CephResult, path: Path, given: Sequence[Facts], records: Records) -> Current:
    """What stands for landmarks from a file. Only a result's JSON yields to a label that was saved for its film."""
    if not (marks.picture and is_result(path)):
        header = Header.of(marks.picture) if marks.picture else Header(Identity(), marks.image, Facts())
        return Current(header, records.about(header.identity, *_own_facts(marks), *given).facts, None)
    ledger, earlier = open_ledger(written_stem(path)), _own_facts(marks)[-1]
    current = records.current(Header.of(marks.picture), TaskName.CEPH, [earlier, *given], lambda _: marks, None, ledger)
    if _is_anonymous(marks):
        current = replace(current, facts=merge(current.facts.without("name", "id", "birth_date", "date"), *given))
    return current if current.correction and current.correction.label else replace(current, correction=None)


def _is_anonymous(marks: CephResult) -> bool:
    """A result that was saved without its film's name stays without its patient."""
    return bool(marks.picture and marks.picture.path and not marks.image.name)


def _own_facts(marks: CephResult) -> list[Facts]:
    film = Facts.of(marks.picture.patient, marks.picture.sex) if marks.picture else Facts()
    film = film.only("sex") if _is_anonymous(marks) else film
    return [film.by(Source.IMAGE_FILE), Facts.of(marks.patient, marks.sex).by(Source.EARLIER_RUN)]


def _marks(annotation: Annotation, path: Path | None, film: Image | None, spacing: Any) -> CephResult:
    result = annotation.result
    if not any(each.id in LANDMARK_NAMES for each in result.landmarks):
        raise InputError(f"it names none of the landmarks {', '.join(LANDMARK_NAMES)}", path)
    if annotation.in_shares:
        raise InputError("YOLO's positions are shares of the film's size, so give `image`", path)
    try:
        check_coordinates(result, film)
    except InputError as error:
        raise InputError(error.cause, path) from None
    info = result.image
    if film and not info.fingerprint:
        calibration = {key: getattr(info, key) for key in ("spacing_mm", "spacing_source", "life_size")}
        info = replace(film.info, **calibration if info.spacing_mm else {})
    elif annotation.world is not None and extent(result) < 2 * HEAD_EXTENT_MM:
        # Slicer calls its positions mm even on an uncalibrated image. Only a face of this size shows that they are.
        info = ImageInfo().calibrated(spacing or 1.0, source="markups")
        x, y = info.pixel_shape
        result = replace(
            result, landmarks=tuple(replace(each, x=each.x / x, y=each.y / y) for each in result.landmarks)
        )

    warnings = (*forced_warning(result.refusal), *(film.warnings if film else ()), *result.warnings)
    if unknown := [each.id for each in result.landmarks if each.id not in LANDMARK_NAMES]:
        text = f"No measurement uses these points: {', '.join(unknown)}."
        warnings += (Notice("unused-landmarks", text, landmarks=unknown),)
    corrected = result.corrected or any(each.placed_by is Placer.PERSON for each in result.landmarks)
    result = replace(result, image=info, warnings=warnings, corrected=corrected)
    if film and not result.ruler:
        result = replace(result, ruler=read_ruler(film, result.landmarks))
    return replace(result, image_path=film.path, picture=film) if film else result


def _with_the_models_radii(annotation: Annotation, path: Path) -> Annotation:
    """For a file of ours that does not note them, they are in the JSON beside it."""
    result = path.with_name(f"{annotation_stem(path)}.json")
    ours = path.name.endswith(LANDMARK_SUFFIXES[1:]) and annotation.world is None
    if ours and not annotation.result.model and is_result(result) and read_together([result]).result.model:
        return read_together([result, path])
    return annotation
