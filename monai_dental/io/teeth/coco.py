"""COCO polygons, with categories named by FDI number."""

import json
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.teeth.polygons import fill_polygons


@lru_cache(maxsize=2)
def _parsed(path: Path, modified: int) -> Any:
    return json.loads(path.read_bytes())


def _name(image: dict[str, Any]) -> str:
    return PureWindowsPath(image["file_name"]).name.casefold()  # A Windows path splits at either slash.


def coco_image_names(path: Path) -> set[str]:
    """The case-folded file names that a COCO file has outlines for; none if it is some other JSON."""
    with reading(path, "JSON"):
        content = _parsed(path, path.stat().st_mtime_ns)
        if not isinstance(content, dict) or not {"images", "annotations"} <= content.keys():
            return set()
        outlined = {annotation["image_id"] for annotation in content["annotations"]}
        return {_name(image) for image in content["images"] if image["id"] in outlined}


def read_coco_mask(path: Path, image_name: str) -> np.ndarray:
    """The FDI mask of one of the file's images."""
    with reading(path, "COCO"):
        content = _parsed(path, path.stat().st_mtime_ns)
        images = [image for image in content["images"] if _name(image) == image_name.casefold()]
        if len(images) != 1:
            raise InputError(f"it lists {image_name} {len(images)} times")
        categories = {category["id"]: category["name"] for category in content["categories"]}
        annotations = [each for each in content["annotations"] if each["image_id"] == images[0]["id"]]
        if not all(isinstance(each["segmentation"], list) and each["segmentation"] for each in annotations):
            raise InputError("it holds run-length masks or boxes; export polygons")
        polygons = [(categories[each["category_id"]], part) for each in annotations for part in each["segmentation"]]
        return fill_polygons(polygons, images[0]["width"], images[0]["height"])
