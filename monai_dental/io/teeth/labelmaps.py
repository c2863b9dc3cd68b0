"""Label maps as 3D Slicer saves them: ``.seg.nrrd``, NRRD and NIfTI. Teeth are told by their segments' names."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nibabel
import nrrd
import numpy as np

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.teeth import TOOTH_NAMES, fdi_named
from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.images.nrrd import nrrd_geometry

SUFFIXES = (".nrrd", ".nii", ".nii.gz")
#: The segments that MONAI Label's Slicer plugin makes for itself, and leaves out of a submission.
_NOT_TEETH = ("background", "foreground_scribbles", "background_scribbles")


def paint_segments(layer: np.ndarray, names: Mapping[int, str], mask: np.ndarray, painted: set[int]) -> None:
    """Paint each named value of a label map into an FDI mask. Empty segments may have any name.

    Args:
        painted: the teeth that the image's other layers had. This one's are added.
    """
    for value in np.unique(layer[layer != 0]).tolist():
        if value not in names:
            raise InputError(f"the value {value:g} is neither a named segment nor the FDI number of a tooth")
        if names[value].strip().casefold() not in _NOT_TEETH:
            if (fdi := fdi_named(names[value])) is None:
                raise InputError(f"the segment {names[value]!r} is not named by the FDI number of a tooth")
            if fdi in painted:
                raise InputError(f"two segments are named {fdi}; give each tooth a number of its own")
            painted.add(fdi)
            mask[layer == value] = fdi


def read_labelmap(path: Path, image: ImageInfo, label_info: Sequence[Mapping[str, Any]] = ()) -> np.ndarray:
    """The FDI mask in a label map of an image. Where segments overlap, the later layer wins.

    Args:
        label_info: each segment's ``name`` and ``idx``, for a file that names none. With neither, the values must be
            FDI numbers.
    """
    with reading(path, "a label map"):
        if path.name.lower().endswith(".nrrd"):
            header = nrrd.read_header(str(path))
            if "data file" in header or "datafile" in header:
                raise InputError("its pixels are in another file; save it as one .nrrd")
            sizes, names = header["sizes"].tolist(), _segment_names(header)
            count, width, height, *rest = sizes if len(sizes) == 4 else [1, *sizes]
            region = _region(width, height, math.prod(rest), image, header if names else None)
            if count > 2 * len(TOOTH_NAMES):
                raise InputError(f"it has {count} layers; the limit is {2 * len(TOOTH_NAMES)}")
            layers = nrrd.read(str(path))[0].reshape(count, width, height)
        else:
            file: Any = nibabel.load(path)
            width, height, *rest = file.shape
            region, names = _region(width, height, math.prod(rest), image, None), {}
            layers = np.asarray(file.dataobj).reshape(1, width, height)
        mask, painted = np.zeros((image.height or 0, image.width or 0), np.uint8), set[int]()
        for index, layer in enumerate(layers):
            paint_segments(layer.T, names.get(index) or _listed_names(label_info, layer.max()), mask[region], painted)
    return mask


def _segment_names(header: Mapping[str, Any]) -> dict[int, dict[int, str]]:
    """For each layer, the name of each value."""
    names: dict[int, dict[int, str]] = {}
    for key in header:
        if key.startswith("Segment") and key.endswith("_LabelValue"):
            segment = key.removesuffix("_LabelValue")
            names.setdefault(int(header.get(f"{segment}_Layer", 0)), {})[int(header[key])] = header[f"{segment}_Name"]
    return names


def _listed_names(label_info: Sequence[Mapping[str, Any]], highest: float) -> dict[int, str]:
    if not label_info:
        return {fdi: str(fdi) for fdi in TOOTH_NAMES}
    values = [int(each.get("idx", place)) for place, each in enumerate(label_info, 1)]
    # The plugin's idx counts the segments that it leaves out, while its file numbers only those that it lists.
    if values == sorted(values) and highest <= len(values) and values[-1] - len(values) <= len(_NOT_TEETH):
        values = list(range(1, len(values) + 1))
    return {value: str(each["name"]) for value, each in zip(values, label_info, strict=True)}


def _region(
    width: int, height: int, slices: int, image: ImageInfo, header: Mapping[str, Any] | None
) -> tuple[slice, slice]:
    """Where a map lies in its image. Only a segmentation, which Slicer may crop, can be smaller."""
    if slices != 1:
        raise InputError(f"it has {slices} slices, but the image has one")
    if (width, height) == (image.width, image.height):
        return np.s_[:, :]
    if header is not None and np.allclose(nrrd_geometry(header)[0][-3:-1], image.affine[:3, :2].T, 1e-4, 1e-6):
        left, top = np.round(image.to_pixels(nrrd_geometry(header)[1])).astype(int).tolist()
        if 0 <= left <= (image.width or 0) - width and 0 <= top <= (image.height or 0) - height:
            return np.s_[top : top + height, left : left + width]
    raise InputError(f"it is {width} x {height}, but the image is {image.width} x {image.height}")
