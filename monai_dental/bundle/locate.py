"""Finding a bundle and reading its configs."""

import json
import os
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from monai.bundle import ConfigParser

from monai_dental import ranks
from monai_dental.bundle.migration import migrate_bundle, migrated
from monai_dental.errors import InputError
from monai_dental.io.files import reading, replacing, shipped
from monai_dental.tasks import get_task


def find_bundle(task: str, bundle: str | PathLike[str] | None = None) -> Path:
    """The folder of a task's bundle, given a path, or a shipped one's name. The first is the default.

    A bundle from an earlier release is migrated.
    """
    names = get_task(task).bundles
    if bundle is None or (str(bundle) in names and not Path(bundle, "configs").is_dir()):
        return shipped("bundles") / str(bundle or names[0])
    root = Path(os.path.realpath(bundle))
    if not (root / "configs" / "metadata.json").is_file():
        raise InputError(f"not a bundle: it has no configs/metadata.json, and is not {' or '.join(names)}", bundle)
    if (found := read_config(root, "metadata").get("monai_dental_task")) != task:
        raise InputError(f"this bundle is for {found or 'another package'}, not for {task}", bundle)
    migrate_bundle(root)
    return root


def bundle_of(weights: str | PathLike[str]) -> Path | None:
    """The bundle in whose ``models`` a file lies, if any."""
    root = Path(weights).resolve().parent.parent
    return root if (root / "configs" / "metadata.json").is_file() else None


def read_config(root: Path, name: str) -> dict:
    path = root / "configs" / f"{name}.json"
    with reading(path, "a config"):
        return migrated(ConfigParser.load_config_file(path), path)


def write_config(root: Path, name: str, config: Any) -> None:
    with replacing(root / "configs" / f"{name}.json") as temporary:
        temporary.write_text(json.dumps(config, indent=4) + "\n", encoding="utf-8")


def choose_device(device: str | torch.device | None) -> torch.device:
    """The device asked for, checked to be usable; by default a GPU if there is one."""
    name = ranks.own_device(str(device)) if device else ranks.default_device()
    try:
        # Memory can be had even on a GPU for which PyTorch has no kernels, so the check computes, and waits for that.
        probe = torch.ones(1, device=name) + 1
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause, advice = str(error).strip().partition("\n")[0], "" if device else "; choose the device cpu instead"
        raise InputError(f"the device {name} cannot be used: {cause}{advice}") from error
    return probe.device
