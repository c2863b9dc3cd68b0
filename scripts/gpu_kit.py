"""Pack what ``make gpu`` needs on a machine without a network, in under 60 MB.

The kit has the code, the wheels that a PyTorch image seldom has, and the bundles. Their weights lose their last six
bits, to fit: so use it for checks and timings, and never for results. With ``--data``, it has that folder in place of
the weights, for ``make gpu-paper``.

    python scripts/gpu_kit.py -o kit.tar.xz [--python 3.12] [--data FOLDER]
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

ROOT = Path(__file__).resolve().parents[1]
WHEELS = (
    "monai",
    "pytorch-ignite",
    "pydantic",
    "pydantic-core",
    "annotated-types",
    "typing-inspection",
    "pydicom",
    "nibabel",
    "pynrrd",
    "pillow-heif",
    "open_clip_torch",
    "ftfy",
    "wcwidth",
    "trimesh",
)
PARTS = ("Makefile", "pyproject.toml", "monai_dental", "bundles", "benchmarks", ":!*.ttc")
TESTS = (
    ":(glob)tests/*.py",
    "tests/networks",
    "tests/inferers/test_batching.py",
    "tests/data/test_replay.py",
    "tests/transforms",
)
LIMIT_MB = 60


def coarse(tensor: torch.Tensor) -> torch.Tensor:
    return ((tensor.view(torch.int16) + 32) & ~63).view(torch.float16) if tensor.dtype == torch.float16 else tensor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--python", default="3.12", help="the other machine's version")
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        kit = Path(folder)
        for name in subprocess.check_output(["git", "ls-files", *PARTS, *TESTS], cwd=ROOT, text=True).splitlines():
            (kit / name).parent.mkdir(parents=True, exist_ok=True)
            if not name.endswith(".pt"):
                shutil.copyfile(ROOT / name, kit / name)
            elif not arguments.data:
                weights = torch.load(ROOT / name, weights_only=True)
                torch.save({key: coarse(each) for key, each in weights.items()}, kit / name)
        if arguments.data:
            shutil.copytree(arguments.data, kit / "data")
        platforms = [f"--platform=manylinux{each}_x86_64" for each in ("2014", "_2_27", "_2_28")]
        options = ["-q", "--no-deps", "--only-binary=:all:", f"--python-version={arguments.python}", *platforms]
        download = [sys.executable, "-m", "pip", "download", *options, "-c", str(ROOT / "constraints.txt")]
        subprocess.run([*download, "-d", kit / "wheels", *WHEELS], check=True)
        with tarfile.open(arguments.output, "w:xz", preset=1) as archive:
            archive.add(kit, "kit")
    size = arguments.output.stat().st_size / 1e6
    print(f"{arguments.output}: {size:.1f} MB")
    sys.exit(f"That is over {LIMIT_MB} MB." if size > LIMIT_MB else 0)


if __name__ == "__main__":
    main()
