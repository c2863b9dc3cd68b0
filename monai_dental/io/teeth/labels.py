"""One reader for every kind of tooth label."""

import json
from pathlib import Path

import numpy as np

from monai_dental.anatomy.arch import is_bite
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.teeth import DENTITION
from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.labelme import labelme_mask
from monai_dental.io.teeth.coco import coco_image_names, read_coco_mask
from monai_dental.io.teeth.labelmaps import read_labelmap
from monai_dental.io.teeth.masks import read_mask


def read_tooth_label(path: Path, image_name: str, image: ImageInfo) -> np.ndarray:
    """Read a mask PNG, or LabelMe or COCO polygons, as the FDI mask of an image."""
    with reading(path, "tooth outlines"):
        if path.suffix.lower() != ".json":
            mask = read_mask(path)
        elif coco_image_names(path):
            mask = read_coco_mask(path, image_name)
        else:
            mask = labelme_mask(json.loads(path.read_bytes()))
        check_tooth_label(mask, image_name, image)
    return mask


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
