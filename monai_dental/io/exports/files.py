"""The exports that label many images in one file."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from monai_dental.errors import InputError
from monai_dental.io.exports.coco import coco_drawings, is_coco
from monai_dental.io.exports.cvat import cvat_drawings
from monai_dental.io.exports.drawing import Drawing
from monai_dental.io.exports.label_studio import is_label_studio, label_studio_drawings
from monai_dental.io.files import path_parts, reading, shared_parts

SUFFIXES = (".json", ".xml")


def is_export(path: Path) -> bool:
    """Whether a file may be one, without parsing it."""
    if path.suffix.lower() not in SUFFIXES or not path.stat().st_size:
        return False
    content = path.read_bytes()
    return any(mark in content for mark in (b'"annotations"', b'"annotation_id"', b"<annotations>"))


def read_export(path: Path) -> Sequence[Drawing]:
    """All in a file from COCO, CVAT or Label Studio that is not empty. Any other file has none."""
    status = path.stat()
    return _drawings(path, status.st_mtime_ns, status.st_size) if path.suffix.lower() in SUFFIXES else ()


@lru_cache(maxsize=8)
def _drawings(path: Path, *version: int) -> Sequence[Drawing]:
    if not is_export(path):
        return ()
    with reading(path, "an annotation tool's export"):
        if path.suffix.lower() == ".xml":
            found = cvat_drawings(path)
        elif is_coco(content := json.loads(path.read_bytes())):
            found = coco_drawings(content)
        else:
            found = label_studio_drawings(content) if is_label_studio(content) else []
    return tuple(each for each in found if not each.is_empty)


def drawings_of(drawings: Sequence[Drawing], name: str | None) -> list[Drawing]:
    """Each rater's drawing on the image of that name, or whose path ends most like it. A lone image needs no name."""
    if found := [each for each in drawings if each.name == name]:
        return found
    parts = path_parts(name or "")[::-1]
    agreeing = [shared_parts(parts, each.parts[::-1]) for each in drawings]
    if name and not max(agreeing):
        raise InputError(f"it has no labels for {name}")
    best = max(agreeing)
    found = [each for each, count in zip(drawings, agreeing, strict=True) if count == best]
    if len(names := list(dict.fromkeys(each.name for each in found))) > 1:
        if name:
            raise InputError(f"{name} could be its {names[0]} or {names[1]}")
        raise InputError(f"it labels {len(names)} images; choose one with `image`")
    return found


def only_drawing(path: Path, name: str | None) -> Drawing:
    if len(found := drawings_of(read_export(path), name)) > 1:
        raise InputError(f"it has {len(found)} labellings of {found[0].name}; export one")
    return found[0]
