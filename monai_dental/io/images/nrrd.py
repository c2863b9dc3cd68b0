"""Two-dimensional NRRD images, and 3D Slicer's ``.seg.nrrd``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.teeth import tooth_colour
from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.images.pixels import in_space, plane_axes, plane_image

SUFFIXES = (".nrrd",)
_SIGNS = {
    **dict.fromkeys(("right-anterior-superior", "ras"), (-1, -1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (1, -1, 1)),
}


def read_nrrd(path: Path) -> Image:
    """Read the array with its first spatial axis as x. The file's directions place the image, and do not turn it."""
    header = nrrd.read_header(str(path))
    if "data file" in header or "datafile" in header:
        raise InputError("its pixels are in another file; save it as one .nrrd")
    axes = plane_axes(header["sizes"].tolist())
    if "space directions" in header:
        directions, origin = nrrd_geometry(header)
        steps = directions[list(axes)]
    else:
        origin = np.zeros(3)
        steps = in_space(np.diag([header["spacings"][axis] if "spacings" in header else 1 for axis in axes]))
    return plane_image(nrrd.read(str(path))[0], axes, steps, origin, "NRRD")


def nrrd_geometry(header: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Each axis's step (N, 3), and the origin, in LPS."""
    signs = _SIGNS.get(header.get("space", "").lower(), (1, 1, 1))
    return in_space(header["space directions"]) * signs, in_space(header.get("space origin", (0, 0))) * signs


def write_nrrd(pixels: np.ndarray, image: ImageInfo, path: Path, fields: dict[str, str] | None = None) -> None:
    """Write (H, W) or (H, W, 3) as one slice that lies on the image."""
    colour = pixels.ndim == 3
    header: dict[str, Any] = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full((int(colour), 3), np.nan), image.affine[:3, :3].T]),
        "space origin": image.affine[:3, 3],
        "kinds": ["vector"] * colour + ["domain"] * 3,
        **(fields or {}),
    }
    with replacing(path) as temporary:
        nrrd.write(str(temporary), pixels.T[..., None], header, compression_level=1)


def write_segmentation(mask: np.ndarray, image: ImageInfo, path: Path, teeth: Sequence[int] = ()) -> None:
    """Write an FDI mask as a Slicer segmentation: segments named by FDI number, with the values 1 to N.

    Args:
        teeth: the segments to list, empty or not; by default, the mask's teeth.
    """
    teeth = teeth or (np.flatnonzero(np.bincount(mask.ravel())[1:]) + 1).tolist()
    values = np.zeros(256, np.uint8)
    fields = {"Segmentation_MasterRepresentation": "Binary labelmap"}
    for index, fdi in enumerate(teeth):
        values[fdi] = index + 1
        segment = {
            "ID": fdi,  # MONAI Label's plugin looks a segment up by its name as the id.
            "Name": fdi,
            "LabelValue": index + 1,
            "Layer": 0,
            "Color": " ".join(f"{part:.3f}" for part in tooth_colour(fdi)),
            "Extent": f"0 {mask.shape[1] - 1} 0 {mask.shape[0] - 1} 0 0",
        }
        fields |= {f"Segment{index}_{key}": str(value) for key, value in segment.items()}
    write_nrrd(values[mask], image, path, fields)
