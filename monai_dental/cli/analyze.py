"""Analyse corrected landmarks, or bring a folder of results up to date with its corrections. Runs no model."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.io.formats import CEPH_FORMATS

if TYPE_CHECKING:
    from monai_dental.anatomy.facts import Facts
    from monai_dental.output.filing import Draft


def add_arguments(parser: ArgumentParser) -> None:
    options.add_batch(parser, "landmark files (our JSON, .mrk.json or CSV)", CEPH_FORMATS, ("json", "png", "pdf"))
    (output,) = (action for action in parser._actions if action.dest == "output")
    output.required, output.help = False, "where to write the results (default: the one folder that is given)"
    parser.add_argument("--image", type=Path, help="the cephalogram to draw on, or a folder in which to find each")
    options.add_analysis(parser)
    options.add_manifest(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import load_norms
    from monai_dental.anatomy.results import TeethResult
    from monai_dental.cli.batch import run_batch
    from monai_dental.cli.clinic import manifest_facts, passing_over
    from monai_dental.io.images.files import is_image
    from monai_dental.io.inputs import gather_inputs
    from monai_dental.io.landmarks.annotations import annotation_stem
    from monai_dental.io.result_json import is_report, stored_result
    from monai_dental.output.summary import SUMMARY
    from monai_dental.records.landmark_files import group_by_film

    def stem_of(path: Path) -> str | None:
        is_norms = arguments.norms and realpath(path) == realpath(arguments.norms)
        if is_norms or SUMMARY.fullmatch(path.name) or is_report(path) or isinstance(stored_result(path), TeethResult):
            return None
        return annotation_stem(path)

    def why_not(path: Path) -> str | None:
        """Films are looked for later, and reports are written again."""
        is_expected = is_image(path) or path.suffix in (".pdf", ".svg") or SUMMARY.fullmatch(path.name)
        return None if is_expected or is_report(path) else "not a file of landmarks"

    if arguments.output is None:
        if len(arguments.inputs) > 1 or not arguments.inputs[0].is_dir():
            raise options.UsageError("give -o DIR, or one folder of results")
        arguments.output = arguments.inputs[0]
    with options.as_usage():
        load_norms(arguments.norms)
    with passing_over(arguments) as passed_over:
        files = gather_inputs(arguments.inputs, arguments.output, stem_of, passed_over, why_not)
        groups = group_by_film(files)
        if arguments.image and not arguments.image.is_dir() and len(groups) > 1:
            raise options.UsageError("--image goes with a single input, or names a folder")
        inputs = {path: files[path] for path in groups}
        names = {path: (arguments.manifest and _film(arguments, path)) or path for path in groups}
        facts, unmatched = manifest_facts(arguments.manifest, list(dict.fromkeys(names.values())))
        draft = partial(_draft, arguments, groups, {path: facts[name] for path, name in names.items()}, {})
        return run_batch(arguments, inputs, TaskName.CEPH, draft, listed_as=names) or int(unmatched)


def _film(arguments: Namespace, path: Path) -> Path | None:
    from monai_dental.records.landmark_files import find_film

    return arguments.image if arguments.image and not arguments.image.is_dir() else find_film(path, arguments.image)


def _draft(
    arguments: Namespace,
    groups: dict[Path, list[Path]],
    listed: dict[Path, "Facts"],
    known: dict,
    path: Path,
    stem: Path,
) -> "Draft":
    """``known`` keeps the records around each folder of films."""
    from monai_dental.analysis.corrected import with_further_points
    from monai_dental.anatomy.notices import Notice
    from monai_dental.cli.clinic import open_records, option_facts
    from monai_dental.io.images.files import read_image
    from monai_dental.io.ledger import Ledger
    from monai_dental.output.analyzing import read_marks, with_the_records
    from monai_dental.output.filing import Draft, content_of, earlier_files
    from monai_dental.records.corrections import Correction, read_edits
    from monai_dental.records.landmark_files import written_stem

    film = _film(arguments, path)
    if (folder := film and film.parent) not in known:
        known[folder] = open_records(arguments, [film] if film else [])
    records, sources = known[folder], [path, *groups[path]]
    marks = read_marks(groups[path], read_image(film) if film else None, listed[path].spacing or arguments.spacing)
    earlier = earlier_files(TaskName.CEPH, marks.image, sources, stem, lambda: marks)
    edits = earlier and read_edits(earlier, TaskName.CEPH, marks.image, lambda: marks, records.damage, sources)
    if edits:
        marks = with_further_points(edits.marks, marks)
    if film is None and marks.model:
        missing = f"The film{f' {marks.image.name}' if marks.image.name else ''} was not found, so it is not shown."
        marks = replace(marks, warnings=(*marks.warnings, Notice("film-not-found", missing)))
    current = with_the_records(marks, path, [option_facts(arguments), listed[path]], records)
    result = replace(current.result(lambda: marks, arguments.norms), picture=marks.picture, image_path=marks.image_path)
    correction = current.correction or edits or Correction(marks, base=Ledger(written_stem(path)).base(path))
    return Draft(marks.image, lambda: result, sources, stem, earlier, content_of(result), correction, current.notes)
