"""Report on one patient's films and photos: each visit, and the change between visits."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.errors import InputError, RefusedError

if TYPE_CHECKING:
    from monai_dental.anatomy.facts import Facts
    from monai_dental.anatomy.results import Result
    from monai_dental.cli.clinic import Models
    from monai_dental.records.current import Current
    from monai_dental.records.records import Records
    from monai_dental.reports.page import Page

MOST_IMAGES = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="one patient's films and photos in any mix, with subfolders")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for case.pdf and case.json")
    options.add_manifest(parser)
    options.add_spacing(parser)
    options.add_diagnosis(parser)
    options.add_mirrored(parser)
    options.add_notation(parser)
    options.add_patient(parser)
    options.add_workspace(parser)
    options.add_model(parser, TaskName.CEPH)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.cli.clinic import passing_over
    from monai_dental.io.inputs import gather_inputs

    if not arguments.folder.is_dir():
        raise options.UsageError(f"{arguments.folder} is not a folder")
    with passing_over(arguments) as passed_over:
        return _run(arguments, list(gather_inputs([arguments.folder], arguments.output, passed_over=passed_over)))


def _run(arguments: Namespace, paths: list[Path]) -> int:
    from monai_dental.analysis.case import build_case
    from monai_dental.analysis.norms import analysis_names, load_norms
    from monai_dental.io.typed_json import write_json
    from monai_dental.output.folder import check_anonymous, writing_to
    from monai_dental.output.presenting import Presentation
    from monai_dental.output.saving import write_report
    from monai_dental.records.patients import one_patient, visit_dates
    from monai_dental.reports.case import case_content, case_pages
    from monai_dental.reports.page import write_pdf

    with options.as_usage():
        analyses = analysis_names(arguments.analysis, norms := load_norms(arguments.norms))
    found, failed, unmatched = _gather(arguments, paths)
    with options.as_usage():
        patient = one_patient({path: current for path, (current, _) in found.items()})
    results, notes = [], [note for current, _ in found.values() for note in current.notes]
    dates = visit_dates({path.relative_to(arguments.folder): current.facts for path, (current, _) in found.items()})
    for path, (current, marks) in found.items():
        date = current.facts.date or dates.get(path.relative_to(arguments.folder))
        shared = replace(current, facts=replace(current.facts, **patient.known(), date=date))
        result = shared.finished(marks, arguments.norms)
        results.append(("/".join(path.relative_to(arguments.folder).parts[:-1]), replace(result, image_path=path)))
    shown = Presentation(arguments.anonymous, analyses, arguments.notation)
    case = build_case(results, lambda result: replace(shown(result), image_path=result.image_path), norms)
    doubts = list(
        dict.fromkeys(
            each.replace("this image", "an image") for current, _ in found.values() for each in current.warnings
        )
    )
    if any(current.entered for current, _ in found.values()) and not all(
        current.facts.names_a_patient for current, _ in found.values()
    ):
        doubts.append("Some of these images are in no visit of this patient. Check that they are the same person's.")
    if dates:
        doubts.append(f"Of the images, {len(dates)} had no date, and took that of the photos in the same subfolder.")
    if failed:
        names = "" if arguments.anonymous else f": {', '.join(path.name for path in failed)}"
        doubts.insert(0, f"Left out are {len(failed)} of the folder's images{names}.")
    case = replace(case, warnings=[*doubts, *case.warnings])

    def write(path: Path) -> None:
        if path.suffix == ".pdf":
            write_pdf(case_pages(case, _report), path)
        else:
            write_json(case_content(case), path)

    images = [result.image for _, result in results]
    with writing_to(arguments.output):
        notes += write_report(arguments.output / "case", (".pdf", ".json"), write, images, arguments.anonymous)
    corrected = sum(result.corrected for _, result in results)
    print(
        f"Visits: {len(case.visits)}; images: {len(results)}, {corrected} corrected; the case is in {arguments.output}"
    )
    for line in (*case.warnings, *notes):
        print(line.encode(errors="replace").decode())
    if arguments.anonymous:
        check_anonymous(arguments.output, images)
    return int(bool(failed or unmatched))


def _gather(arguments: Namespace, paths: list[Path]) -> tuple[dict[Path, tuple["Current", "Result"]], list[Path], bool]:
    """Each image's facts and marks, the images that have none, and whether a row of the manifest names no file."""
    from monai_dental.cli.clinic import Models, manifest_facts, open_records, option_facts

    folder = arguments.folder
    if not 0 < len(paths) <= MOST_IMAGES:
        raise options.UsageError(f"a case has 1 to {MOST_IMAGES} images of one patient, and {folder} has {len(paths)}")
    listed, unmatched = manifest_facts(arguments.manifest, paths)
    records = open_records(arguments, [folder], arguments.output)
    models, found, failed = Models(arguments, records, TaskName.CEPH), {}, []
    for path in paths:
        try:
            found[path] = _current(path, folder, [option_facts(arguments), listed[path]], records, models)
        except options.UsageError:
            raise
        except InputError as error:
            print(options.with_flags(f"{error.path or path}: {error.cause}"), file=sys.stderr)
            failed.append(path)
    if not found:
        raise InputError("none of its images is a lateral film or a photo of teeth", folder)
    return found, failed, unmatched


def _current(
    path: Path, folder: Path, given: list["Facts"], records: "Records", models: "Models"
) -> tuple["Current", "Result"]:
    from monai_dental.io.dates import folder_date
    from monai_dental.io.images.files import read_image
    from monai_dental.records.identity import Header
    from monai_dental.tasks.kinds import by_either_task

    header = Header.of(picture := read_image(path))
    given = [folder_date(path.relative_to(folder).as_posix()), *given]
    chosen = records.task(records.with_its_files(header.identity), path)

    def by(task: TaskName) -> tuple["Current", "Result"]:
        def find(facts: "Facts") -> "Result":
            return models.load(task, folder).find(picture, facts, force=True)

        current = records.current(header, task, given, find, path)
        marks = current.marks(partial(find, current.facts))
        if marks.refusal and not current.correction:
            raise RefusedError(marks.refusal, path)
        return current, replace(marks, picture=None)

    return by(chosen) if chosen else by_either_task(picture, by)


def _report(result: "Result") -> "Page":
    from monai_dental.io.images.files import read_image
    from monai_dental.tasks.outputs import report_page

    return report_page(result, result.image.name or "", read_image(result.image_path or "").pixels)
