"""One reader for every kind of tooth label."""

import json
from pathlib import Path

import numpy as np

from monai_dental.anatomy.arch import is_bite
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.teeth import DENTITION
from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing
from monai_dental.io.exports.files import only_drawing, read_export
from monai_dental.io.exports.yolo import yolo_drawing
from monai_dental.io.files import reading
from monai_dental.io.labelme import labelme_mask
from monai_dental.io.teeth.labelmaps import read_labelmap
from monai_dental.io.teeth.masks import read_mask
from monai_dental.io.teeth.polygons import fdi_in, fill_polygons


def read_tooth_label(path: Path, image_name: str, image: ImageInfo) -> np.ndarray:
    """Read a mask PNG, or an annotation tool's polygons, as the FDI mask of an image.

    Args:
        image_name: by which a file that labels many images knows this one.
    """
    with reading(path, "tooth outlines"):
        if read_export(path):
            mask = _filled(only_drawing(path, image_name), image)
        elif path.suffix.lower() == ".txt":
            mask = _filled(yolo_drawing(path), image)
        elif path.suffix.lower() == ".json":
            mask = labelme_mask(json.loads(path.read_bytes()))
        else:
            mask = read_mask(path)
        check_tooth_label(mask, image_name, image)
    return mask


def _filled(drawing: Drawing, image: ImageInfo) -> np.ndarray:
    for label, kind in drawing.others:
        if fdi_in(label):
            raise InputError(f"tooth {label} is a {kind}; export polygons")
    if not drawing.polygons:
        raise InputError("it has no polygons; outline each tooth with one, and label it with its FDI number")
    size = drawing.size or (image.width or 0, image.height or 0)
    return fill_polygons(((label, each * (1 if drawing.size else size)) for label, each in drawing.polygons), *size)


def read_saved_mask(path: Path, image: ImageInfo) -> np.ndarray:
    """The FDI mask in any of the files that a teeth result is saved as."""
    with reading(path, "a mask"):
        mask = read_mask(path) if path.suffix.lower() == ".png" else read_labelmap(path, image)
        check_tooth_label(mask, image.name or "the image", image)
    return mask


def check_tooth_label(mask: np.ndarray, image_name: str, image: ImageInfo) -> None:
    if mask.shape != (image.height, image.width):
        raise InputError(f"it is {mask.shape[1]} x {mask.shape[0]}, but {image_name} is {image.width} x {image.height}")
    teeth = (np.bincount(mask.ravel())[1:].nonzero()[0] + 1).tolist()
    places = {(tooth.jaw, tooth.side, tooth.order) for tooth in map(DENTITION.__getitem__, teeth)}
    pairs = len(places) - len({place[1:] for place in places})
    back = {side for _, side, order in places if order > 3}
    if is_bite(teeth) and pairs < 2 and len(back) > 1:  # An arch with a mistyped number, and not a side view.
        raise InputError(
            f"{image_name} has teeth of both jaws, and back teeth of both sides, but not two pairs that face each "
            "other; in an occlusal view, label only the arch seen from its biting side"
        )
