"""Labels and pixel sizes of the Aariz data set."""

from pathlib import Path
from typing import Any

from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.images.files import image_stem
from monai_dental.io.tables import read_table

PIXEL_SIZE_TABLE = "cephalogram_machine_mappings.csv"


def aariz_points(content: dict[str, Any]) -> list[tuple[str, float, float]]:
    """(symbol, x, y) of each placed landmark."""
    return [(each["symbol"], each["value"]["x"], each["value"]["y"]) for each in content["landmarks"] if each["value"]]


def read_pixel_sizes(path: Path) -> dict[str, float]:
    """mm per pixel for each case-folded image name. An image with a blank size is left out."""
    sizes: dict[str, float] = {}
    with reading(path, "a table of pixel sizes"):
        columns = {"cephalogram_id": (), "pixel_size": ("pixel size (mm)",)}
        for row in read_table(path, columns, required=columns):
            name, size = image_stem(Path(row.text("cephalogram_id"))).casefold(), row.number("pixel_size")
            if size is not None and not 0 < size < 5:
                raise InputError(f"line {row.line}: {size:g} is not a pixel size in mm")
            if size is not None and sizes.setdefault(name, size) != size:
                raise InputError(f"line {row.line}: {name} is listed twice, with different sizes")
    return sizes
