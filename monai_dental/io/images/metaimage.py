"""Two-dimensional MetaImage files, through ITK."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from monai_dental.anatomy.images import Image
from monai_dental.errors import InputError
from monai_dental.io.images.pixels import in_space, plane_axes, plane_image

SUFFIXES = (".mha", ".mhd")


def _field(path: Path, key: str) -> str:
    with path.open("rb") as file:
        found = re.search(rb"(?m)^[ \t]*%s[ \t]*=(.*)" % key.encode(), file.read(65536))
    if found is None:
        raise InputError(f"its header has no {key}")
    return os.fsdecode(found[1].strip())


def header_and_pixels(path: Path) -> list[Path]:
    """The file itself and, if they are not in it, the one with its pixels. A header cannot lead to another folder."""
    if (name := _field(path, "ElementDataFile")).upper() == "LOCAL":
        return [path]
    if Path(name).name != name or not path.with_name(name).is_file():
        raise InputError(f"its pixels must be in it, or in one file beside it, and not in {name!r}")
    return [path, path.with_name(name)]


def itk_image(path: Path) -> Any:
    header_and_pixels(path)

    import itk

    header = itk.MetaImageIO.New(FileName=str(path))
    header.ReadImageInformation()
    # For several channels, ITK would choose a pixel type that its Python package lacks.
    component = itk.UC if header.GetComponentSize() == 1 else itk.F
    pixel_type = itk.VariableLengthVector[component] if header.GetNumberOfComponents() > 1 else None
    return itk.imread(str(path), pixel_type, imageio=itk.MetaImageIO.New())


def read_metaimage(path: Path) -> Image:
    """Read the array with its first axis as x. The file's directions place the image, and do not turn it."""
    axes = plane_axes([int(each) for each in _field(path, "DimSize").split()])  # Before ITK, which is slow to load.
    image = itk_image(path)

    import itk

    values, count = itk.array_from_image(image), image.GetImageDimension()
    values = values.transpose(*reversed(range(count)), *range(count, values.ndim))
    steps = (itk.array_from_matrix(image.GetDirection()) * np.array(image.GetSpacing())).T
    return plane_image(values, axes, in_space(steps)[list(axes)], in_space(list(image.GetOrigin())), "MetaImage")
