"""YOLO's segments and poses: a text file for each image, and one file that names the classes and keypoints."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing
from monai_dental.io.files import reading
from monai_dental.io.tables import read_text

#: The names are at most this far above a label, as in ``data.yaml`` and ``labels/train/ana/upper.txt``.
_DEEPEST = 5
_LISTS = ("classes.txt", "obj.names")


def may_name_classes(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml") or path.name in _LISTS


def is_yolo(path: Path) -> bool:
    """Whether a text file starts with a class's number and at least a box."""
    with path.open("rb") as file:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*\d+( +[-\d.e]+){4}", file.read(256)))


def yolo_drawing(path: Path) -> Drawing:
    dataset, drawing = _dataset(path), Drawing(path.stem, None)
    for line, text in enumerate(read_text(path).splitlines(), 1):
        if not text.strip():
            continue
        kind, *values = map(float, text.split())
        if (name := _by_class(dataset["names"], int(kind))) is None:
            raise InputError(f"line {line}: the class {kind:g} is not among the data set's names")
        if "kpt_shape" in dataset:
            drawing.points.extend(_points(values[4:], dataset, int(kind), line))
        elif len(values) == 4:
            drawing.others.append((str(name), "box"))
        elif len(values) % 2 or max(values) > 1.5:
            raise InputError(f"line {line} is no outline from 0 to 1; for keypoints, give kpt_shape in data.yaml")
        else:
            drawing.add_polygon(name, values)
    return drawing


def _by_class(table: Any, kind: int) -> Any:
    return {int(key): each for key, each in (table.items() if isinstance(table, dict) else enumerate(table))}.get(kind)


def _points(values: list[float], dataset: dict[str, Any], kind: int, line: int) -> list[tuple[str, float, float]]:
    """A point that was not placed has the visibility 0 or, without those, lies at the origin."""
    count, columns = dataset["kpt_shape"]
    if len(values) != count * columns:
        raise InputError(f"line {line} does not have the {count} keypoints of kpt_shape")
    names = dataset.get("kpt_names") or {}
    if count == 1:
        names = [_by_class(dataset["names"], kind)]
    elif isinstance(names, dict):
        names = _by_class(names, kind)
    if len(names or ()) != count:
        raise InputError(f"YOLO's keypoints have no names; list all {count} under kpt_names in data.yaml")
    rows = zip(names, np.reshape(values, (count, columns)).tolist(), strict=True)
    return [(str(name), x, y) for name, (x, y, *visible) in rows if all(visible) and (x or y)]


def _dataset(label: Path) -> dict[str, Any]:
    for folder in label.absolute().parents[:_DEEPEST]:
        for path in (*sorted(folder.glob("*.y*ml")), *(folder / name for name in _LISTS)):
            if path.is_file() and (found := _names_in(path, path.stat().st_mtime_ns)):
                return found
    raise InputError("it is in YOLO's format, but no data.yaml or classes.txt above it names the classes")


@lru_cache(maxsize=8)
def _names_in(path: Path, modified: int) -> dict[str, Any] | None:
    with reading(path, "YOLO's names"):
        text = read_text(path)
        content = {"names": text.strip().splitlines()} if path.name in _LISTS else yaml.safe_load(text)
    return content if isinstance(content, dict) and "names" in content else None
