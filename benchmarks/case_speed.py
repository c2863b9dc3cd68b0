"""Time whole commands beside those of an earlier release, and ``case`` on ten times the images.

RELEASE is a checkout of that release, which runs on the same libraries. The cases have a film and five photos for
each visit. Times are CPU seconds, with the start of the program.

    python benchmarks/case_speed.py RELEASE FILMS FIVE_VIEWS [--scale]
"""

import argparse
import os
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from monai_dental.anatomy.teeth import PhotoView

HERE = Path(__file__).resolve().parents[1]


def run(checkout: Path, *arguments: object) -> tuple[float, float]:
    """The CPU seconds, and the most memory in MB."""
    with TemporaryDirectory() as output:
        command = [sys.executable, "-m", "monai_dental", *map(str, arguments), "-o", output]
        with subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed in {checkout}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_case(films: list[Path], photos: Path, count: int, folder: Path) -> Path:
    people = cycle(sorted({each.stem.partition("_")[0] for each in photos.glob("perm*")}))
    visits = (
        [film, *(min(photos.glob(f"{name}_*{view}.jpg")) for view in PhotoView)]
        for film, name in zip(films, people, strict=False)
    )
    for number, path in islice(((number, path) for number, visit in enumerate(visits) for path in visit), count):
        (visit := folder / f"{2000 + number}-01-01").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, visit)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("release", "films", "five_views"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--scale", action="store_true", help="also compare 10 images with 100")
    arguments = parser.parse_args()
    films = sorted(arguments.films.iterdir())
    with TemporaryDirectory() as scratch:
        cases = {
            count: write_case(films, arguments.five_views, count, Path(scratch, str(count))) for count in (10, 12, 100)
        }
        run(arguments.release, "ceph", films[0])  # Python compiles it the first time.
        for name, command in (("A first film", ("ceph", films[0])), ("A case of 12 images", ("case", cases[12]))):
            old, new = (run(each, *command)[0] for each in (arguments.release, HERE))
            print(f"{name}: {old:.1f} s then, {new:.1f} s now, {new / old:.2f} times", flush=True)
        for count in (10, 100) if arguments.scale else ():
            print("{} images: {:.0f} s, {:.0f} MB".format(count, *run(HERE, "case", cases[count])), flush=True)


if __name__ == "__main__":
    main()
