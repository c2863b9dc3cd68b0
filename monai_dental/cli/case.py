"""Report on one patient's films and photos: each visit, and the change between visits."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.cli import options
from monai_dental.errors import InputError
from monai_dental.tasks import TaskName, task_of

if TYPE_CHECKING:
    from monai_dental.anatomy.results import Result
    from monai_dental.label.store.details import Details
    from monai_dental.reports.page import Page

MOST_IMAGES = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="one patient's films and photos in any mix, with subfolders")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for case.pdf and case.json")
    options.add_manifest(parser)
    options.add_spacing(parser)
    options.add_norms(parser)
    options.add_mirrored(parser)
    options.add_notation(parser)
    options.add_patient(parser)
    options.add_model(parser, options.TRACING)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.case import build_case
    from monai_dental.analysis.norms import analysis_names, load_norms
    from monai_dental.anatomy.results import CephResult
    from monai_dental.io.results.result_json import write_json
    from monai_dental.reports.case import case_content, case_pages
    from monai_dental.reports.page import write_pdf
    from monai_dental.results.presenting import Presentation
    from monai_dental.results.saving import write_report

    with options.as_usage():
        analyses = analysis_names(arguments.analysis, load_norms(arguments.norms))
    found, failed, unmatched = _gather(arguments)
    shared = {
        key: next(filter(None, (getattr(details, key) for _, details in found.values())), None)
        for key in ("name", "id", "birth_date", "sex")
    }
    results = []
    for path, (result, details) in found.items():
        details = details.updated({key: getattr(details, key) or value for key, value in shared.items()})
        if isinstance(result, CephResult):
            result = Presentation(analyses=analyses)(details.analysed(result, arguments.norms))
        folder = "/".join(path.relative_to(arguments.folder).parts[:-1])
        results.append((folder, replace(result, patient=details.patient)))
    hidden = Presentation(anonymous=arguments.anonymous, notation=arguments.notation)
    case = build_case(results, lambda result: replace(hidden(result), image_path=result.image_path))
    if failed:
        names = "" if arguments.anonymous else f": {', '.join(path.name for path in failed)}"
        case = replace(case, warnings=[f"Left out are {len(failed)} of the folder's images{names}.", *case.warnings])

    def write(path: Path) -> None:
        if path.suffix == ".pdf":
            write_pdf(case_pages(case, _report), path)
        else:
            write_json(case_content(case), path)

    notes = write_report(arguments.output / "case", (".pdf", ".json"), write)
    corrected = sum(result.corrected for _, result in results)
    print(
        f"Visits: {len(case.visits)}; images: {len(results)}, {corrected} corrected; the case is in {arguments.output}"
    )
    for line in (*case.warnings, *notes):
        print(line.encode(errors="replace").decode())
    return int(bool(failed or unmatched))


def _gather(arguments: Namespace) -> tuple[dict[Path, tuple["Result", "Details"]], list[Path], bool]:
    """Each image's result, the images that have none, and whether a row of the manifest names no file."""
    from monai_dental.analysis.norms import parse_sex
    from monai_dental.anatomy.patients import Patient
    from monai_dental.io.dates import Dates
    from monai_dental.io.images.files import read_image
    from monai_dental.io.manifest import Facts
    from monai_dental.io.results.inputs import gather_inputs
    from monai_dental.label.standing import Standing, outside_workspaces
    from monai_dental.label.store.details import stated_details

    if not (folder := arguments.folder).is_dir():
        raise options.UsageError(f"{folder} is not a folder")
    paths = [path for path in gather_inputs([folder], arguments.output) if outside_workspaces(path, folder)]
    if not 0 < len(paths) <= MOST_IMAGES:
        raise options.UsageError(f"a case has 1 to {MOST_IMAGES} images of one patient, and {folder} has {len(paths)}")
    facts, unmatched = options.read_facts(arguments.manifest, paths)
    patient = Patient(arguments.patient, None, arguments.birth_date)
    given = stated_details(Facts(patient, parse_sex(arguments.sex), arguments.spacing, arguments.mirrored or None))
    photos = Namespace(**vars(arguments) | {"bundle": None})
    standing = Standing(folder, lambda task: options.load_model(task, arguments if task is TaskName.CEPH else photos))
    found: dict[Path, tuple[Result, Details]] = {}
    failed = []
    for path in paths:
        try:
            result, details = standing(read_image(path), given | stated_details(facts[path]))
        except options.UsageError:
            raise
        except InputError as error:
            print(options.with_flags(f"{error.path or path}: {error.cause}"), file=sys.stderr)
            failed.append(path)
            continue
        for name in path.relative_to(folder).parts[:-1]:
            with suppress(InputError):
                details = replace(details, date=details.date or Dates([])(name, "", ""))
        for other, (_, known) in found.items():
            if details.patient and known.patient and details.patient.is_another(known.patient):
                whose = f"{other} is of {known.patient.title}, and {path} of {details.patient.title}"
                raise options.UsageError(f"a case is one patient's, but {whose}")
        found[path] = result, details
    if not found:
        raise InputError("none of its images is a lateral film or a photo of teeth", folder)
    return found, failed, unmatched


def _report(result: "Result") -> "Page":
    from monai_dental.io.images.files import read_image

    return task_of(result).page(result, result.image.name or "", read_image(result.image_path or "").pixels)
