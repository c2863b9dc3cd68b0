"""The command's time to a first result, and for each further image, beside a release's. The two take turns.

mkdir RELEASE && git archive COMMIT | tar -x -C RELEASE
python benchmarks/against_release.py RELEASE ceph FILM...
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def seconds(checkout: Path, task: str, images: list[Path]) -> tuple[float, float]:
    """From the start to the first JSON, and from each to the next. ``python -m`` takes the package in its folder."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "monai_dental", task, *map(str, images), "-o", folder, "--formats", "json"]
        began = time.time()
        subprocess.run(command, cwd=checkout, check=True, capture_output=True)
        written = sorted(path.stat().st_mtime for path in Path(folder).glob("[!.]*.json"))
    return written[0] - began, (written[-1] - written[0]) / (len(written) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("task", choices=("ceph", "teeth"))
    parser.add_argument("images", type=Path, nargs="+", help="two or more, which neither refuses")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    images, checkouts = [each.resolve() for each in arguments.images], (arguments.release, Path(__file__).parents[1])
    rounds = [[seconds(each, arguments.task, images) for each in checkouts] for _ in range(arguments.rounds)]
    (first, each), (our_first, our_each) = np.median(rounds, axis=0)
    print(f"First result: {our_first:.1f} s, the release {first:.1f} s: {our_first / first:.2f} of its time")
    print(f"Each further: {our_each:.2f} s, the release {each:.2f} s: {each / our_each:.2f} times as fast")


if __name__ == "__main__":
    main()
