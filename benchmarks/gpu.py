"""Check each shipped bundle on a GPU against the CPU, and write a table of its throughput. It needs no network.

Its images are changed copies of the demo's, labelled by the models themselves: good for timing, and for nothing else.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
import torch
from ignite.engine import Events
from monai.bundle import ConfigParser

from monai_dental import save
from monai_dental.bundle.locate import choose_device, find_bundle, read_config
from monai_dental.bundle.models import load_model
from monai_dental.cli.ahead import ahead
from monai_dental.cli.options import describe_device

BUNDLES = {"ceph_landmarks": "ceph", "ceph_tracing": "ceph", "teeth_segmentation": "teeth"}
#: The demo's image, and its size when it is as large as a real one.
IMAGES = {"ceph": ("average_cephalogram.jpg", 2400), "teeth": ("average_arch.jpg", 1200)}
#: In floats and in mixed precision: the landmarks' mean distance in mm, or the share of the teeth's pixels that differ.
LIMITS = {"ceph": (0.05, 0.15), "teeth": (0.01, 0.02)}
FILM_MM = 240


def write_images(task: str, count: int, folder: Path) -> list[Path]:
    name, longest = IMAGES[task]
    picture = PIL.ImageOps.contain(PIL.Image.open(find_bundle(task) / "docs" / name), (longest, longest))
    folder.mkdir()
    for index, degrees in enumerate(np.linspace(-6, 6, count)):
        picture.rotate(degrees, PIL.Image.Resampling.BILINEAR).save(folder / f"{index:03d}.jpg", quality=95)
    return sorted(folder.iterdir())


def difference(one: Any, other: Any) -> float:
    if hasattr(one, "mask"):
        return float((one.mask != other.mask).sum() / ((one.mask | other.mask) > 0).sum())
    first, second = ({each.id: complex(each.x, each.y) for each in result.landmarks} for result in (one, other))
    return float(np.mean([abs(first[id_] - second.get(id_, np.inf)) for id_ in first])) * FILM_MM / one.image.height


def inference(model: Any, images: list[Path]) -> float:
    """Images a second, from file to result. The results become the labels for timing the training."""
    began = time.perf_counter()
    results = [each() for each in ahead([partial(model.predict, path) for path in images], model.at_once)]
    seconds = time.perf_counter() - began
    for path, result in zip(images, results, strict=True):
        save(result, path.with_suffix(""), ["mask" if hasattr(result, "mask") else "json"])
    return len(images) / seconds


def training(root: Path, data: Path, device: torch.device, mixed: bool, steps: int) -> tuple[float, float]:
    """Images a second with the bundle's own settings, and the share of the time spent waiting for them."""
    config = ConfigParser(read_config(root, "train"))
    config.update({"dataset_dir": str(data), "device": str(device), "pretrained": False, "epochs": 1})
    config["bfloat16"] = mixed
    config["train#sampler"] = list(
        np.resize(range(len(config.get_parsed_content("split")["training"])), steps * config["batch_size"]).tolist()
    )
    config["train#trainer#train_handlers"] = [{"_target_": "monai_dental.handlers.GradientClipper", "max_norm": 5}]
    trainer, times = config.get_parsed_content("train#trainer", lazy=False), []
    for event in (Events.GET_BATCH_STARTED, Events.GET_BATCH_COMPLETED):
        trainer.add_event_handler(event, lambda: times.append(time.perf_counter()))
    trainer.run()
    if not torch.isfinite(trainer.state.output["loss"]):
        raise SystemExit(f"The loss of {root.name} is not finite.")
    asked, got = np.reshape(times[: 2 * steps], (-1, 2))[steps // 4 :].T  # The first steps warm up.
    seconds = asked[-1] - asked[0]
    return (len(asked) - 1) * config["batch_size"] / seconds, (got - asked)[:-1].sum() / seconds


def rows(name: str, device: torch.device, count: int, steps: int, folder: Path) -> Iterator[dict[str, Any]]:
    task = BUNDLES[name]
    images = write_images(task, count, folder / name)
    reference, model = load_model(task, name, "cpu", int8=False), load_model(task, name, device, int8=False)
    expected = {path: reference.predict(path) for path in {images[0], images[-1]}}
    for mixed, limit in enumerate(LIMITS[task]):
        with torch.autocast(device.type, torch.float16, enabled=bool(mixed)):
            worst = max(difference(result, model.predict(path)) for path, result in expected.items())
        predicted = "" if mixed else f"{inference(model, images):.1f}"
        rate, waiting = training(model.root, folder / name, device, bool(mixed), steps)
        yield {
            "Bundle": name,
            "Precision": "mixed" if mixed else "floats",
            "From the CPU": f"{worst:.3f} mm" if task == "ceph" else f"{worst:.2%} of the teeth",
            "Agrees": "yes" if worst <= limit else "NO",
            "Inference, images/s": predicted,
            "Training, images/s": f"{rate:.1f}",
            "Waiting for data": f"{waiting:.0%}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the table, as Markdown")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--bundles", nargs="+", choices=BUNDLES, default=list(BUNDLES))
    parser.add_argument("--images", type=int, default=48)
    parser.add_argument("--steps", type=int, default=200, help="of training, for each row")
    arguments = parser.parse_args()
    device, table = choose_device(arguments.device), []
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        for name in arguments.bundles:
            for row in rows(name, device, arguments.images, arguments.steps, Path(folder)):
                table.append(row)
                lines = [f"| {' | '.join(cells)} |" for cells in (row, ["---"] * len(row), *map(dict.values, table))]
                title = f"{describe_device(arguments.device)}; PyTorch {torch.__version__}"
                arguments.output.write_text("\n".join([title, "", *lines, ""]))
    print(arguments.output.read_text())
    sys.exit(any(row["Agrees"] != "yes" for row in table))


if __name__ == "__main__":
    main()
