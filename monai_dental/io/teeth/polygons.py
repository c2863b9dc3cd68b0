"""Tooth outlines as annotation tools store them."""

import re
from collections.abc import Iterable

import numpy as np
from matplotlib.path import Path as Outline
from numpy.typing import ArrayLike

from monai_dental.anatomy.teeth import TOOTH_NAMES
from monai_dental.errors import InputError
from monai_dental.io.images.pixels import check_size


def fdi_in(label: object) -> int | None:
    """The tooth that a label names, as in ``11``, ``1.1`` or ``tooth_11``; None for a label with no number."""
    digits = "".join(re.findall(r"\d", str(label)))
    if digits and (len(digits) != 2 or int(digits) not in TOOTH_NAMES):
        raise InputError(f"the label {label!r} is not the FDI number of a tooth")
    return int(digits) if digits else None


def fill_polygons(polygons: Iterable[tuple[object, ArrayLike]], width: int, height: int) -> np.ndarray:
    """An FDI mask from (label, corners) pairs. Corners count from the image's outer corner, as the tools save them."""
    check_size(width, height)
    mask = np.zeros((height, width), np.uint8)
    skipped = []
    for label, corners in polygons:
        if fdi := fdi_in(label):
            points = np.reshape(corners, (-1, 2)).astype(float)
            (left, top), (right, bottom) = np.clip([points.min(0), points.max(0) + 1], 0, (width, height)).astype(int)
            ys, xs = np.mgrid[top:bottom, left:right].reshape(2, -1)
            inside = Outline(points).contains_points(np.column_stack([xs, ys]) + 0.5)
            mask[ys[inside], xs[inside]] = fdi
        else:
            skipped.append(label)
    if skipped and not mask.any():
        raise InputError(f"no label, such as {skipped[0]!r}, has an FDI number")
    return mask
