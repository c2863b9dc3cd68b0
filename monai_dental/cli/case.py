"""Report on one patient's records: each visit's images and problem list, and the change between visits."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.errors import InputError, RefusedError

if TYPE_CHECKING:
    from monai_dental.anatomy.facts import Facts
    from monai_dental.anatomy.images import Image
    from monai_dental.anatomy.results import Result
    from monai_dental.cli.clinic import Models
    from monai_dental.output.case import Gathered
    from monai_dental.records.current import Current
    from monai_dental.records.records import Records
    from monai_dental.reports.case import CaseReport


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="one patient's films and photos in any mix, with subfolders")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for case.pdf and case.json")
    add("--each", action="store_true", help="FOLDER holds a folder for each patient: report on each")
    add("--full", action="store_true", help="add each image's own page, and the long tables")
    add("--pictures", action="store_true", help="also write each visit's records sheet and tracing as PNG")
    options.add_manifest(parser)
    options.add_spacing(parser)
    options.add_diagnosis(parser)
    options.add_mirrored(parser)
    options.add_notation(parser, "as set for the folder, or else fdi")
    options.add_patient(parser)
    options.add_workspace(parser)
    options.add_model(parser, TaskName.CEPH)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import analysis_names, load_norms
    from monai_dental.cli.clinic import manifest_facts, passing_over
    from monai_dental.io.inputs import gather_inputs

    if not (folder := arguments.folder).is_dir():
        raise options.UsageError(f"{folder} is not a folder")
    with options.as_usage():
        arguments.analysis = analysis_names(arguments.analysis, load_norms(arguments.norms))
    with passing_over(arguments) as passed_over:
        paths = list(gather_inputs([folder], arguments.output, passed_over=passed_over))
        listed, unmatched = manifest_facts(arguments.manifest, paths)
        return int((_each if arguments.each else _report)(arguments, listed, {}) or unmatched)


def _each(arguments: Namespace, listed: dict[Path, "Facts"], loaded: dict) -> bool:
    """Returns whether anything failed."""
    if given := [name for name in ("patient", "birth_date", "sex") if getattr(arguments, name)]:
        raise options.UsageError(f"`{given[0]}` is one patient's; with `each`, give it in a manifest")
    folders: dict[str, dict[Path, Facts]] = {}
    for path, facts in listed.items():
        if len(parts := path.relative_to(arguments.folder).parts) > 1:
            folders.setdefault(parts[0], {})[path] = facts
        else:
            print(f"{path} is in no patient's folder, and is passed over.")
    if not folders:
        raise options.UsageError(f"{arguments.folder} has no folder with images")
    failed = 0
    for number, (name, own) in enumerate(folders.items(), 1):
        # A folder's name is often the patient's.
        output = arguments.output / (f"patient_{_pseudonym(own)}" if arguments.anonymous else name)
        print(f"Patient {number} of {len(folders)}: {arguments.folder / name}", flush=True)
        try:
            failed += _report(
                Namespace(**vars(arguments) | {"folder": arguments.folder / name, "output": output}), own, loaded
            )
        except (InputError, OSError) as error:
            print(options.with_flags(f"{arguments.folder / name}: {error}"), file=sys.stderr)
            failed += 1
    print(f"{len(folders) - failed} of {len(folders)} cases are complete.")
    return bool(failed)


def _pseudonym(paths: dict[Path, Any]) -> str:
    """From an image's content, so that it stays the same when other patients are added."""
    from monai_dental.io.files import file_digest

    return file_digest(min(paths))[:8]


def _report(arguments: Namespace, listed: dict[Path, "Facts"], loaded: dict) -> bool:
    """Returns whether an image had to be left out. ``loaded`` has the models of earlier patients."""
    from tqdm import tqdm

    from monai_dental.cli.clinic import Models, open_records, option_facts
    from monai_dental.output.case import MOST_IMAGES, assemble, gathered
    from monai_dental.output.presenting import Presentation
    from monai_dental.reports.case import CaseReport

    folder = arguments.folder
    if not 0 < len(listed) <= MOST_IMAGES:
        raise options.UsageError(f"a case has 1 to {MOST_IMAGES} images of one patient, and {folder} has {len(listed)}")
    records = open_records(arguments, [folder], arguments.output)
    models, given = Models(arguments, records, TaskName.CEPH, loaded), option_facts(arguments)
    images, failed, masks = dict[str, "Gathered"](), [], {}
    for number, (path, facts) in enumerate(tqdm(listed.items(), unit="image", leave=False, disable=None), 1):
        if not sys.stderr.isatty():
            print(f"Image {number} of {len(listed)}", flush=True)
        try:
            current, picture, marks = _look(path, folder, [given, facts], records, models)
            images[name := path.relative_to(folder).as_posix()] = gathered(current, picture, marks)
            masks[name] = getattr(marks, "mask", None) if arguments.full else None
        except options.UsageError:
            raise
        except InputError as error:
            tqdm.write(options.with_flags(f"{error.path or path}: {error.cause}"), sys.stderr)
            failed.append(path.name)
    if not any(each.marks for each in images.values()):
        raise InputError("none of its images is a lateral film or a photo of teeth", folder)

    settings = records.statements.report
    shown = Presentation(arguments.anonymous, arguments.analysis, arguments.notation or settings.notation)
    with options.as_usage():
        case = assemble(images, records.statements, shown, arguments.norms, failed)
    report = CaseReport(
        case,
        settings,
        arguments.analysis or [settings.analysis],
        lambda each: (_pixels(folder / each.name), masks[each.name]),
    )
    _write(arguments, report, shown, [note for each in images.values() for note in each.current.notes])
    return bool(failed)


def _pixels(path: Path) -> Any:
    from monai_dental.io.images.files import read_image

    return read_image(path).pixels


def _look(
    path: Path, folder: Path, given: list["Facts"], records: "Records", models: "Models"
) -> tuple["Current", "Image", "Result | None"]:
    """An image's records, its pixels, and the marks that stand for it, which may be refused ones."""
    from monai_dental.io.dates import folder_date
    from monai_dental.io.images.files import read_image
    from monai_dental.records.identity import Header
    from monai_dental.tasks.kinds import by_either_task
    from monai_dental.tasks.slots import may_be_lateral

    header, refused = Header.of(picture := read_image(path)), []
    given = [folder_date(path.relative_to(folder).as_posix()), *given]
    chosen = records.task(records.with_its_files(header.identity), path)

    def by(task: TaskName) -> tuple["Current", "Image", "Result | None"]:
        def find(facts: "Facts") -> "Result":
            return models.load(task, folder).find(picture, facts, force=True)

        current = records.current(header, task, given, find, path)
        marks = None if current.facts.slot else current.marks(partial(find, current.facts))
        if marks and marks.refusal and not current.correction:
            refused.append((current, picture, marks))
            raise RefusedError(marks.refusal, path)
        return current, picture, marks

    try:
        only = chosen or (None if may_be_lateral(picture.pixels) else TaskName.TEETH)
        return by(only) if only else by_either_task(picture, by)
    except RefusedError:
        if refused:
            return refused[0]
        raise


def _write(arguments: Namespace, report: "CaseReport", shown: Any, notes: list[str]) -> None:
    from monai_dental.io.typed_json import write_json
    from monai_dental.output.folder import check_anonymous, writing_to
    from monai_dental.output.saving import write_report
    from monai_dental.reports.case import case_content
    from monai_dental.reports.page import write_pdf

    def picture(draw: Any, visit: Any, path: Path) -> None:
        draw(visit).for_clinic(report.settings).save(path)

    case, writers = report.case, dict[str, Any]()
    for visit in case.visits if arguments.pictures else ():
        writers[f".records{visit.number}.png"] = partial(picture, report.sheet, visit)
        writers |= {f".tracing{visit.number}.png": partial(picture, report.tracing, visit)} if visit.films else {}
    writers[".pdf"] = lambda path: write_pdf(report.pages(arguments.full), path)
    writers[".json"] = lambda path: write_json(case_content(case, shown), path)
    records = [each for visit in case.visits for each in visit.records]
    images = [each.image for each in records]
    with writing_to(arguments.output):
        for suffix, write in writers.items():
            notes += write_report(arguments.output / "case", [suffix], write, images, arguments.anonymous)
    corrected = sum(each.result.corrected for each in records if each.result)
    print(
        f"Visits: {len(case.visits)}; images: {len(records)}, {corrected} corrected; the case is in {arguments.output}"
    )
    for line in (*case.warnings, *notes):
        print(line.encode(errors="replace").decode())
    if arguments.anonymous:
        check_anonymous(arguments.output, images)
