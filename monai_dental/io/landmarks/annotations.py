"""One reader for every kind of landmark file."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES, landmark_ids
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import CephResult, Landmark
from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing
from monai_dental.io.exports.files import drawings_of, only_drawing, read_export
from monai_dental.io.exports.yolo import is_yolo, yolo_drawing
from monai_dental.io.files import reading
from monai_dental.io.labelme import labelme_points
from monai_dental.io.landmarks.aariz import aariz_points
from monai_dental.io.landmarks.isbi import isbi_points
from monai_dental.io.landmarks.markups import (
    Markup,
    fcsv_markups,
    is_markups_table,
    json_markups,
    own_plane,
    table_markups,
)
from monai_dental.io.landmarks.table import read_landmark_csv
from monai_dental.io.result_json import parse_image, parse_result

SUFFIXES = (".mrk.json", ".json", ".fcsv", ".points.csv", ".csv", ".tsv", ".txt", ".sr.dcm")

Points = Sequence[tuple[str, float, float]]


def annotation_stem(path: Path) -> str | None:
    """The name of the image that a landmark file would belong to; None for any other kind of file."""
    return next((path.name[: -len(suffix)] for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


@dataclass(frozen=True)
class Annotation:
    """The landmarks in a file, with whatever it says about their image. ``result.warnings`` tells what was left out.

    Attributes:
        world: for markups made in Slicer, their positions (N, 3) in LPS. ``result`` then has them in their own plane,
            in a unit that the file does not state.
        in_shares: ``result`` has them as shares of the image's sides, from its outer corner.
    """

    result: CephResult
    world: np.ndarray | None = None
    in_shares: bool = False

    def on_image(self, image: ImageInfo, same_picture: bool = True) -> CephResult:
        """The landmarks in an image's pixels. Raises ``InputError`` if they were made for another.

        Args:
            same_picture: False accepts a copy of the same size whose pixels differ, as after JPEG compression.
        """
        stated, landmarks = self.result.image, self.result.landmarks
        name, size = image.name or "the image", f"{image.width} x {image.height}"
        if stated.width and (stated.width, stated.height) != (image.width, image.height):
            raise InputError(f"it is for an image of {stated.width} x {stated.height}, but {name} is {size}")
        if same_picture and stated.is_same(image) is False:
            raise InputError(f"it was made for {stated.name or 'one picture'}, and the given {name} is another")
        if self.in_shares:
            width, height = image.width or 0, image.height or 0
            landmarks = tuple(replace(each, x=each.x * width - 0.5, y=each.y * height - 0.5) for each in landmarks)
        if (world := self.world) is not None and landmarks:
            # They were placed on the file itself or, if they miss that, on a copy without its origin and directions.
            image = max((image, replace(image, placement=None)), key=lambda each: _inside(each, each.to_pixels(world)))
            pixels = image.to_pixels(world)
            if np.ptp(image.to_world(pixels) - world, axis=0).max() > 0.5 * np.ptp(world, axis=0).max():
                raise InputError(f"its points lie in another plane than {name}")
            landmarks = tuple(replace(each, x=x, y=y) for each, (x, y) in zip(landmarks, pixels.tolist(), strict=True))
        if len(landmarks) > 2 and _inside(image, [(each.x, each.y) for each in landmarks]) < len(landmarks) / 2:
            raise InputError(f"most of its points lie outside the image: {name} is {size}")
        return replace(self.result, landmarks=landmarks)


def _inside(image: ImageInfo, pixels: Any) -> int:
    return sum(-1 < x < (image.width or 0) and -1 < y < (image.height or 0) for x, y in pixels)


def read_raters(path: Path, image_name: str) -> list[Annotation]:
    """As ``read_annotation``, but an annotation tool's export may have several people's points on one image."""
    with reading(path, "landmarks"):
        drawings = read_export(path)
        return list(map(_from_drawing, drawings_of(drawings, image_name))) if drawings else [read_annotation(path)]


def read_annotation(path: Path, image_name: str | None = None) -> Annotation:
    """Read our JSON, Slicer markups, a CSV, a DICOM SR, or a data set's or a tool's labels. Repeats are an error.

    Args:
        image_name: by which a file that labels many images knows the wanted one.
    """
    with reading(path, "landmarks"):
        suffix = path.suffix.lower()
        if read_export(path):
            return _from_drawing(only_drawing(path, image_name))
        if suffix == ".json":
            return _from_json(json.loads(path.read_bytes()))
        if suffix == ".fcsv":
            return _from_markups(fcsv_markups(path))
        if suffix == ".txt":
            return _from_drawing(yolo_drawing(path)) if is_yolo(path) else points_annotation(isbi_points(path))
        if suffix == ".dcm":
            return _from_report(path)
        if suffix not in SUFFIXES:
            raise InputError(
                "landmarks are read from .json, .mrk.json, .fcsv, .csv, .tsv, .txt, .xml and .sr.dcm files"
            )
        return (
            _from_markups(table_markups(path))
            if is_markups_table(path)
            else points_annotation(*read_landmark_csv(path))
        )


def _from_drawing(drawing: Drawing) -> Annotation:
    if not drawing.points:
        raise InputError("it has no points; mark each landmark with a keypoint that bears its name")
    if drawing.size is None:
        return replace(points_annotation(drawing.points), in_shares=True)
    return points_annotation([(label, x - 0.5, y - 0.5) for label, x, y in drawing.points], ImageInfo(*drawing.size))


def _from_report(path: Path) -> Annotation:
    from monai_dental.io.dicom.sr import read_report  # highdicom takes a second to import.

    results = list(read_report(pydicom.dcmread(path)).values())
    if len(results) != 1:
        raise InputError(f"the report has landmarks on {len(results)} images, not on one")
    return Annotation(replace(results[0], measurements=()))


def _from_json(content: Any) -> Annotation:
    if not isinstance(content, dict) or not content.keys() & {"markups", "shapes", "landmarks"}:
        raise InputError("the JSON has no landmarks, markups or shapes")
    if "markups" in content:
        return _from_markups(json_markups(content))
    if "shapes" in content:
        return points_annotation(
            labelme_points(content), ImageInfo(content.get("imageWidth"), content.get("imageHeight"))
        )
    if any("symbol" in each for each in content["landmarks"]):
        return points_annotation(aariz_points(content))
    return _checked(parse_result(content | {"measurements": (), "analyses": (), "summary": ()}))


def _from_markups(markups: Sequence[Markup]) -> Annotation:
    world = np.reshape([each.position for each in markups], (-1, 3))
    ids, notes = landmark_ids(each.label for each in markups), [each.note for each in markups]
    if noted := next(filter(None, notes), None):
        pixels = parse_image(noted["image"]).to_pixels(world).round(4).tolist()
        points = [note.get("point", {}) for note in notes]
        landmarks = [
            # A point that was added or renamed is a person's, wherever it lies.
            (point if point.get("id") == id_ else {"placed_by": "person" if any(points) else None})
            | {"id": each.label, "x": x, "y": y}
            for each, id_, point, (x, y) in zip(markups, ids, points, pixels, strict=True)
        ]
        return _checked(parse_result(noted | {"landmarks": landmarks}))
    flat, planar = own_plane(world)
    result = points_annotation([(each.label, x, y) for each, (x, y) in zip(markups, flat.tolist(), strict=True)]).result
    if not planar:
        projected = Notice("projected-points", "The points share no plane, and are projected onto one.")
        result = replace(result, warnings=(*result.warnings, projected))
    return Annotation(result, world[np.isin(ids, [each.id for each in result.landmarks])])


def points_annotation(points: Points, image: ImageInfo | None = None) -> Annotation:
    landmarks = tuple(Landmark(str(label), "", float(x), float(y)) for label, x, y in points)
    return _checked(CephResult(image or ImageInfo(), None, landmarks))


def _checked(result: Any) -> Annotation:
    """Give each point its id in place of its label, and leave out those that only stand for a missing one."""
    labels = [each.id for each in result.landmarks]
    ids = landmark_ids(labels)
    if repeated := [id_ for id_, count in Counter(ids).items() if count > 1]:
        label = labels[ids.index(repeated[0])]
        raise InputError(
            f"the landmark {label}{'' if label in repeated else f' ({repeated[0]})'} is given more than once"
        )
    named = zip(result.landmarks, ids, strict=True)
    landmarks = [replace(each, id=id_, name=LANDMARK_NAMES.get(id_, id_)) for each, id_ in named]
    missing = _placeholders(landmarks)
    text = f"Left out as not placed, for lying at the origin: {', '.join(missing)}."
    warnings = (Notice("unplaced-landmarks", text, landmarks=missing),) if missing else ()
    kept = tuple(each for each in landmarks if each.id not in missing)
    return Annotation(replace(result, landmarks=kept, warnings=warnings))


def _placeholders(landmarks: Sequence[Landmark]) -> list[str]:
    """The points at (0, 0) or (-1, -1), unless the file measures from sella or nasion, with others to both sides."""
    at_origin = [each.id for each in landmarks if each.x == each.y and each.x in (0, -0.5, -1)]
    around = any(
        min(each) < -1 and max(each) > 0 for each in zip(*((each.x, each.y) for each in landmarks), strict=True)
    )
    return [] if around and at_origin in (["S"], ["N"]) else at_origin
