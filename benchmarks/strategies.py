"""Compare the strategies of active learning on a server, with a rater who corrects everything.

Each seed draws a pool from DATA's training split. The strategy picks from it, the server trains at each number of
labels, and the model that it then serves is scored on DATA's validation split. A second run goes on from the first.

    python benchmarks/strategies.py ceph|teeth DATA --bundle BUNDLE -o curves.png
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from serving import Case, serving, submit, trained

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.bundle.models import load_model
from monai_dental.data import landmark_cases, tooth_cases
from monai_dental.records.workspace import Workspace
from monai_dental.tasks import get_task

STRATEGIES = ("random", "uncertainty", "diversity")
AXES = {"ceph": ("Mean error, mm", "Points over 2 mm off, on a film"), "teeth": ("1 - mIoU", "Teeth to correct")}


def read_cases(arguments: argparse.Namespace, split: str) -> list[Case]:
    """Only those whose names start with ``--prefix``."""
    data, films = str(arguments.data), arguments.task == "ceph"
    cases = landmark_cases(data, ISBI_LANDMARKS, split) if films else tooth_cases(data, split)
    return [case for case in cases if Path(case["image"]).name.startswith(arguments.prefix)]


def scored(task: str, bundle: str | Path, cases: list[Case]) -> tuple[float, float]:
    """The error, and the corrections that an image still needs."""
    model, scoring = load_model(task, bundle, fast=True), get_task(task).scoring
    if task == "teeth":
        found = scoring.performance(model, cases, model)
        return found.error, found.to_fix
    errors = np.array([row["errors"] for case in cases if (row := scoring.score(model, case, False)[0])])
    return float(np.nanmean(errors)), float((errors > 2).sum(axis=1).mean())


def served_bundles(arguments: argparse.Namespace, strategy: str, pool: list[Case]) -> Iterator[str | Path]:
    """The model that is served at each number of labels."""
    task, left = arguments.task, {Path(case["image"]).stem: case for case in pool}
    with serving(pool, "--bundle", arguments.bundle, task=task) as (client, folder):
        for count in arguments.labels:
            while len(pool) - len(left) < count:
                submit(client, left.pop(client.next_sample(strategy, {})["id"]))
            if (job := trained(client, task, max_epochs=arguments.epochs))["status"] != "DONE":
                raise SystemExit(job["details"][-1])
            version = client.info()["model_version"]
            yield Workspace.of(folder).model(task, version) if version else arguments.bundle


def draw(curves: dict[str, list], arguments: argparse.Namespace) -> None:
    figure, labels = Figure((9, 3.4), layout="constrained"), [0, *arguments.labels]
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 2), AXES[arguments.task], strict=True)):
        for strategy, runs in curves.items():
            values = np.array(runs)[..., column]
            mean, error = values.mean(axis=0), values.std(axis=0, ddof=len(runs) > 1) / np.sqrt(len(runs))
            axes.errorbar(labels, mean, error, marker="o", capsize=3, label=strategy)
            print(f"{title}, {strategy}:", *(f"{a:.3f} ({b:.3f})" for a, b in zip(mean, error, strict=True)))
        axes.set(xlabel="Labels", ylabel=title, xticks=labels)
    axes.legend()
    figure.savefig(arguments.output, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=AXES)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bundle", required=True)
    parser.add_argument("--prefix", default="", help="of the images' names")
    parser.add_argument("--labels", type=int, nargs="+", default=[5, 10, 20])
    for name, default in {"pool": 40, "scored": 30, "seeds": 5, "epochs": 8}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    cases, held_out = read_cases(arguments, "train"), read_cases(arguments, "validation")
    held_out = random.Random(0).sample(held_out, min(arguments.scored, len(held_out)))
    path, start = arguments.output.with_suffix(".json"), scored(arguments.task, arguments.bundle, held_out)
    runs, curves = json.loads(path.read_text()) if path.exists() else {}, defaultdict(list)
    for seed, strategy in product(range(arguments.seeds), STRATEGIES):
        if (name := f"{strategy} {seed}") not in runs:
            bundles = served_bundles(arguments, strategy, random.Random(seed).sample(cases, arguments.pool))
            runs[name] = [scored(arguments.task, each, held_out) for each in bundles]
            path.write_text(json.dumps(runs))
        curves[strategy].append([start, *runs[name]])
    draw(curves, arguments)


if __name__ == "__main__":
    main()
