"""Finding the labelled images in a folder or a datalist."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from os.path import commonpath
from pathlib import Path
from typing import Any

from monai.utils import ensure_tuple

from monai_dental.errors import InputError
from monai_dental.io.files import find_files, reading
from monai_dental.io.images.files import image_stem, is_image

Case = dict[str, Any]

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainingdata"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
    "test1data": "test1",
    "test2data": "test2",
}


def find_cases(root: Path, label_key: Callable[[Path], str | None]) -> list[Case]:
    """List each image as ``image``, ``label_files``, ``patient`` and ``split`` (None if the data set has none).

    Args:
        root: a datalist, a folder with a ``datalist.json``, or a folder whose images and labels pair up by name.
        label_key: for a label file, the stem of its image; for any other file, None.
    """
    if root.is_file() or (root / "datalist.json").is_file():
        return _listed(root if root.is_file() else root / "datalist.json")
    files = find_files(root, lambda path: label_key(path) is not None or is_image(path))
    by_stem = defaultdict(list)
    cases: list[Case] = []
    for image in (path for path in files if label_key(path) is None):
        folders = (SPLIT_NAMES.get(part.casefold()) for part in image.relative_to(root).parent.parts)
        split = next(filter(None, folders), None)
        cases.append({"image": str(image), "label_files": [], "patient": image_stem(image), "split": split})
        by_stem[image_stem(image).casefold()].append(cases[-1])
    for case in (case for namesakes in by_stem.values() if len(namesakes) > 1 for case in namesakes):
        case["patient"] = Path(case["image"]).relative_to(root).as_posix()
    for path in files:
        if (stem := label_key(path)) is not None and (namesakes := by_stem[stem.casefold()]):
            # Where several images share a name, a label belongs to the one in the closest folder.
            closeness = [len(Path(commonpath([path, case["image"]])).parts) for case in namesakes]
            if closeness.count(max(closeness)) > 1:
                raise InputError(f"it could be the label of {namesakes[0]['image']} or {namesakes[1]['image']}", path)
            namesakes[closeness.index(max(closeness))]["label_files"].append(str(path))
    return cases


def _listed(path: Path) -> list[Case]:
    with reading(path, "a datalist"):
        return [
            {
                "image": str(path.parent / entry["image"]),
                "label_files": [str(path.parent / label) for label in ensure_tuple(entry["label"])],
                "patient": str(entry.get("patient", image_stem(Path(entry["image"])))),
                "split": SPLIT_NAMES[name],
                **({"spacing": entry["spacing"]} if "spacing" in entry else {}),
            }
            for name, entries in json.loads(path.read_bytes()).items()
            if name in SPLIT_NAMES
            for entry in entries
        ]


def select_split(cases: Sequence[Case], split: str, root: Path) -> list[Case]:
    """Choose cases by ``split``.

    Args:
        split: ``develop`` is all that is not test data. ``held-out`` is the test data or, failing that, the
            validation data or, failing that, everything. ``all`` is everything. Any other name is that split.
    """
    if not cases:
        raise InputError("found no image with a label file of the same name", root)
    tests = [case for case in cases if re.match("test", case["split"] or "")]
    if split == "all":
        chosen = list(cases)
    elif split == "develop":
        chosen = [case for case in cases if not re.match("test", case["split"] or "")]
    elif split == "held-out":
        chosen = tests or [case for case in cases if case["split"] == "validation"] or list(cases)
    else:
        chosen = [case for case in cases if case["split"] == split]
    if not chosen:
        splits = ", ".join(sorted({case["split"] or "all" for case in cases}))
        wanted = "to train on" if split == "develop" else f"in the split {split!r}"
        raise InputError(f"there are no images {wanted}; the data has only: {splits}", root)
    return chosen
