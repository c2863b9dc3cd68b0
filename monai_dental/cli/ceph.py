"""Find the landmarks on lateral cephalograms, and analyse them."""

from argparse import ArgumentParser, Namespace

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.io.formats import CEPH_DEFAULTS, CEPH_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "images", CEPH_FORMATS, CEPH_DEFAULTS)
    options.add_analysis(parser)
    options.add_manifest(parser)
    options.add_force(parser)
    options.add_model(parser, TaskName.CEPH)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import load_norms
    from monai_dental.cli.batch import run_model

    with options.as_usage():
        load_norms(arguments.norms)
    return run_model(arguments, TaskName.CEPH)
