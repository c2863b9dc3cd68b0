"""Train a model on labelled images, into a new bundle."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from statistics import fmean
from typing import Any

import monai_dental
from monai_dental.anatomy.landmarks import LANDMARK_SETS, landmark_ids
from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options


def _setting(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    if not value:
        raise ArgumentTypeError("give ID=VALUE")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def _landmarks(text: str) -> list[str]:
    ids = list(LANDMARK_SETS.get(text.lower()) or landmark_ids(options.names(text)))
    if len(set(ids)) < max(len(ids), 3) or not all(id_[0].isalnum() for id_ in ids):
        raise ArgumentTypeError(
            "give isbi, aariz, cl2023, or at least three different ids that start with a letter or digit"
        )
    return ids


def _listed(metrics: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())


def add_arguments(parser: ArgumentParser) -> None:
    options.add_task(parser)
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="a folder or datalist; teeth take several")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="BUNDLE", help="the new bundle's folder")
    parser.add_argument(
        "--preset", choices=("default", "paper", "paper_small"), help="the paper's network, at its own cost or at less"
    )
    parser.add_argument("--fine-tune", action="store_true", help="start from the weights of --bundle")
    parser.add_argument("--resume", action="store_true", help="continue the run in BUNDLE, with its settings")
    parser.add_argument("--epochs", type=options.number(1, kind=int))
    parser.add_argument(
        "--folds", type=options.number(2, kind=int), metavar="K", help="cross-validate, into BUNDLE/fold0 and so on"
    )
    parser.add_argument("--fold", type=options.number(0, kind=int), help="train only this fold, from 0, into BUNDLE")
    parser.add_argument(
        "--landmarks", type=_landmarks, help="isbi (default), aariz, cl2023, or ids with commas between"
    )
    options.add_spacing(parser)
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="ID=VALUE", help="any other setting of train.json"
    )
    options.add_model(parser)


def run(arguments: Namespace) -> int:
    options.only_for(TaskName.CEPH, arguments, "landmarks", "spacing")
    from monai_dental import ranks
    from monai_dental.bundle.locate import read_config

    flags = {name: getattr(arguments, name) for name in ("epochs", "folds", "fold", "landmarks", "spacing")}
    settings = dict(arguments.set) | {name: value for name, value in flags.items() if value is not None}
    runs = {arguments.output: settings}
    if arguments.folds and arguments.fold is None:
        runs = {arguments.output / f"fold{fold}": settings | {"fold": fold} for fold in range(arguments.folds)}
    chosen = {name: getattr(arguments, name) for name in ("preset", "bundle", "fine_tune", "resume", "device")}

    scores = {}
    for output, own in runs.items():
        scores[str(output)] = monai_dental.train(arguments.task, arguments.data, output, settings=own, **chosen)
        if ranks.rank() == 0 and (before := read_config(output, "metadata").get("eval_metrics_before")):
            print(f"Before fine-tuning: {_listed(before)}")
    if len(runs) > 1:
        folds = list(scores.values())
        scores["mean of the folds"] = {name: fmean(fold[name] for fold in folds if name in fold) for name in folds[0]}
    for label, metrics in scores.items() if ranks.rank() == 0 else ():
        print(f"{label}: {_listed(metrics) or 'trained; errors in mm need a spacing'}")
    return 0
