"""Intraoral photos and their tooth labels."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from monai.utils import ensure_tuple
from torch.utils.data import WeightedRandomSampler

from monai_dental.data.cases import Case, find_cases, select_split
from monai_dental.errors import InputError
from monai_dental.io.exports.yolo import is_yolo
from monai_dental.io.files import path_parts

_MASK_FOLDERS = {"labels", "label", "masks", "mask"}


def _label_key(path: Path, root: Path) -> str | None:
    stem, marked = re.subn(r"[._-](mask|label)$", "", path.stem, flags=re.IGNORECASE)
    if path.suffix.lower() == ".png":
        return stem if marked or _MASK_FOLDERS.intersection(path_parts(path.parent.relative_to(root))) else None
    return stem if path.suffix.lower() == ".json" or (path.suffix.lower() == ".txt" and is_yolo(path)) else None


def tooth_cases(dataset_dir: str | Sequence[str], split: str = "develop") -> list[Case]:
    """List the labelled images of one or more data sets.

    ``label`` is a path, ``listed_as`` the name by which that file knows the image, and ``dataset`` the set's index.
    """
    cases = []
    for index, root in enumerate(map(Path, ensure_tuple(dataset_dir))):
        for case in select_split(find_cases(root, partial(_label_key, root=root)), split, root):
            # A folder of results has both NAME.json and NAME.mask.png; the mask is the label.
            files = case.pop("label_files")
            labels = [name for name in files if name.lower().endswith(".png")] or list(files)
            if len(labels) > 1:
                raise InputError(f"it has more than one label: {', '.join(labels)}", case["image"])
            cases.append({**case, "label": labels[0], "listed_as": files[labels[0]], "dataset": index})
    return cases


def mixing_sampler(cases: Sequence[Case], shares: Sequence[float] | None, samples: int | None) -> WeightedRandomSampler:
    """Draw ``samples`` cases an epoch, by default as many as there are.

    Args:
        shares: how often to draw from each data set. By default, in proportion to the square root of its size,
            so that a few photos are not lost among thousands of renders.
    """
    sizes = Counter(case["dataset"] for case in cases)
    if shares is not None and len(shares) <= max(sizes):
        raise InputError(f"shares needs a number for each of the {max(sizes) + 1} data sets")
    weights = [
        (shares[case["dataset"]] if shares else sizes[case["dataset"]] ** 0.5) / sizes[case["dataset"]]
        for case in cases
    ]
    return WeightedRandomSampler(
        weights, samples or len(cases), replacement=len(sizes) > 1 or (samples or 0) > len(cases)
    )
