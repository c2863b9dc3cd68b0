"""Outline and number the teeth in intraoral photos, or pictures of casts and scans."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import Dentition, Jaw, PhotoView
from monai_dental.cli import options
from monai_dental.io.formats import TEETH_DEFAULTS, TEETH_FORMATS


def _tooth_width(text: str) -> tuple[int, float]:
    from monai_dental.anatomy.facts import Facts

    number, _, mm = text.lower().removesuffix("mm").partition("=")
    try:
        Facts(tooth_width=(width := (int(number), float(mm.replace(",", "."))))).check()
    except ValueError as error:
        raise ArgumentTypeError("give an incisor's or a canine's number and 2 to 15 mm, as in 11=8.5") from error
    return width


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "images", TEETH_FORMATS, TEETH_DEFAULTS)
    for flag, kind in (("--view", PhotoView), ("--jaw", Jaw), ("--dentition", Dentition)):
        parser.add_argument(flag, type=str.lower, choices=list(map(str, kind)), help="default: the model finds it")
    parser.add_argument(
        "--tooth-width",
        type=_tooth_width,
        metavar="FDI=MM",
        help="of a front tooth, such as 11=8.5, for crowding in mm",
    )
    options.add_notation(parser)
    options.add_mirrored(parser)
    options.add_manifest(parser)
    options.add_force(parser)
    options.add_model(parser, TaskName.TEETH)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.cli.batch import run_model

    return run_model(arguments, TaskName.TEETH)
