"""Score the teeth model against labels that people made, on the validation tenth of three public sets of photos.

A box stands for the tooth that covers most of it: in BITES, the upper tooth. An outline is found if a tooth overlaps it
with an IoU of at least 0.5. A wrong tooth is flagged if the result asks to check that very tooth.

    python benchmarks/boxed_photos.py ARCHES BITES OUTLINES FIVE_VIEWS [--bundle BUNDLE]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monai_dental import TeethModel, TeethResult
from monai_dental.analysis.dentition import DOUBTFUL_BELOW
from monai_dental.analysis.relations import PAIRS
from monai_dental.anatomy.teeth import DENTITION, Jaw
from monai_dental.data.photo_sets import BoxedPhoto, boxed_photos

Scores = Iterator[tuple[str, float]]
UPPER_TEETH = [fdi for fdi, tooth in DENTITION.items() if tooth.jaw is Jaw.UPPER]


def has_deciduous(result: TeethResult) -> bool:
    return any(DENTITION[tooth.fdi].deciduous for tooth in result.teeth)


def judged(result: TeethResult, fdi: int, name: str, right: bool) -> Scores:
    yield f"{name} right", right
    flagged = any(tooth.fdi == fdi and tooth.confidence < DOUBTFUL_BELOW for tooth in result.teeth)
    yield f"flagged, of the {'right' if right else 'wrong'} ones", flagged


def score_arches(photo: BoxedPhoto, result: TeethResult) -> Scores:
    if photo.view in tuple(Jaw):
        yield "jaw right", result.jaw == photo.view
    for box in photo.boxes:
        fdi = box.fullest(np.asarray(result.mask))
        right = fdi > 0 and DENTITION[fdi].deciduous == (box.kind == "deciduous")
        yield from judged(result, fdi, box.kind, right)
        if photo.view in tuple(Jaw):
            yield f"{box.kind} right, in occlusal views", right


def score_bites(photo: BoxedPhoto, result: TeethResult) -> Scores:
    mask = np.asarray(result.mask)
    yield "with a deciduous number", has_deciduous(result)
    for box in photo.boxes:
        fdi = box.fullest(mask * np.isin(mask, UPPER_TEETH))
        yield from judged(result, fdi, box.kind, fdi % 10 == PAIRS[box.kind].order)
        found = next((each for each in result.measurements if each.id == f"{box.kind}-relation"), None)
        yield "relation given", found is not None
        if found and found.interval95 and box.relation is not None:
            yield "relation's error", abs(found.value - box.relation)
            yield "relation's interval holds", found.interval95[0] <= box.relation <= found.interval95[1]


def score_outlines(photo: BoxedPhoto, result: TeethResult) -> Scores:
    truth = photo.outlines()
    shared = np.zeros((int(truth.max()) + 1, max(DENTITION) + 1))
    np.add.at(shared, (truth, np.asarray(result.mask)), 1)
    ious = shared / (shared.sum(0) + shared.sum(1, keepdims=True) - shared).clip(min=1)
    for iou in ious[np.unique(truth[truth > 0]), 1:].max(axis=1):
        yield "found", iou >= 0.5
        if iou >= 0.5:
            yield "IoU of those found", iou


def main() -> None:
    sets = {"arches": score_arches, "bites": score_bites, "outlines": score_outlines}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (*sets, "five_views"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--bundle")
    arguments = parser.parse_args()

    model, scores = TeethModel(arguments.bundle), defaultdict(list)
    for name, score in sets.items():
        for photo in (each for each in boxed_photos(getattr(arguments, name)) if each.validation):
            for key, value in score(photo, model.predict(photo.path, force=True)):
                scores[f"{name}, {key}"].append(value)
    for path in sorted(arguments.five_views.glob("perm*.jpg")):
        if path.stem.endswith(("upper", "lower", "frontal", "right", "left")):
            scores["adults, with a deciduous number"].append(has_deciduous(model.predict(path, force=True)))
    for key, values in sorted(scores.items()):
        print(f"{key}: {np.mean(values):.3f} ({np.sum(values):.0f} of {len(values)})")


if __name__ == "__main__":
    main()
