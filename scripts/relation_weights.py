"""Fit the canine and molar relation to people's grades of the training part of BITES, and write the weights.

LABELS is the folder of masks that scripts/label_boxed_photos.py wrote.

    python scripts/relation_weights.py BITES LABELS
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from monai_dental.analysis.occlusion import pixels_by_place
from monai_dental.analysis.relations import PAIRS, WEIGHTS, offsets
from monai_dental.anatomy.arch import photo_view
from monai_dental.anatomy.teeth import Side
from monai_dental.data.photo_sets import boxed_photos
from monai_dental.io.teeth.masks import read_mask


def fit(rows: np.ndarray, grades: np.ndarray) -> np.ndarray:
    """Some masks are misnumbered, so large errors count for little."""

    def errors(weights: np.ndarray) -> np.ndarray:
        return np.append(rows @ weights - grades, 0.3 * weights[1:])

    return least_squares(errors, np.zeros(rows.shape[1]), loss="soft_l1", f_scale=0.1).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bites", "labels"):
        parser.add_argument(name, type=Path)
    arguments, rows, grades, weights = parser.parse_args(), defaultdict(list), defaultdict(list), {}
    for photo in (each for each in boxed_photos(arguments.bites) if each.training):
        path = arguments.labels / f"{photo.path.stem}.png"
        if path.exists() and (view := photo_view(mask := read_mask(path))) in tuple(Side):
            teeth = pixels_by_place(mask)
            for box in (box for box in photo.boxes if set(PAIRS[box.kind].needed(Side(view))) <= teeth.keys()):
                rows[box.kind].append(offsets(teeth, Side(view), PAIRS[box.kind]))
                grades[box.kind].append(box.relation)
    for name in PAIRS:
        weights[name] = fit(np.array(rows[name]), np.array(grades[name])).round(3).tolist()
        error = np.abs(np.dot(rows[name], weights[name]) - grades[name])
        print(f"{name}: {len(error)} pairs, mean error {error.mean():.3f}, 95 % within {np.percentile(error, 95):.2f}")
    WEIGHTS.write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
