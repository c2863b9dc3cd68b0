"""Bringing the configs of a bundle that an earlier release trained up to date. Its weights stay as they are."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from monai_dental.io.files import replacing

#: Where a bundle keeps each config as it was before it was rewritten.
ORIGINALS = "original_configs"

_OWN = "monai_dental.transforms"
#: The components that replace a ``_target_``, given its arguments.
RENAMES: dict[str, Callable[[dict[str, Any]], list[dict[str, Any]]]] = {
    f"{_OWN}.Resize": lambda arguments: [{"_target_": f"{_OWN}.StretchTo", **arguments}],
    f"{_OWN}.RandRotate": lambda arguments: [{"_target_": f"{_OWN}.RandTurn", **arguments}],
    f"{_OWN}.LoadDentalImaged": lambda arguments: [
        {
            "_target_": "LoadImaged",
            "keys": "image",
            "reader": {"_target_": "monai_dental.io.DentalReader", **arguments},
            "dtype": None,
            "expanduser": False,
        },
        {"_target_": f"{_OWN}.Calibrated"},
    ],
    "monai_dental.ranks.RankSampler": lambda arguments: [
        {
            "_target_": "ignite.distributed.DistributedProxySampler",
            **arguments,
            "num_replicas": "$ranks.world_size()",
            "rank": "$ranks.rank()",
        }
    ],
}

#: What the metadata of 0.1.0 leaves unsaid: each task's orientation of the input, and description of the output.
_UNSAID = {
    "ceph": (
        "Rows first, square pixels, bone bright, the head upright and facing right. Crop to a square of about 1.3 "
        "times the extent of the landmarks, which a first pass on the whole film finds.",
        "A row for each landmark of channel_def: x, y, sigma_x and sigma_y in pixels of the input, with (0, 0) at the "
        "centre of the top-left one, and the support from 0 to 1.",
    ),
    "teeth": (
        "Rows first, square pixels, not mirrored, the incisors at the bottom. Crop to a square of about 1.2 times the "
        "extent of the teeth, which a first pass on the whole image finds.",
        "Logits. A pixel is tooth where channel 1 exceeds channel 0, and then has the highest of channels 2 to 17. The "
        "higher of channels 19 and 20 tells the jaw. T1 to T16 are FDI 11-18 and 21-28, or 31-38 and 41-48.",
    ),
}
_STANDARDIZED = (
    "From 0 to 255, subtract the mean over all pixels and channels, and divide by their standard deviation plus 1."
)


def migrated(config: Any, path: Path) -> Any:
    """The content of the config file at ``path``, in today's terms. One that is up to date comes back equal."""
    config = _renamed(config)
    if path.name == "metadata.json":
        with suppress(KeyError, TypeError, OSError):  # Another package's bundle, or a part of one.
            _describe_network(config, path.with_name("inference.json"))
    return config


def migrate_bundle(root: Path) -> None:
    """Rewrite the configs that are out of date, so that MONAI's own runner can read them too.

    A config is replaced in one step, after its original is on the disk. One that cannot be written stays as it is, and
    ``read_config`` migrates it each time.
    """
    for path in sorted((root / "configs").glob("*.json")):
        with suppress(OSError, ValueError):
            config = json.loads(original := path.read_bytes())
            if (current := migrated(config, path)) != config:
                _write(
                    root / ORIGINALS / f"{path.stem}.{hashlib.sha256(original).hexdigest()[:8]}.json", original, path
                )
                _write(path, json.dumps(current, indent=4).encode() + b"\n", path)


def _write(path: Path, content: bytes, permissions_of: Path) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        shutil.copymode(permissions_of, temporary)


def _renamed(config: Any) -> Any:
    if isinstance(config, list):
        return [new for each in config for new in _successors(each)]
    first, *others = _successors(config)
    return {"_target_": "Compose", "transforms": [first, *others]} if others else first


def _successors(item: Any) -> list[Any]:
    if not isinstance(item, dict):
        return [_renamed(item) if isinstance(item, list) else item]
    item = {key: _renamed(value) for key, value in item.items()}
    return RENAMES[item.pop("_target_")](item) if str(item.get("_target_")) in RENAMES else [item]


def _describe_network(metadata: Any, inference: Path) -> None:
    formats = metadata["network_data_format"]
    if "orientation" not in (image := formats["inputs"]["image"]):
        orientation, description = _UNSAID[metadata["monai_dental_task"]]
        normalize = json.loads(inference.read_bytes())["normalize"]
        image.setdefault(
            "normalization", _STANDARDIZED if normalize["_target_"] == f"{_OWN}.Standardize" else normalize
        )
        formats["outputs"]["pred"].setdefault("description", description)
        image["orientation"] = orientation
