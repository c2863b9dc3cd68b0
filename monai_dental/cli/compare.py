"""Compare two films of a patient, or their results: superimposed tracings, and the change in each measurement."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.errors import InputError

if TYPE_CHECKING:
    from monai_dental.anatomy.facts import Facts
    from monai_dental.anatomy.results import CephResult
    from monai_dental.records.current import Current


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("before", type=Path, metavar="BEFORE", help="the earlier film, or its result or landmarks")
    add("after", type=Path, metavar="AFTER", help="the later one")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for compare.json, compare.pdf and compare.png")
    calibration = parser.add_mutually_exclusive_group()
    calibration.add_argument(
        "--spacing", type=options.spacing, action="append", metavar="MM", help="mm per pixel of both; twice, of each"
    )
    calibration.add_argument(
        "--ruler",
        type=options.ruler,
        action="append",
        metavar="X1,Y1,X2,Y2,MM",
        help="twice: for each film, two points and their distance",
    )
    options.add_manifest(parser)
    options.add_patient(parser)
    options.add_workspace(parser)
    options.add_force(parser)
    options.add_norms(parser)
    options.add_model(parser, TaskName.CEPH)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.comparison import compare
    from monai_dental.analysis.norms import load_norms
    from monai_dental.cli.clinic import Models, manifest_facts, open_records, option_facts
    from monai_dental.output.folder import check_anonymous, writing_to
    from monai_dental.output.presenting import Presentation
    from monai_dental.output.saving import write_report
    from monai_dental.records.patients import one_patient
    from monai_dental.reports.comparison import write_comparison

    spacings, rulers = arguments.spacing or [None], arguments.ruler or [None, None]
    if len(spacings) > 2 or len(rulers) != 2:
        raise options.UsageError("give --spacing once or twice, or --ruler twice: for the earlier film and the later")
    with options.as_usage():
        norms = load_norms(arguments.norms)
    paths = [arguments.before, arguments.after]
    listed, unmatched = manifest_facts(arguments.manifest, paths)
    models = Models(arguments, open_records(arguments, []), TaskName.CEPH)
    films, currents = [], {}
    for path, spacing, ruler in zip(paths, (spacings[0], spacings[-1]), rulers, strict=True):
        given = option_facts(Namespace(**vars(arguments) | {"spacing": spacing, "ruler": ruler}))
        film, currents[path] = _film(path, [given, listed[path]], arguments, models)
        films.append(film)
    try:
        one_patient(currents)
    except InputError as error:
        if not arguments.force:
            raise options.UsageError(f"{error}; `force` compares them all the same") from error
    notes = [note for each in currents.values() for note in each.notes]
    comparison = compare(*map(Presentation(arguments.anonymous), films), norms=norms)  # type: ignore[arg-type, misc]
    images, write = [each.image for each in films], partial(write_comparison, comparison)
    with writing_to(arguments.output):
        notes += write_report(
            arguments.output / "compare", (".png", ".pdf", ".json"), write, images, arguments.anonymous
        )
    beyond = [each.id for each in comparison.changes if not each.within_error]
    print(f"Beyond the measuring error: {', '.join(beyond) or 'nothing'}; the comparison is in {arguments.output}")
    print(*comparison.warnings, *notes, sep="\n", end="\n" * bool(comparison.warnings or notes))
    if arguments.anonymous:
        check_anonymous(arguments.output, images)
    return int(unmatched)


def _film(path: Path, given: list["Facts"], arguments: Namespace, models: Any) -> tuple[Any, "Current"]:
    """The result for a film or a landmark file, as a person last corrected it, and its records."""
    from monai_dental.anatomy.facts import merge
    from monai_dental.anatomy.results import TeethResult
    from monai_dental.cli.clinic import open_records
    from monai_dental.io.images.files import read_image
    from monai_dental.io.landmarks.annotations import annotation_stem
    from monai_dental.io.result_json import is_result, stored_result
    from monai_dental.output.analyzing import read_marks, with_the_records
    from monai_dental.records.identity import Header
    from monai_dental.records.landmark_files import files_of_result, find_film

    if not annotation_stem(path):
        picture = read_image(path)

        def find(facts: "Facts") -> "CephResult":
            return models.load(TaskName.CEPH, path).find(picture, facts, arguments.force)

        records = open_records(arguments, [path], arguments.output)
        current = records.current(Header.of(picture), TaskName.CEPH, given, find, path)
        return current.result(partial(find, current.facts)), current
    if isinstance(stored_result(path), TeethResult):
        raise InputError("it is the result for a photo, not for a film", path)
    film = find_film(path) if is_result(path) else None
    marks = read_marks(files_of_result(path), read_image(film) if film else None, merge(*given).spacing)
    current = with_the_records(marks, path, given, open_records(arguments, [film] if film else []))
    return replace(current.result(lambda: marks), picture=None), current
