"""Finding a bundle and reading its configs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import torch
from monai.bundle import ConfigParser

from monai_dental import ranks
from monai_dental.errors import InputError
from monai_dental.io.files import reading, shipped

BUNDLE_NAMES = {"ceph": "ceph_landmarks", "teeth": "teeth_segmentation"}


def find_bundle(task: str, bundle: str | PathLike[str] | None = None) -> Path:
    """The folder of the shipped bundle for ``ceph`` or ``teeth`` or, checked to be for that task, of another."""
    if task not in BUNDLE_NAMES:
        raise InputError(f"the task is ceph or teeth, got {task!r}")
    if bundle is None:
        return shipped("bundles") / BUNDLE_NAMES[task]
    root = Path(os.path.realpath(bundle))
    if not (root / "configs" / "metadata.json").is_file():
        raise InputError("not a bundle: it has no configs/metadata.json", bundle)
    if (found := read_config(root, "metadata").get("monai_dental_task")) != task:
        raise InputError(f"this bundle is for {found or 'another package'}, not for {task}", bundle)
    return root


def read_config(root: Path, name: str) -> dict:
    path = root / "configs" / f"{name}.json"
    with reading(path, "a config"):
        return ConfigParser.load_config_file(path)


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


@contextmanager
def unwrapped_errors() -> Iterator[None]:
    """MONAI wraps errors in transforms and configs in its own. Where ours is the cause, raise that."""
    try:
        yield
    except RuntimeError as error:
        cause = error.__cause__
        while cause is not None and not isinstance(cause, InputError):
            cause = cause.__cause__
        if cause is None:
            raise
        raise cause from None
