"""Finding the labelled images in a folder or a datalist."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from monai.utils import ensure_tuple

from monai_dental import ranks
from monai_dental.data.pairing import pair_labels
from monai_dental.errors import InputError
from monai_dental.io.files import path_parts, reading
from monai_dental.io.images.files import image_stem
from monai_dental.io.passed_over import PassedOver

logger = logging.getLogger(__name__)

Case = dict[str, Any]

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainingdata"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
    "test1data": "test1",
    "test2data": "test2",
}


def find_cases(root: Path, label_key: Callable[[Path], str | None]) -> list[Case]:
    """List each labelled image as ``image``, ``label_files``, ``patient`` and ``split`` (None if there are none).

    ``label_files`` has the name by which each file knows the image. What is passed over is logged.

    Args:
        root: a datalist, a folder with a ``datalist.json``, or a folder whose images and labels pair up by name.
        label_key: for a label file, the stem of its image; for any other file, None.
    """
    if root.is_file() or (root / "datalist.json").is_file():
        return _listed(root if root.is_file() else root / "datalist.json")
    labels = pair_labels(root, label_key, passed_over := PassedOver())
    namesakes, cases = Counter(path_parts(image_stem(image)) for image in labels), []
    for image, files in labels.items():
        if not files:
            passed_over.add(image, "it has no label")
            continue
        place, stem = image.relative_to(root), image_stem(image)
        split = next(filter(None, (SPLIT_NAMES.get(part.casefold()) for part in place.parent.parts)), None)
        case = {"image": str(image), "label_files": {str(path): name for path, name in files.items()}, "split": split}
        cases.append(case | {"patient": place.as_posix() if namesakes[path_parts(stem)] > 1 else stem})
    for line in passed_over.lines() if ranks.rank() == 0 else ():
        logger.warning("%s", line)
    return cases


def _listed(path: Path) -> list[Case]:
    with reading(path, "a datalist"):
        return [
            {
                "image": str(path.parent / entry["image"]),
                "label_files": {str(path.parent / label): entry["image"] for label in ensure_tuple(entry["label"])},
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
        raise InputError("found no image with a label file of the same name, nor one that a tool's export lists", root)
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
