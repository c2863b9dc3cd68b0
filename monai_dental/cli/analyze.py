"""Analyse corrected landmarks, or bring a folder of results up to date with its corrections. Runs no model."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.cli import options
from monai_dental.io.results.formats import CEPH_FORMATS
from monai_dental.tasks import TaskName, get_task

if TYPE_CHECKING:
    from monai_dental.anatomy.results import CephResult


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "landmark files (our JSON, .mrk.json or CSV)", CEPH_FORMATS, ("json", "png", "pdf"))
    (output,) = (action for action in parser._actions if action.dest == "output")
    output.required, output.help = False, "where to write the results (default: the one folder that is given)"
    parser.add_argument("--image", type=Path, help="the cephalogram to draw on, or a folder in which to find each")
    options.add_analysis(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import load_norms
    from monai_dental.anatomy.results import TeethResult
    from monai_dental.cli.batch import run_batch
    from monai_dental.io.landmarks.annotations import annotation_stem
    from monai_dental.io.results.inputs import gather_inputs
    from monai_dental.io.results.result_json import is_report
    from monai_dental.results.stored import group_by_film
    from monai_dental.results.summary import SUMMARY
    from monai_dental.results.unrecorded import stored_result

    def stem_of(path: Path) -> str | None:
        is_norms = arguments.norms and realpath(path) == realpath(arguments.norms)
        if is_norms or SUMMARY.fullmatch(path.name) or is_report(path) or isinstance(stored_result(path), TeethResult):
            return None
        return annotation_stem(path)

    if arguments.output is None:
        if len(arguments.inputs) > 1 or not arguments.inputs[0].is_dir():
            raise options.UsageError("give -o DIR, or one folder of results")
        arguments.output = arguments.inputs[0]
    with options.as_usage():
        load_norms(arguments.norms)
    files = gather_inputs(arguments.inputs, arguments.output, stem_of)
    groups = group_by_film(files)
    if arguments.image and not arguments.image.is_dir() and len(groups) > 1:
        raise options.UsageError("--image goes with a single input, or names a folder")
    inputs = {path: files[path] for path in groups}
    return run_batch(
        arguments, inputs, get_task(TaskName.CEPH), lambda path: _analyze(path, groups[path], arguments), groups
    )


def _analyze(path: Path, files: list[Path], arguments: Namespace) -> "CephResult":
    from monai_dental.results.analyzing import analyze_files
    from monai_dental.results.stored import find_film

    image = arguments.image if arguments.image and not arguments.image.is_dir() else find_film(path, arguments.image)
    chosen = {name: getattr(arguments, name) for name in ("spacing", "ruler", "sex", "norms")}
    result = analyze_files(files, image=image, **chosen)
    if image is None and result.model:
        missing = f"The film{f' {result.image.name}' if result.image.name else ''} was not found, so it is not shown."
        return replace(result, warnings=(*result.warnings, missing))
    return result
