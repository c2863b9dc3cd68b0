"""Training: copy a bundle's configs, apply the user's choices to the copy, and run its own ``train.json``."""

import logging
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from ignite.engine import Events
from monai.bundle import ConfigParser, ConfigWorkflow
from monai.utils import ensure_tuple

from monai_dental import ranks
from monai_dental.bundle.extending import anchored_landmarks, carried_over
from monai_dental.bundle.locate import bundle_of, choose_device, find_bundle, read_config, write_config
from monai_dental.bundle.stock import FINISH
from monai_dental.bundle.writing import create_bundle, figures, record_training, validate_at_the_end
from monai_dental.errors import InputError, unwrapped_errors
from monai_dental.io.files import reading
from monai_dental.tasks import get_task

File = str | PathLike[str]

#: Each preset's overlays on ``train.json``, in order.
_PRESETS = {"default": [], "paper": ["paper"], "paper_small": ["paper", "paper_small"]}


def train(
    task: str,
    data: File | Sequence[File],
    output: File,
    *,
    preset: str | None = None,
    bundle: File | None = None,
    fine_tune: bool = False,
    resume: bool = False,
    device: str | torch.device | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Train a model into a new bundle, and return its validation metrics. Under ``torchrun``, the ranks share it.

    Args:
        task: ``ceph`` or ``teeth``.
        data: a folder or datalist of labelled images. Teeth take several.
        output: the new bundle's folder.
        preset: ``paper`` for the paper's network and training settings, or ``paper_small`` for those at less cost.
        bundle: the bundle whose configs to start from; by default the one that is used to predict if
            ``fine_tune``, and else ``ceph_landmarks`` or ``teeth_segmentation``.
        fine_tune: start from that bundle's weights too, with a shorter and gentler schedule. The
            landmarks may differ from its own. Its figures before training go into the metadata too.
        resume: continue the interrupted run in ``output``, with the settings that it was started with.
        device: by default, a GPU if there is one.
        settings: values for ids in ``train.json``, such as ``{"epochs": 20, "network_def#hidden_size": 256}``.
    """
    source = find_bundle(task, bundle or (None if fine_tune else get_task(task).base_bundle))
    root = Path(output).resolve()
    folders = [str(Path(folder).resolve()) for folder in ([data] if isinstance(data, PathLike) else ensure_tuple(data))]
    if not (mixes := task == "teeth") and len(folders) > 1:
        raise InputError(f"training for {task} takes one folder or datalist")
    run: dict[str, Any] = {"bundle_root": str(root), "dataset_dir": folders if mixes else folders[0]}
    run["device"] = str(choose_device(device))
    ranks.join(run["device"])
    first = [_prepare(task, source, root, preset, fine_tune, resume, settings or {})] if ranks.rank() == 0 else []
    run |= ranks.gather(first)[0]
    # That step would make the bundle, which is already there.
    run["run"] = [step for step in ensure_tuple(read_config(root, "train")["run"]) if step != FINISH]
    configs = [str(root / "configs" / f"{name}.json") for name in ["train"] + ["multi_gpu"] * (ranks.world_size() > 1)]

    logging.getLogger(ConfigWorkflow.__module__).setLevel(logging.ERROR)  # It warns that it has no logging file.
    workflow = ConfigWorkflow(configs, logging_file=False, **run)
    with unwrapped_errors():
        workflow.initialize()
        evaluator = workflow.parser.get_parsed_content("validate#evaluator")
        if "initial_weights" in run:
            trainer = workflow.parser.get_parsed_content("train#trainer")
            trainer.add_event_handler(Events.STARTED, lambda: _score_the_start(root, evaluator))
        workflow.run()
        validate_at_the_end(workflow.parser)
        if ranks.rank() == 0 and (root / "models" / "model.pt").is_file():
            record_training(root, workflow.parser)
    return figures(evaluator)


def _score_the_start(root: Path, evaluator: Any) -> None:
    evaluator.run()
    if ranks.rank() == 0:
        write_config(root, "metadata", read_config(root, "metadata") | {"eval_metrics_before": figures(evaluator)})


def _prepare(
    task: str, source: Path, root: Path, preset: str | None, fine_tune: bool, resume: bool, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Make the new bundle's folder, or check the run in it. Returns where the weights are to come from."""
    if (root / "runs" / "checkpoint.pt").is_file():
        if not resume:
            raise InputError("it already holds a run; continue it with `resume`, or choose another folder", root)
        find_bundle(task, root)
        return {"resume": True}
    if root.exists() and any(root.iterdir()) and not _never_started(root):
        raise InputError("the folder is not empty; choose another", root)
    if (overlays := _PRESETS.get(preset or "default")) is None:
        raise InputError(f"the presets are {', '.join(_PRESETS)}, got {preset!r}")
    if fine_tune and overlays:
        raise InputError("a preset changes the network, so it cannot start from another one's weights")
    old = read_config(source, "train")
    if old["network_def"].get("dense_coarse") and not overlays:
        anchored = anchored_landmarks(old, settings.get("landmarks", old["landmarks"])) if fine_tune else []
        if anchored != old["network_def"].get("anchored", []):
            settings = {**settings, "network_def#anchored": anchored}
    changes = [read_config(source, name) for name in (["fine_tune"] if fine_tune else overlays)]
    weights = source / "models" / "model.pt" if fine_tune else settings.get("initial_weights")
    create_bundle(source, root, _training_config(source, changes, settings), weights)
    return {"resume": False} | ({"initial_weights": str(_initial_weights(Path(weights), root))} if weights else {})


def _initial_weights(path: Path, root: Path) -> Path:
    """``path`` or, if it lies in a bundle with other landmarks, a copy that fits the new bundle's."""
    if not (parent := bundle_of(path)):
        return path
    old, new = (read_config(each, "train") for each in (parent, root))
    if old.get("landmarks") == new.get("landmarks"):
        return path
    with reading(path, "weights"):
        weights = torch.load(path, map_location="cpu", weights_only=True)
    torch.save(carried_over(weights, old, new), root / "runs" / "initial.pt")
    return root / "runs" / "initial.pt"


def _never_started(root: Path) -> bool:
    """Whether a folder holds only a run of ours that failed or was stopped within its first epoch."""
    ours = (root / "configs" / "metadata.json").is_file() and "monai_dental_task" in read_config(root, "metadata")
    return ours and (root / "runs").is_dir() and not (root / "models").exists()


def _training_config(source: Path, changes: Sequence[dict[str, Any]], settings: Mapping[str, Any]) -> dict[str, Any]:
    training = ConfigParser(read_config(source, "train"))
    for overlay in changes:
        training.update(overlay)
    for key, value in settings.items():
        # A new key may be added inside a component, such as an argument that was left at its default.
        if (re.sub(r"(#|::)\w+$", "", key)) not in training:
            raise InputError(f"train.json has no setting {key!r}")
        training[key] = value
    if not (isinstance(training["epochs"], int) and training["epochs"] > 0):
        raise InputError(f"epochs must be a whole number above 0, got {training['epochs']!r}")
    return training.get()
