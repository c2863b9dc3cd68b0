"""Running one function over many files: a bad file is named, and the rest go on."""

import gc
import shlex
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from monai_dental import ranks
from monai_dental.analysis.norms import analysis_names, load_norms
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli.ahead import ahead
from monai_dental.cli.clinic import Models, manifest_facts, open_records, option_facts, passing_over
from monai_dental.cli.options import UsageError, as_usage, with_flags
from monai_dental.errors import InputError
from monai_dental.io.files import find_files
from monai_dental.io.formats import FORMATS, WRAPPED_IMAGE
from monai_dental.io.images.files import identify, read_image
from monai_dental.io.inputs import gather_inputs, output_stems
from monai_dental.io.ledger import Origin
from monai_dental.io.manifest import read_manifest
from monai_dental.io.result_json import is_result, stored_result
from monai_dental.output.filing import Draft, Filed, already_done, draft_for, file_result
from monai_dental.output.folder import check_anonymous, writing_to
from monai_dental.output.presenting import Presentation
from monai_dental.output.summary import summary_ledger, summary_rows, write_summary
from monai_dental.records.identity import Header
from monai_dental.records.landmark_files import result_stem
from monai_dental.tasks.outputs import Row

#: The command that brings a whole folder of results, ``{}``, into its summary.
_SUMMARISING = {TaskName.CEPH: "analyze {}", TaskName.TEETH: "teeth PHOTOS -o {} --skip-done"}


@dataclass(frozen=True)
class _Outcome:
    status: str
    source: Path
    stem: Path
    image: ImageInfo | None = None
    facts: Facts | None = None
    rows: Sequence[Row] = ()
    notes: Sequence[str] = ()


def run_model(arguments: Namespace, task: TaskName) -> int:
    """``run_batch`` on images: each as a person corrected it, or else through the task's model."""
    with passing_over(arguments) as passed_over:
        return _run_model(arguments, task, gather_inputs(arguments.inputs, arguments.output, passed_over=passed_over))


def _run_model(arguments: Namespace, task: TaskName, inputs: Mapping[Path, Path]) -> int:
    norms = getattr(arguments, "norms", None)
    listed, unmatched = manifest_facts(arguments.manifest, inputs)
    records = open_records(arguments, arguments.inputs, arguments.output)
    records.listed, models = listed.values(), Models(arguments, records, task)
    loaded = {given: models.load(task, given) for given in arguments.inputs}

    def draft(path: Path, stem: Path) -> Draft:
        model = loaded.get(path) or next(each for given, each in loaded.items() if path.is_relative_to(given))
        picture, given = read_image(path), [option_facts(arguments), listed[path]]
        find, settings = (
            partial(model.find, picture, force=arguments.force),
            (model.key, arguments.force, load_norms(norms)),
        )
        return draft_for(Header.of(picture), picture, task, path, stem, records, given, find, norms, settings)

    at_once = max(each.at_once for each in loaded.values())
    return run_batch(arguments, inputs, task, draft, at_once) or int(unmatched)


def run_batch(
    arguments: Namespace,
    inputs: Mapping[Path, Path],
    task: TaskName,
    draft: Callable[[Path, Path], Draft],
    at_once: int = 1,
    listed_as: Mapping[Path, Path] | None = None,
) -> int:
    """Save ``draft(path, stem)`` for each input, and the batch's CSV. Returns the exit status.

    Under ``torchrun`` the ranks share the inputs, and the first one reports.

    Args:
        arguments: those of ``add_batch``.
        inputs: from ``gather_inputs``.
        at_once: how many inputs are processed ahead, in threads. Results are saved one by one, in order.
        listed_as: the file by which a manifest knows each input, if that is another.
    """
    formats, output = [name for name in arguments.formats if name != "csv"], arguments.output
    if not inputs:
        raise UsageError(f"found nothing to read in {', '.join(map(str, arguments.inputs))}")
    if arguments.skip_done and "json" not in formats:
        raise UsageError("--skip-done needs the json format, which is how it knows that an input is done")
    with as_usage():
        analyses = analysis_names(getattr(arguments, "analysis", ()), load_norms(getattr(arguments, "norms", None)))
    presentation = Presentation(arguments.anonymous, analyses, getattr(arguments, "notation", "fdi"))

    # Any of these cells may name the patient.
    names = listed_as or {path: path for path in inputs}
    others = (
        read_manifest(arguments.manifest).other_cells(set(names.values()))
        if arguments.manifest and not arguments.anonymous
        else {}
    )

    def prepare(path: Path, stem: Path) -> tuple[Draft, Filed | None]:
        found = draft(path, stem)
        if not (done := already_done(found, formats, presentation) if arguments.skip_done else None):
            found.result()
        return found, done

    def save(path: Path, stem: Path, prepared: Callable[[], tuple[Draft, Filed | None]]) -> _Outcome:
        try:
            found, done = prepared()
            filed = done or file_result(found, formats, presentation)
            name = (path not in arguments.inputs and is_result(path) and filed.result.image.name) or path.name
            rows = summary_rows((inputs[path].parent / name).as_posix(), filed.result, others.get(names[path]))
            status, facts = "already done" if done else "done", Facts.of(filed.result.patient)
            return _Outcome(status, path, filed.stem, found.image, facts, rows, filed.notes)
        except Exception as error:  # Whatever one file does, the others are still wanted.
            named = isinstance(error, InputError) and error.path is not None and Path(error.path) == path
            line = str(error) if named else f"{path}: {error or repr(error)}"
            tqdm.write(with_flags(" ".join(line.splitlines())), file=sys.stderr)
            return _Outcome("failed", path, stem, _file_of(path))
        finally:
            if {"png", "pdf"} & set(formats):
                gc.collect()  # A figure is a reference cycle that holds its image.

    written = [FORMATS[task][name] for name in formats] + [WRAPPED_IMAGE] * ("dcm" in formats)
    stems = output_stems(inputs, output, written)
    with writing_to(output, stems.values()):
        if ranks.rank() == 0 and (summary := summary_ledger(output)).files():
            summary.store()  # Before the results change, by which an unrecorded one is known.
        own = ranks.share(list(stems.items()))
        progress = tqdm(own, unit="file", disable=ranks.rank() > 0 or None, leave=False)
        prepared = ahead([partial(prepare, *each) for each in own], at_once)
        outcomes = ranks.gather([save(path, stem, job) for (path, stem), job in zip(progress, prepared, strict=True)])
        return 0 if ranks.rank() else _finish(arguments, outcomes)


def _file_of(path: Path) -> ImageInfo | None:
    with suppress(InputError):
        return identify(path)
    return None


def _finish(arguments: Namespace, outcomes: Sequence[_Outcome]) -> int:
    output, summary = arguments.output, summary_ledger(arguments.output)
    images, stems = [each.image for each in outcomes if each.image], [each.stem for each in outcomes]
    notes = [*(note for each in outcomes for note in each.notes), *_claimed_twice(outcomes)]
    rows = [row for each in outcomes for row in each.rows]
    if rows and ("csv" in arguments.formats or (arguments.anonymous and summary.files())):
        summary.subject = {"images": [image.sha256 for image in images]}
        path = summary.write(".csv", partial(write_summary, rows), Origin(anonymous=arguments.anonymous))
        notes += filter(None, [summary.detour(".csv", path), *_left_out(path, stems)])
    counts = {name: sum(each.status == name for each in outcomes) for name in ("done", "already done", "failed")}
    print(f"{', '.join(f'{count} {name}' for name, count in counts.items() if count)}; results are in {output}")
    for note in notes:
        print(note.encode(errors="replace").decode())
    if arguments.anonymous:
        check_anonymous(output, images, {each.stem: each.source for each in outcomes if each.rows})
    return int(counts["failed"] > 0)


def _claimed_twice(outcomes: Sequence[_Outcome]) -> list[str]:
    first: dict[str, _Outcome] = {}
    return [
        f"Two patients claim one image: {other.source} and {each.source} have the same pixels."
        for each in outcomes
        if each.image and each.image.fingerprint and each.facts and each.facts.names_a_patient
        if each.facts.is_another((other := first.setdefault(each.image.fingerprint, each)).facts or Facts())
    ]


def _left_out(summary: Path, stems: Collection[Path]) -> list[str]:
    """Lines about the folder's results that its summary lacks."""
    folder, listed = summary.parent, set(stems)
    files = {result_stem(path): path for path in find_files(folder, is_result)}
    others = [result for stem, path in files.items() if stem not in listed and (result := stored_result(path))]
    return [
        f"{summary} leaves out {count} other result{'s' * (count > 1)} in its folder. For a table of those too, run: "
        f"monai-dental {_SUMMARISING[task].format(shlex.quote(str(folder)))}"
        for task, count in Counter(each.task for each in others).items()
    ]
