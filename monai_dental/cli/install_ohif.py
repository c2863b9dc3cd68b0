"""Fetch the OHIF viewer that `serve` hosts for a DICOMweb archive."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("package", nargs="?", type=Path, help="a file from `npm pack` (default: npm fetches it)")


def run(arguments: Namespace) -> int:
    from monai_dental.web.ohif import VERSION, install_ohif

    print(f"OHIF {VERSION} is in {install_ohif(arguments.package)}")
    return 0
