"""Run both models on the example images that come with them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import monai_dental
from monai_dental.cli import options

_EXAMPLE_SPACING_MM = 0.2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")
    options.add_device(parser)


def run(arguments: Namespace) -> int:
    with options.as_usage():
        ceph = monai_dental.CephModel(device=arguments.device)
        teeth = monai_dental.TeethModel(device=arguments.device)

    film = ceph.predict(ceph.root / "docs" / "average_cephalogram.jpg", spacing=_EXAMPLE_SPACING_MM)
    files = monai_dental.save(film, arguments.output / "average_cephalogram")
    angles = ", ".join(f"{each.id} {each.value:.1f}" for each in film.measurements[:3])
    print(f"Average cephalogram: {len(film.landmarks)} landmarks; {angles} degrees", *files, sep="\n  ")

    arch = teeth.predict(teeth.root / "docs" / "average_arch.jpg")
    files = monai_dental.save(arch, arguments.output / "average_arch")
    print(f"Average arch: {arch.jaw} jaw; teeth {' '.join(str(tooth.fdi) for tooth in arch.teeth)}", *files, sep="\n  ")
    return 0
