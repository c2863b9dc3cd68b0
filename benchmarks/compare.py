"""Train peers and ablations for the same CPU time on one thread, and score each. Finished ones are not run again."""

import argparse
import json
import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from ignite.engine import Engine, Events

import monai_dental
from monai_dental.bundle.locate import find_bundle, read_config

_SEEDS = {f"ours, seed {seed}": {"seed": seed} for seed in range(3)}
_NO_DENSE = {"network_def#dense_coarse": False, "network_def#heatmap": True}
_NO_PATCHES = {"network_def#patch_size": 1}
_NO_DENOISING: dict[str, Any] = {"network_def#denoising": []}
_SCN = {
    "_target_": "landmarker.models.SpatialConfigurationNet",
    "out_channels": 19,
    "la_channels": [32, 64, 96, 128],
    "sp_channels": 32,
}
_UNET = {"_target_": "peers.PretrainedUNet", "in_channels": 1, "out_channels": 19, "pretrained": "@download_weights"}


def _landmarker(net: dict[str, Any], stride: int) -> dict[str, Any]:
    network = {"_target_": "peers.Landmarker", "num_landmarks": 19, "image_size": "@image_size"}
    return {"network_def": network | {"net": net, "stride": stride}, "loss_def": {"_target_": "peers.OwnLoss"}}


VARIANTS: dict[str, dict[str, Any]] = {
    "ceph": {
        **_SEEDS,
        "no dense coarse stage": _NO_DENSE,
        "no patches": _NO_PATCHES,
        "no denoising": _NO_DENOISING,
        "landmarker, SCN": _landmarker(_SCN, 1) | {"image_size": [256, 256]},
        "landmarker, pretrained": _landmarker(_UNET, 4),
    },
    "teeth": {
        **_SEEDS,
        "no MSA": {"network_def#msa_blocks": 0},
        "no APK": {"network_def#apk": False},
        "no gating": {"network_def#gating": False},
        "no permutation": {"network_def#permutation": False},
        "DeepLabV3": {"network_def": {"_target_": "peers.DeepLabV3", "pretrained": "@download_weights"}},
        "U-Net": {"network_def": {"_target_": "peers.MonaiUNet"}},
        "U-Net, pretrained": {"network_def": {"_target_": "peers.TeethUNet", "pretrained": "@download_weights"}},
    },
}
#: What suits so short a run. Teeth are validated on next to nothing, since no choice depends on it.
_COMMON: dict[str, dict[str, Any]] = {
    "ceph": {"image_size": [320, 320], "network_def#drop_path": 0, "network_def#denoising": [2.3, 4.6, 6.9]},
    "teeth": {
        "image_size": [256, 256],
        "network_def#encoder#name": "resnet18.a1_in1k",
        "network_def#five_views": False,
        "validate#dataset#data": "$@split['validation'][:1]",
    },
}


class Budget:
    """One cycle of the learning rate over a span of CPU time, after which training ends."""

    def __init__(self, optimizer: torch.optim.Optimizer, peak: float, seconds: float) -> None:
        self.optimizer, self.peak, self.seconds, self.began = optimizer, peak, seconds, 0.0

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.ITERATION_STARTED, self)

    def __call__(self, engine: Engine) -> None:
        self.began = self.began or time.process_time()
        done = min((time.process_time() - self.began) / self.seconds, 1)
        for group in self.optimizer.param_groups:
            group["lr"] = self.peak * min(0.04 + 9.6 * done, (1 + math.cos(math.pi * done)) / 2)
        if done == 1:
            engine.terminate()


def measure(task: str, variant: dict[str, Any], arguments: argparse.Namespace, bundle: Path) -> dict[str, Any]:
    handlers = read_config(find_bundle(task), "train")["train"]["handlers"]
    schedule = [each["_target_"] for each in handlers].index("LrScheduleHandler")
    budget = {"_target_": "compare.Budget", "optimizer": "@optimizer", "peak": "@learning_rate"}
    settings: dict[str, Any] = {"epochs": 10_000, "val_interval": 10_001, "checkpoint_interval": 10_001, "quiet": True}
    settings |= {f"train#handlers#{schedule}": budget | {"seconds": 60 * arguments.minutes}}
    if not (bundle / "models").exists():
        monai_dental.train(task, arguments.data, bundle, settings=settings | _COMMON[task] | variant, device="cpu")

    # Every model answers for every image, from one crop: not all can tell when to search or refuse.
    config = read_config(bundle, "inference")
    config["inferer"] |= {"views": 1, "int8": False} | ({"search_above": None} if task == "ceph" else {})
    config["postprocessing"] |= {"refuse_above": 100} if task == "ceph" else {"refuse_below": 0}
    (bundle / "configs" / "inference.json").write_text(json.dumps(config))
    model = (monai_dental.CephModel if task == "ceph" else monai_dental.TeethModel)(bundle, "cpu")
    return asdict(monai_dental.evaluate(model, arguments.test))["summary"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=VARIANTS)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--only", nargs="+", metavar="VARIANT")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.only or VARIANTS[arguments.task]:
        path = arguments.output / f"{name}.json"
        if not path.exists():
            figures = measure(arguments.task, VARIANTS[arguments.task][name], arguments, arguments.output / name)
            path.write_text(json.dumps(figures, indent=1))
        shown = list(json.loads(path.read_text()).items())[:2]
        cells = ["{}: {value:.3f} ({low:.3f} to {high:.3f})".format(key, **each) for key, each in shown]
        print(f"{name:<24}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
