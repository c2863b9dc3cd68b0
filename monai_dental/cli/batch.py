"""Running one function over many files: a bad file is named, and the rest go on."""

import gc
import shlex
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from monai_dental import ranks
from monai_dental.analysis.norms import analysis_names, load_norms
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import Result
from monai_dental.cli import options
from monai_dental.cli.ahead import ahead
from monai_dental.cli.options import UsageError, as_usage, with_flags
from monai_dental.errors import InputError
from monai_dental.io.files import find_files
from monai_dental.io.images.files import identify
from monai_dental.io.results.formats import WRAPPED_IMAGE
from monai_dental.io.results.inputs import gather_inputs, output_stems
from monai_dental.io.results.result_json import is_result
from monai_dental.results.filing import Filed, file_result, find_done
from monai_dental.results.presenting import Presentation
from monai_dental.results.stored import result_stem
from monai_dental.results.summary import summary_ledger, summary_rows, write_summary
from monai_dental.results.unrecorded import stored_result
from monai_dental.tasks import get_task, task_of
from monai_dental.tasks.task import Row, Task


@dataclass(frozen=True)
class _Outcome:
    status: str
    stem: Path
    rows: Sequence[Row] = ()
    notes: Sequence[str] = ()


def run_model(arguments: Namespace, task: str, chosen: Sequence[str]) -> int:
    """``run_batch`` for a task's model, which gets the chosen options or, in their place, what the manifest says."""
    inputs = gather_inputs(arguments.inputs, arguments.output)
    facts, unmatched = options.read_facts(arguments.manifest, inputs)
    model, given = options.load_model(task, arguments), {name: getattr(arguments, name) for name in chosen}

    def predict(path: Path) -> Result:
        return model.predict(path, **facts[path].over(given))

    patients = {path: each.patient for path, each in facts.items()}
    return run_batch(arguments, inputs, get_task(task), predict, patients=patients, at_once=model.at_once) or int(
        unmatched
    )


def run_batch(
    arguments: Namespace,
    inputs: Mapping[Path, Path],
    task: Task,
    process: Callable[[Path], Result],
    groups: Mapping[Path, Sequence[Path]] | None = None,
    patients: Mapping[Path, Patient] | None = None,
    at_once: int = 1,
) -> int:
    """Save ``process(path)`` for each input, and the batch's CSV. Returns the exit status.

    Under ``torchrun`` the ranks share the inputs, and the first one reports.

    Args:
        arguments: those of ``add_batch``.
        inputs: from ``gather_inputs``.
        groups: where the inputs are landmark files and not images, all the files that each stands for.
        patients: each input's own, which takes precedence over the options.
        at_once: how many inputs are processed ahead, in threads. Results are saved one by one, in order.
    """
    formats, output = [name for name in arguments.formats if name != "csv"], arguments.output
    suffixes = task.formats
    if not inputs:
        raise UsageError(f"found nothing to read in {', '.join(map(str, arguments.inputs))}")
    if arguments.skip_done and "json" not in formats:
        raise UsageError("--skip-done needs the json format, which is how it knows that an input is done")
    norms = getattr(arguments, "norms", None)
    with as_usage():
        analyses = analysis_names(getattr(arguments, "analysis", ()), load_norms(norms))
    patient = Patient(arguments.patient, None, arguments.birth_date, arguments.date)
    presentation = Presentation(patient, arguments.anonymous, analyses, getattr(arguments, "notation", "fdi"))
    output.mkdir(parents=True, exist_ok=True)
    if ranks.rank() == 0 and (summary := summary_ledger(output)).files():
        summary.store()  # Before the results change, by which an unrecorded one is known.

    def sources_of(path: Path) -> list[Path]:
        return [path, *(groups[path] if groups else ())]

    def find(path: Path, stem: Path) -> Filed | Result:
        done = None
        if arguments.skip_done:
            image = ImageInfo() if groups else identify(path)
            done = find_done(task, image, sources_of(path), stem, [suffixes[name] for name in formats])
        return done or process(path)

    def run_one(path: Path, stem: Path, found: Callable[[], Filed | Result]) -> _Outcome:
        sources = sources_of(path)
        try:
            presented = presentation.of(patients[path]) if patients else presentation
            done = isinstance(outcome := found(), Filed)
            filed = (
                outcome
                if isinstance(outcome, Filed)
                else file_result(outcome, sources, stem, formats, norms, presented)
            )
            name = (
                groups and path not in arguments.inputs and is_result(path) and filed.result.image.name
            ) or path.name
            rows = summary_rows((inputs[path].parent / name).as_posix(), filed.result)
            return _Outcome("already done" if done else "done", filed.stem, rows, filed.notes)
        except Exception as error:  # Whatever one file does, the others are still wanted.
            named = isinstance(error, InputError) and error.path is not None and Path(error.path) in sources
            line = str(error) if named else f"{path}: {error or repr(error)}"
            tqdm.write(with_flags(" ".join(line.splitlines())), file=sys.stderr)
            return _Outcome("failed", stem)
        finally:
            if {"png", "pdf"} & set(formats):
                gc.collect()  # A figure is a reference cycle that holds its image.

    written = [suffixes[name] for name in formats] + [WRAPPED_IMAGE] * ("dcm" in formats)
    own = ranks.share(list(output_stems(inputs, output, written).items()))
    progress = tqdm(own, unit="file", disable=ranks.rank() > 0 or None, leave=False)
    finding = ahead([partial(find, *each) for each in own], at_once)
    outcomes = ranks.gather([run_one(path, stem, found) for (path, stem), found in zip(progress, finding, strict=True)])
    if ranks.rank():
        return 0
    notes = [note for each in outcomes for note in each.notes]
    if (rows := [row for each in outcomes for row in each.rows]) and "csv" in arguments.formats:
        summary = summary_ledger(output)
        path = summary.write(".csv", lambda path: write_summary(rows, path))
        notes += filter(None, [summary.detour(".csv", path), *_left_out(path, [each.stem for each in outcomes])])
    counts = {name: sum(each.status == name for each in outcomes) for name in ("done", "already done", "failed")}
    print(f"{', '.join(f'{count} {name}' for name, count in counts.items() if count)}; results are in {output}")
    for note in notes:
        print(note.encode(errors="replace").decode())
    return int(counts["failed"] > 0)


def _left_out(summary: Path, stems: Collection[Path]) -> list[str]:
    """Lines about the folder's results that its summary lacks."""
    folder, listed = summary.parent, set(stems)
    files = {result_stem(path): path for path in find_files(folder, is_result)}
    others = [result for stem, path in files.items() if stem not in listed and (result := stored_result(path))]
    return [
        f"{summary} leaves out {count} other result{'s' * (count > 1)} in its folder. For a table of those too, run: "
        f"monai-dental {task.summarising.format(shlex.quote(str(folder)))}"
        for task, count in Counter(map(task_of, others)).items()
    ]
