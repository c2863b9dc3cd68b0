"""Find the landmarks on lateral cephalograms, and analyse them."""

from argparse import ArgumentParser, Namespace
from functools import partial

from monai_dental.cli import options
from monai_dental.io.results.formats import CEPH_DEFAULTS, CEPH_FORMATS
from monai_dental.tasks import get_task


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "images", CEPH_FORMATS, CEPH_DEFAULTS)
    options.add_analysis(parser)
    options.add_force(parser)
    options.add_model(parser)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import load_norms
    from monai_dental.cli.batch import run_batch
    from monai_dental.io.results.inputs import gather_inputs

    with options.as_usage():
        load_norms(arguments.norms)
    model = options.load_model("ceph", arguments)
    chosen = {name: getattr(arguments, name) for name in ("spacing", "ruler", "sex", "norms", "force")}
    inputs = gather_inputs(arguments.inputs, arguments.output)
    return run_batch(arguments, inputs, get_task(model.task), partial(model.predict, **chosen))
