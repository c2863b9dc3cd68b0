"""LabelMe points and polygons."""

from typing import Any

import numpy as np

from monai_dental.errors import InputError
from monai_dental.io.teeth.polygons import fdi_in, fill_polygons


def labelme_points(content: dict[str, Any]) -> list[tuple[str, float, float]]:
    """(label, x, y) of each point shape. LabelMe counts from the image's corner, half a pixel from our origin."""
    shapes = [shape for shape in content["shapes"] if shape.get("shape_type") == "point"]
    return [(str(shape["label"]), shape["points"][0][0] - 0.5, shape["points"][0][1] - 0.5) for shape in shapes]


def labelme_mask(content: dict[str, Any]) -> np.ndarray:
    """The FDI mask of the polygons."""
    polygons = []
    for shape in content["shapes"]:
        if (shape.get("shape_type") or "polygon") == "polygon":
            polygons.append((shape["label"], shape["points"]))
        elif fdi_in(shape["label"]):
            raise InputError(f"tooth {shape['label']} is a {shape['shape_type']}; outline it with a polygon")
    return fill_polygons(polygons, content["imageWidth"], content["imageHeight"])
