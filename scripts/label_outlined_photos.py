"""Number the teeth that people outlined in the training part of a set of photos.

The numbers are the model's, and so are the outlines of the teeth that people passed over. A photo is kept if every
whole tooth gets a clear number, unless ``photo_points.csv`` leaves it out.
The sets in DIR are named as ``label_boxed_photos.py`` names them. Look at DIR/overlays.

    python scripts/label_outlined_photos.py OUTLINES --bundle BUNDLE -o DIR
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from constrained_numbering import SeenTeeth, is_consistent, number_patient
from label_boxed_photos import deciduous_odds, load_scorer, read_points, save_datalists, save_label
from tqdm import tqdm

from monai_dental.anatomy.teeth import Jaw
from monai_dental.data.photo_sets import boxed_photos
from monai_dental.inferers.arch import ArchScores
from monai_dental.inferers.numbering import find_teeth
from monai_dental.transforms.labels import smooth_labels


def completed(outlines: np.ndarray, scores: ArchScores) -> np.ndarray:
    """Add the teeth that only the model sees. People often stop at the premolars, and a molar is no background."""
    if (teeth := find_teeth(scores.teeth)) is None:
        return outlines
    seen = smooth_labels(teeth.labels.astype(np.uint8), scores.view.inverse()).astype(int)
    outlined = np.bincount(seen.ravel(), outlines.ravel() > 0) / np.bincount(seen.ravel()).clip(min=1)
    return np.where((outlines == 0) & (seen > 0) & (outlined[seen] < 0.2), seen + outlines.max(), outlines)


def numbered_outlines(outlines: np.ndarray, scores: ArchScores) -> np.ndarray:
    """The outlines as an FDI mask, which is empty if a number is in doubt."""
    upright = scores.view.resample(torch.from_numpy(outlines).float()[None], "nearest")[0].long().numpy()
    numbers = np.zeros(int(outlines.max()) + 1, np.uint8)
    if (teeth := find_teeth(scores.teeth, upright)) and scores.rows is not None:
        deciduous = deciduous_odds(teeth, scores.rows)
        jaws = tuple(Jaw) if len(teeth.rows) > 1 else (tuple(Jaw)[scores.jaws.argmax()],)
        seen = SeenTeeth(replace(teeth, sureness=np.ones_like(teeth.sureness)), deciduous, jaws, ())
        if is_consistent(seen, found := number_patient([seen])[0]):
            for index, each in found.items():
                numbers[upright[teeth.labels == index + 1]] = each.fdi
    return numbers[outlines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outlines", type=Path)
    parser.add_argument("--bundle", type=Path, required=True, help="the folder of a teeth bundle")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    output, scorer, datalists = arguments.output, load_scorer(arguments.bundle), defaultdict(list)
    (output / "overlays").mkdir(parents=True, exist_ok=True)
    photos, left_out = boxed_photos(arguments.outlines.resolve()), read_points()
    for photo in tqdm([each for each in photos if each.training and each.path.stem not in left_out]):
        scores = scorer(photo)
        if (mask := numbered_outlines(completed(photo.outlines(), scores), scores)).any():
            folder, entry = save_label(photo, mask, output)
            datalists[folder].append(entry)
    save_datalists(datalists)


if __name__ == "__main__":
    main()
