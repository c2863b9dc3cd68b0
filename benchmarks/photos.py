"""Score the teeth model on the real photos that were set aside, against ``set_aside_boxes.csv``.

A vision-language model placed those boxes and numbers without seeing any result; no clinician has checked them. A tooth
is right if the result has its number, on an outline whose box overlaps the reference box with an IoU of at least 0.5.

    python benchmarks/photos.py ALPHADENT FIVE_VIEWS [--bundle BUNDLE]
"""

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage

from monai_dental import TeethModel, TeethResult
from monai_dental.analysis.dentition import DOUBTFUL_BELOW
from monai_dental.anatomy.teeth import DENTITION, Jaws, PhotoView

Boxes = dict[int, np.ndarray]


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The IoU of two boxes, each as left, top, right and bottom."""
    shared = (np.minimum(one, other)[2:] - np.maximum(one, other)[:2]).clip(min=0).prod()
    return float(shared / (sum((each[2:] - each[:2]).prod() for each in (one, other)) - shared))


def checks(result: TeethResult, view: PhotoView, boxes: Boxes) -> list[tuple[str, bool]]:
    windows = enumerate(ndimage.find_objects(result.mask), 1)
    found = {fdi: np.array([at[1].start, at[0].start, at[1].stop, at[0].stop]) for fdi, at in windows if at}
    right = {fdi for fdi in found.keys() & boxes if overlap(found[fdi], boxes[fdi]) >= 0.5}
    adult = not any(DENTITION[fdi].deciduous for fdi in boxes)
    return [
        ("not refused", not result.refusal),
        ("view right", result.view is view),
        *((f"{'deciduous' if DENTITION[fdi].deciduous else 'permanent'} teeth right", fdi in right) for fdi in boxes),
        *(("of the result's teeth right", fdi in right) for fdi in found),
        *(
            (f"flagged, of the {'right' if each.fdi in right else 'wrong'} ones", each.confidence < DOUBTFUL_BELOW)
            for each in result.teeth
        ),
        *[("adults' photos without a deciduous number", not any(DENTITION[fdi].deciduous for fdi in found))] * adult,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alphadent", type=Path)
    parser.add_argument("five_views", type=Path)
    parser.add_argument("--bundle")
    arguments = parser.parse_args()
    photos: dict[tuple[str, PhotoView], Boxes] = defaultdict(dict)
    _, *rows = csv.reader(Path(__file__).with_name("set_aside_boxes.csv").read_text().splitlines())
    for name, view, fdi, *box in rows:
        photos[name, PhotoView(view)][int(fdi)] = np.array(box, int)

    model, passed, counted = TeethModel(arguments.bundle), Counter[str](), Counter[str]()
    for (name, shown), boxes in photos.items():
        source, folder = ("AlphaDent", arguments.alphadent) if name.isdecimal() else ("SB Brasil", arguments.five_views)
        for check, holds in checks(model.predict(folder / f"{name}.jpg", force=True), shown, boxes):
            key = f"{source}, {'bites' if shown.jaw is Jaws.BOTH else 'arches'}, {check}"
            passed[key] += holds
            counted[key] += 1
    for key, count in sorted(counted.items()):
        print(f"{key}: {passed[key]} of {count} ({passed[key] / count:.1%})")


if __name__ == "__main__":
    main()
