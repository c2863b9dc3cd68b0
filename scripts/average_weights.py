"""Write the mean of several checkpoints of one network. That works where one run started from the other's weights.

python scripts/average_weights.py FIRST.pt SECOND.pt -o model.pt
"""

import argparse
from pathlib import Path

import torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    runs = [torch.load(path, map_location="cpu", weights_only=True) for path in arguments.checkpoints]
    mean = {
        name: torch.stack([run[name] for run in runs]).float().mean(0).to(last.dtype)
        if last.is_floating_point()
        else last
        for name, last in runs[-1].items()
    }
    torch.save(mean, arguments.output)


if __name__ == "__main__":
    main()
