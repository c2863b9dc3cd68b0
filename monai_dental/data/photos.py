"""Intraoral photos and their tooth labels."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from monai.utils import ensure_tuple
from torch.utils.data import WeightedRandomSampler

from monai_dental.data.cases import Case, find_cases, select_split
from monai_dental.errors import InputError
from monai_dental.io.files import find_files
from monai_dental.io.teeth.coco import coco_image_names

_MASK_FOLDERS = {"labels", "label", "masks", "mask"}


def _label_key(path: Path) -> str | None:
    stem, marked = re.subn(r"[._-](mask|label)$", "", path.stem, flags=re.IGNORECASE)
    is_mask = path.suffix.lower() == ".png" and (marked or path.parent.name.casefold() in _MASK_FOLDERS)
    return stem if is_mask or path.suffix.lower() == ".json" else None


def _cases_in(root: Path) -> list[Case]:
    cases = find_cases(root, _label_key)
    if unlabelled := [case for case in cases if not case["label_files"]]:
        for path in find_files(root, lambda path: path.suffix.lower() == ".json"):
            names = coco_image_names(path)
            for case in unlabelled:
                if Path(case["image"]).name.casefold() in names:
                    case["label_files"].append(str(path))
    return [case for case in cases if case["label_files"]]


def tooth_cases(dataset_dir: str | Sequence[str], split: str = "develop") -> list[Case]:
    """List the labelled images of one or more data sets. ``label`` is a path, and ``dataset`` the set's index."""
    cases = []
    for index, root in enumerate(map(Path, ensure_tuple(dataset_dir))):
        for case in select_split(_cases_in(root), split, root):
            # A folder of results has both NAME.json and NAME.mask.png; the mask is the label.
            files = case.pop("label_files")
            labels = [name for name in files if name.lower().endswith(".png")] or files
            if len(labels) > 1:
                raise InputError(f"it has more than one label: {', '.join(labels)}", case["image"])
            cases.append({**case, "label": labels[0], "dataset": index})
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
