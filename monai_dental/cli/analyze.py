"""Analyse corrected landmarks, with no model."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import monai_dental
from monai_dental.cli import options
from monai_dental.reports.formats import CEPH_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "landmark files (our JSON, .mrk.json or CSV)", CEPH_FORMATS, ("json", "png", "pdf"))
    parser.add_argument("--image", type=Path, help="the cephalogram, to draw on; for a single input")
    options.add_analysis(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import load_norms
    from monai_dental.cli.batch import run_batch
    from monai_dental.io.annotations import annotation_stem
    from monai_dental.reports.inputs import gather_inputs
    from monai_dental.reports.summary import SUMMARY

    def stem_of(path: Path) -> str | None:
        is_norms = arguments.norms and path.samefile(arguments.norms)
        return None if is_norms or path.name == SUMMARY else annotation_stem(path)

    with options.as_usage():
        load_norms(arguments.norms)
    inputs = gather_inputs(arguments.inputs, arguments.output, stem_of)
    if arguments.image and len(inputs) > 1:
        raise options.UsageError("--image goes with a single input")
    chosen = {name: getattr(arguments, name) for name in ("image", "spacing", "ruler", "sex", "norms")}
    analyze = partial(monai_dental.analyze, **chosen)
    return run_batch(arguments, inputs, CEPH_FORMATS, analyze, [arguments.norms, arguments.image])
