"""Seconds from file to JSON for each image of a batch, beside the paper's network in eager PyTorch."""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from monai.bundle import ConfigParser

import monai_dental
from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.inferers.views import run_on_view
from monai_dental.transforms.view import View, size_of

#: D-CeLR's authors look at the film and then at a crop. TeethSEG's look once.
PAPER_PASSES = {"ceph": 2, "teeth": 1}
MODES = {"default": {}, "--fast": {"fast": True}, "--no-int8": {"int8": False}}


def ours(task: str, folder: str, mode: str) -> Callable[[Path], object]:
    model = (monai_dental.CephModel if task == "ceph" else monai_dental.TeethModel)(None, "cpu", **MODES[mode])
    return lambda image: monai_dental.save(model.predict(image, force=True), Path(folder, image.stem), ["json"])


def paper(task: str) -> Callable[[Path], object]:
    """Only the decoding and the passes, with random weights. So the paper's real time is longer."""
    config = ConfigParser(read_config(find_bundle(task), "inference") | {"device": "cpu"})
    config.update({key: value for key, value in read_config(find_bundle(task), "paper").items() if key in config})
    load, network, normalize = map(config.get_parsed_content, ("preprocessing", "network", "normalize"))
    network.eval()

    def run(path: Path) -> None:
        image = load({"image": path})["image"].float()
        for _ in range(PAPER_PASSES[task]):
            run_on_view(network, image, View.fit(size_of(image), tuple(config["image_size"])), normalize)

    return run


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def each_image(run: Callable[[Path], object], images: Sequence[Path]) -> float:
    run(images[0])
    return seconds(lambda: list(map(run, images))) / len(images)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=PAPER_PASSES)
    parser.add_argument("folder", type=Path, help="of images")
    parser.add_argument("--images", type=int, default=12, help="how many, spread over the folder")
    arguments = parser.parse_args()
    images = sorted(arguments.folder.iterdir())
    images = images[:: max(1, len(images) // arguments.images)][: arguments.images]

    def command(*words: object) -> None:
        subprocess.run([sys.executable, "-m", "monai_dental", *map(str, words)], check=True, capture_output=True)

    with TemporaryDirectory() as folder:
        print(f"{torch.get_num_threads()} threads; --help takes {seconds(partial(command, '--help')):.2f} s")
        whole = seconds(partial(command, arguments.task, *images, "-o", folder, "--formats", "json", "--force"))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6  # Linux counts in kilobytes.
        times = {mode: each_image(ours(arguments.task, folder, mode), images) for mode in MODES}
    print(f"The command starts in {whole - len(images) * times['default']:.1f} s, and peaks at {peak:.2f} GB")
    times["paper"] = each_image(paper(arguments.task), images[:3])
    for mode, each in times.items():
        print(f"{mode:<10}{each:6.2f} s{times['paper'] / each:6.1f} times as fast")


if __name__ == "__main__":
    main()
