"""Draw each trained bundle's training loss and validation figure, from its TensorBoard logs.

python benchmarks/learning_curves.py BUNDLE... -o curves.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from monai_dental.bundle.locate import read_config

#: For each task: the title, and the validation figure's tag and label.
TASKS = {"ceph": ("D-CeLR", "val_mre_mm", "MRE, mm"), "teeth": ("TeethSEG", "val_miou", "mIoU")}


def series(log: EventAccumulator, tag: str) -> np.ndarray:
    """Steps and values. Where a resumed run repeats a step, the later value counts."""
    return np.array(sorted({each.step: each.value for each in log.Scalars(tag)}.items())).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    figure = Figure((9, 2.8 * len(arguments.bundles)), layout="constrained")
    rows = figure.subplots(len(arguments.bundles), 2, squeeze=False)
    for root, (left, right) in zip(arguments.bundles, rows, strict=True):
        title, tag, label = TASKS[read_config(root, "metadata")["monai_dental_task"]]
        log = EventAccumulator(str(root / "runs"), {"scalars": 0}, purge_orphaned_data=False).Reload()
        parts = np.array_split(series(log, "train_loss"), 100, axis=1)
        left.plot(*np.transpose([np.nanmedian(part, axis=1) for part in parts]))
        left.set(title=f"{title}: training", xlabel="Step", ylabel="Loss")
        right.plot(*series(log, tag), marker=".")
        right.set(title=f"{title}: validation", xlabel="Epoch", ylabel=label)
        for axes in (left, right):
            axes.grid(alpha=0.3)
    figure.savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()
