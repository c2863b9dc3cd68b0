"""Holding patients out of training."""

from collections.abc import Sequence

import numpy as np

from monai_dental.data.cases import Case
from monai_dental.errors import InputError


def split_cases(cases: Sequence[Case], folds: int, fold: int | None = None) -> dict[str, list[Case]]:
    """Cut the sorted patients into ``folds`` blocks; block ``fold`` is ``validation`` and the rest ``training``.

    ``fold`` counts from 0. Without it, the data's own validation split is used or, if there is none, the last
    block. With fewer patients than folds, each patient is a block.
    """
    held_out = {case["patient"] for case in cases if case.get("split") == "validation" and fold is None}
    if not 0 < len(held_out) < len({case["patient"] for case in cases}):
        held_out = _block(cases, folds, fold)
    return {
        "training": [case for case in cases if case["patient"] not in held_out],
        "validation": [case for case in cases if case["patient"] in held_out],
    }


def _block(cases: Sequence[Case], folds: int, fold: int | None) -> set[str]:
    patients = sorted({case["patient"] for case in cases})
    if folds < 2:
        raise InputError(f"a split needs at least 2 folds, got {folds}")
    if len(patients) < 2:
        raise InputError(f"training needs at least 2 patients, one of them to validate on; found {len(patients)}")
    blocks = np.array_split(patients, min(folds, len(patients)))
    if fold is not None and not 0 <= fold < len(blocks):
        raise InputError(f"there is no fold {fold}: the folds are 0 to {len(blocks) - 1}")
    return set(blocks[-1 if fold is None else fold].tolist())
