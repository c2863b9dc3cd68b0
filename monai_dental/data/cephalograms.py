"""Cephalograms and their landmarks."""

import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from monai_dental.analysis.coordinates import check_coordinates
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Status
from monai_dental.data.cases import SPLIT_NAMES, Case, find_cases, select_split
from monai_dental.errors import InputError
from monai_dental.io.files import find_files, reading
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.landmarks import cl_detection, isbi
from monai_dental.io.landmarks.aariz import PIXEL_SIZE_TABLE, read_pixel_sizes
from monai_dental.io.landmarks.annotations import annotation_stem, read_raters

logger = logging.getLogger(__name__)

#: How much a point counts that a model placed and nobody confirmed, against 1 for a person's.
MODELS_OWN = 0.3


def _label_key(path: Path) -> str | None:
    # Aariz keeps each image's vertebral maturation stage under the same name as its landmarks.
    is_stage = path.parent.name.casefold().startswith("cvm")
    is_empty = path.suffix == ".txt" and not path.stat().st_size  # YOLO's way to say that there is no label.
    return None if is_empty or is_stage else annotation_stem(path)


def _is_isbi(case: Case) -> bool:
    image = Path(case["image"])
    if not (isbi.isbi_split(image.stem) and any(name.lower().endswith(".txt") for name in case["label_files"])):
        return False
    if image.suffix.lower() not in (".bmp", ".jpg", ".png"):
        return False
    with reading(image, "an image"), PIL.Image.open(image) as picture:
        return picture.size == isbi.IMAGE_SIZE


def _raters(case: Case) -> Iterator[tuple[Path, CephResult]]:
    info = (film := read_image(case["image"])).info
    for file, name in case["label_files"].items():
        with reading(path := Path(file), "landmarks"):
            for annotation in read_raters(path, name):
                result = annotation.on_image(info, same_picture=False)
                check_coordinates(result, film)
                yield path, result


def _points_of_raters(case: Case, landmarks: Sequence[str]) -> np.ndarray:
    """(raters, K, 3): x and y in pixels and the weight as evidence, or NaN for a point that one did not place."""
    rated = []
    for path, result in _raters(case):
        for warning in result.warnings:
            logger.warning("%s: %s", path, warning)
        if not any(each.id in landmarks for each in result.landmarks):
            raise InputError(f"it has none of the landmarks {', '.join(landmarks)}", path)
        if result.image.spacing_mm:
            case.setdefault("spacing", result.image.spacing_mm)
        rated.append(np.full((len(landmarks), 3), np.nan))
        for each in result.landmarks:
            if each.id in landmarks:
                rated[-1][landmarks.index(each.id)] = each.x, each.y, MODELS_OWN if each.status is Status.MODEL else 1
            elif each.id not in LANDMARK_NAMES:
                logger.warning("%s: the point %r is not a known landmark, and is not used", path, each.id)
    return np.reshape(rated, (-1, len(landmarks), 3))


def _stacked_cases(stack: Path, table: Path, landmarks: Sequence[str]) -> list[Case]:
    (labels, spacings), word = cl_detection.read_stack_points(table), cl_detection.first_word(stack)
    films, cases = cl_detection.unpacked_films(stack), []
    for number, points in sorted(labels.items()):
        if number not in films:
            raise InputError(f"it has points on film {number}, but {stack.name} has films 1 to {len(films)}", table)
        label = np.array([points.get(id_, complex(np.nan, np.nan)) for id_ in landmarks])[:, None].view(float)
        case = {"image": str(films[number]), "patient": f"{word}/{number:03d}", "split": SPLIT_NAMES.get(word)}
        marks = {"label": label, "evidence": 1.0 - np.isnan(label[:, 0])}
        cases.append(case | marks | ({"spacing": spacings[number]} if number in spacings else {}))
    return cases


def read_landmark_cases(
    dataset_dir: str | Path,
    landmarks: Sequence[str],
    split: str,
    spacing: float | Sequence[float] | None = None,
    exclude: Collection[str] = (),
) -> tuple[list[Case], list[InputError]]:
    """The cases whose labels could be read, and an error for each of the others. See ``landmark_cases``."""
    root = Path(dataset_dir)
    found = [case for pair in cl_detection.find_stacks(root).items() for case in _stacked_cases(*pair, landmarks)]
    found = found or find_cases(root, _label_key)
    tables = find_files(root, lambda path: path.name.casefold() == PIXEL_SIZE_TABLE) if root.is_dir() else []
    sizes = {name: size for table in tables for name, size in read_pixel_sizes(table).items()}
    for case in found:
        stem = image_stem(Path(case["image"]))
        if "label_files" in case and _is_isbi(case):
            case.setdefault("spacing", isbi.SPACING_MM)
            case["public_name"] = f"isbi2015/{stem}"
            case["split"] = case["split"] or isbi.isbi_split(stem)
        if known := spacing or sizes.get(stem.casefold()):
            case["spacing"] = known

    cases, errors = [], []
    for case in select_split(found, split, root):
        if image_stem(Path(case["image"])) in exclude:
            continue
        try:
            if "label_files" in case:
                rated = _points_of_raters(case, list(landmarks))
                case["raters"], case["evidence"] = rated[..., :2], np.nan_to_num(rated[..., 2]).max(axis=0)
                case["label"] = np.ma.masked_invalid(case["raters"]).mean(axis=0).filled(np.nan)
            cases.append({key: value for key, value in case.items() if key != "label_files"})
        except InputError as error:
            errors.append(error)
    return cases, errors


def landmark_cases(
    dataset_dir: str | Path,
    landmarks: Sequence[str],
    split: str = "develop",
    spacing: float | Sequence[float] | None = None,
) -> list[Case]:
    """List a data set's labelled cephalograms, with ``label`` as (K, 2) in pixels and NaN for a missing point.

    ``evidence`` (K,) is less than 1 for a point that is still a model's own.
    Every label file with an image's name is one rater. Unusable label files are all named in one error.

    Args:
        landmarks: the ids to read, in order.
        split: see ``select_split``.
        spacing: mm per pixel for every image, in place of what the data set or the files say.
    """
    cases, errors = read_landmark_cases(dataset_dir, landmarks, split, spacing)
    if errors:
        raise InputError("\n".join(map(str, errors)))
    # Films differ in their number of raters, which a batch could not hold.
    return [{key: value for key, value in case.items() if key != "raters"} for case in cases]
