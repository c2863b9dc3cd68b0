"""Outline and number the teeth in occlusal photos, or pictures of casts and scans."""

from argparse import ArgumentParser, Namespace
from functools import partial

from monai_dental.cli import options
from monai_dental.io.results.formats import TEETH_DEFAULTS, TEETH_FORMATS
from monai_dental.tasks import get_task


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "images", TEETH_FORMATS, TEETH_DEFAULTS)
    parser.add_argument("--jaw", type=str.lower, choices=("upper", "lower"), help="default: the model finds it")
    options.add_mirrored(parser)
    options.add_force(parser)
    options.add_model(parser)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.cli.batch import run_batch
    from monai_dental.io.results.inputs import gather_inputs

    model = options.load_model("teeth", arguments)
    predict = partial(model.predict, jaw=arguments.jaw, mirrored=arguments.mirrored, force=arguments.force)
    return run_batch(arguments, gather_inputs(arguments.inputs, arguments.output), get_task(model.task), predict)
