"""Labels of the ISBI 2015 challenge."""

import re
from pathlib import Path

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.errors import InputError
from monai_dental.io.tables import Numbers, read_text

IMAGE_SIZE = (1935, 2400)
SPACING_MM = (0.1, 0.1)


def isbi_split(stem: str) -> str | None:
    """The challenge's split for an image's number."""
    number = int(stem) if re.fullmatch(r"\d{3}", stem) else 0
    return next(
        (name for last, name in ((0, None), (150, "train"), (300, "test1"), (400, "test2")) if number <= last), None
    )


def isbi_points(path: Path) -> list[tuple[str, float, float]]:
    """Read 19 lines of ``x,y``. Lines of text above them, and the lone class numbers below, are passed over."""
    rows, content = {}, read_text(path)
    for line, text in enumerate(content.splitlines(), 1):
        if quoted := re.findall(r'"([^"]*)"', text):
            text = ";".join(quoted) if len(quoted) == 2 else text.replace('"', "")
        splits = ([cell for cell in re.split(mark, text) if cell.strip()] for mark in (r"[;\t|]", r",\s|\s+,?", ","))
        cells = next((cells for cells in splits if len(cells) == 2), None)
        if cells and all(re.fullmatch(r"[-+\u2212\d.,eE'\s]+", cell) for cell in cells):
            rows[line] = [cell.strip(", ") for cell in cells]
        elif rows and len(rows) < len(ISBI_LANDMARKS) and text.strip(",;|\t \x1a") and not text.startswith("#"):
            raise InputError(f"line {line} should be x,y but is {text.strip()!r}")
    if len(rows) != len(ISBI_LANDMARKS):
        raise InputError(f"it has {len(rows)} lines of x,y; an ISBI label file has {len(ISBI_LANDMARKS)}")
    numbers = Numbers((cell for cells in rows.values() for cell in cells), not re.search(r"[;\t|]", content))
    pairs = [[numbers(cell, f"line {line}") for cell in cells] for line, cells in rows.items()]
    return [(id_, x, y) for id_, (x, y) in zip(ISBI_LANDMARKS, pairs, strict=True) if x is not None and y is not None]
