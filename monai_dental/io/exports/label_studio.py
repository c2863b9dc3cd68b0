"""Label Studio's JSON. Its positions are percentages of the image's sides."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing
from monai_dental.io.images.files import image_stem


def is_label_studio(content: Any) -> bool:
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and ("annotation_id" in first or {"data", "annotations"} <= first.keys())


def label_studio_drawings(tasks: list[dict[str, Any]]) -> list[Drawing]:
    """One for each annotation that a person submitted. A model's predictions are no labels."""
    if "annotations" not in tasks[0]:
        raise InputError("it is Label Studio's JSON-MIN; export JSON")
    return [
        _drawing(_image(task["data"]), regions)
        for task in tasks
        for each in task["annotations"]
        if not each.get("was_cancelled") and (regions := [one for one in each["result"] if "original_width" in one])
    ]


def _image(data: dict[str, Any]) -> str:
    """The key is the project's own choice."""
    texts = [str(data["image"])] if "image" in data else [str(each) for each in data.values()]
    return next((text for text in texts if image_stem(path := Path(_path(text))) != path.name), texts[0])


def _path(address: str) -> str:
    """Label Studio puts eight characters before an upload's name, and a local file's path into a query."""
    place = unquote(address.partition("?d=")[2] or address.partition("?")[0])
    return re.sub(r"^.*\bupload/\d+/([0-9a-f]{8}-)?", "", place) if "?d=" not in address else f"/{place}"


def _drawing(address: str, regions: list[dict[str, Any]]) -> Drawing:
    size = regions[0]["original_width"], regions[0]["original_height"]
    drawing = Drawing(address, size, path=_path(address))
    # With a separate Labels tag, a shape and its label are two entries that share an id.
    named = {each.get("id"): each["value"]["labels"] for each in regions if each["type"] == "labels"}
    for each in (each for each in regions if each["type"] not in ("labels", "choices", "textarea")):
        value, kind = each["value"], each["type"].removesuffix("labels")
        label = str(next(iter(value.get(each["type"]) or named.get(each.get("id")) or ()), ""))
        if kind == "polygon":
            drawing.add_polygon(label, np.multiply(value["points"], size) / 100)
        elif kind == "keypoint":
            drawing.points.append((label, value["x"] * size[0] / 100, value["y"] * size[1] / 100))
        else:
            drawing.others.append((label, kind))
    return drawing
