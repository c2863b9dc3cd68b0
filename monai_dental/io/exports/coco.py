"""COCO's polygons and keypoints."""

from typing import Any

from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def coco_drawings(content: dict[str, Any]) -> list[Drawing]:
    drawings = {each["id"]: Drawing(each["file_name"], (each["width"], each["height"])) for each in content["images"]}
    categories = {each["id"]: each for each in content["categories"]}
    for each in (each for each in content["annotations"] if each["image_id"] in drawings):
        drawing, category = drawings[each["image_id"]], categories[each["category_id"]]
        outline, keypoints = each.get("segmentation"), each.get("keypoints")
        if keypoints:
            drawing.points.extend(_points(keypoints, category))
        if isinstance(outline, list) and outline:
            for part in outline:
                drawing.add_polygon(category["name"], part)
        elif not keypoints:
            drawing.others.append((str(category["name"]), "run-length mask" if outline else "box"))
    return list(drawings.values())


def _points(values: list[float], category: dict[str, Any]) -> list[tuple[str, float, float]]:
    """A visibility of 0 means that a point was not placed. A lone point is named by its category."""
    names = [category["name"]] if len(values) == 3 else category.get("keypoints", ())
    if len(values) != 3 * len(names):
        raise InputError(f"the category {category['name']!r} names {len(names)} keypoints, and has {len(values) // 3}")
    triples = zip(names, values[::3], values[1::3], values[2::3], strict=True)
    return [(str(name), x, y) for name, x, y, visibility in triples if visibility]
