"""Putting a run's result into a folder that may hold earlier results, corrections and other people's files."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch
from pathlib import Path
from typing import Any

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.corrected import corrected_landmarks, corrected_teeth
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import CephResult, Placer, Result, TeethResult, forced_warning
from monai_dental.errors import InputError
from monai_dental.io.images.files import image_stem
from monai_dental.io.landmarks.annotations import annotation_stem
from monai_dental.io.results.ledger import Ledger
from monai_dental.io.teeth.labels import read_saved_mask
from monai_dental.results.presenting import Presentation
from monai_dental.results.saving import suffixes_of, write_files
from monai_dental.results.stored import read_together, result_stem
from monai_dental.results.unrecorded import looks_alike, open_ledger, stored_result
from monai_dental.tasks import task_of
from monai_dental.tasks.task import Task

_AS_IT_IS = Presentation()


@dataclass
class Filed:
    """A result as it now stands under ``stem``, and lines that tell the user what was kept."""

    result: Result
    stem: Path
    notes: list[str] = field(default_factory=list)


def file_result(
    result: Result,
    sources: Sequence[Path],
    stem: Path,
    formats: Collection[str],
    norms: Path | None = None,
    presentation: Presentation = _AS_IT_IS,
) -> Filed:
    """Save a result with its image's earlier ones and, if a person corrected those, as they corrected it.

    Args:
        sources: the inputs that it came from, the main one first.
        stem: where it goes, unless that name is taken by something else.
    """
    suffixes = suffixes_of(presentation(result), formats)
    ledgers = list(map(open_ledger, _stems(stem, sources[0], result.image)))
    ledger = next((each for each in ledgers if _holds(each, task_of(result), result.image, sources, result)), None)
    filed, used = Filed(result, stem), list[Path]()
    if ledger is None:
        wanted = (".json", *suffixes.values())
        usable = (each for each in ledgers if each.stem.name != _plain(sources[0]) or each.stem == stem)
        ledger = next((each for each in usable if _is_free(each, wanted)), ledgers[-1])
        if ledger.stem != stem:
            filed.notes.append(
                f"Other files are named {stem}.*, so the results for {sources[0]} are {ledger.stem.name}.*"
            )
    else:
        try:
            filed.result, used = _corrected(result, *_correctable(task_of(result), ledger), sources, norms)
        except InputError as error:
            filed.notes.append(f"An edited file is kept but not used. {error}")
        filed.notes += [f"{path} holds a correction, which is kept and used." for path in used]
    # A correction needs no second copy of itself, but the JSON also holds the measurements that follow from it.
    corrections = {os.path.realpath(path) for path in (*used, *sources) if not ledger.may_write(path)}
    suffixes = {
        name: suffix
        for name, suffix in suffixes.items()
        if name == "json" or os.path.realpath(ledger.file(suffix)) not in corrections or name == "png"
    }
    filed.result = presentation(filed.result)
    written = write_files(filed.result, ledger, suffixes, sources[0])
    filed.notes += filter(None, map(ledger.detour, suffixes.values(), written))
    return replace(filed, stem=ledger.stem)


def corrections_beside(result: Result, stored: Path) -> tuple[Result, list[Path]]:
    """A fresh result as a person corrected an earlier one, whose JSON is given, and the files in which they did."""
    return _corrected(result, *_correctable(task_of(result), open_ledger(result_stem(stored))), (), None)


def find_done(
    task: Task, image: ImageInfo, sources: Sequence[Path], stem: Path, suffixes: Collection[str]
) -> Filed | None:
    """The earlier result for an input, if all its files are there and nothing has been corrected since."""
    for ledger in map(open_ledger, _stems(stem, sources[0], image)):
        if ledger.recorded and _holds(ledger, task, image, sources) and all(ledger.file(s).exists() for s in suffixes):
            newest = ledger.place(".json")
            inputs = [] if image.sha256 else [path for path in sources if not ledger.is_unedited(path)]
            changed = inputs + [path for path in ledger.files() if not ledger.is_unedited(path)]
            result = stored_result(newest)
            if result and all(path.stat().st_mtime_ns <= newest.stat().st_mtime_ns for path in changed):
                return Filed(result, ledger.stem)
    return None


def _plain(source: Path) -> str:
    return annotation_stem(source) or image_stem(source)


def _stems(stem: Path, source: Path, image: ImageInfo) -> Iterator[Path]:
    """The names that an input's results may go by. The last is its own."""
    mark = (image.sha256 or hashlib.sha256(os.fsencode(os.path.realpath(source))).hexdigest())[:8]
    return map(stem.with_name, dict.fromkeys([stem.name, _plain(source), source.name, f"{source.name}-{mark}"]))


def _holds(ledger: Ledger, task: Task, image: ImageInfo, sources: Sequence[Path], fresh: Result | None = None) -> bool:
    """Whether a stem's files are results for this input."""
    if ledger.recorded:
        stored, its_task = None, ledger.subject.get("task")
        its_image = ImageInfo(sha256=ledger.subject.get("sha256"), fingerprint=ledger.subject.get("fingerprint"))
    elif stored := stored_result(ledger.file(".json")):
        its_task, its_image = task_of(stored).name, stored.image
    else:
        return False
    if its_task != task.name:
        return False
    if (same := its_image.is_same(image)) is not None:
        return same
    own = {*ledger.located("source"), Path(os.path.realpath(ledger.file(".json")))}
    if own & {Path(os.path.realpath(path)) for path in sources}:
        return True
    stored = stored or stored_result(ledger.file(".json"))
    return bool(stored and fresh and stored.model and looks_alike(stored, fresh))


def _is_free(ledger: Ledger, suffixes: Collection[str]) -> bool:
    return not ledger.files() and all(ledger.may_write(ledger.file(suffix)) for suffix in suffixes)


def _correctable(task: Task, ledger: Ledger) -> tuple[list[Path], list[Path]]:
    """The files under a stem in which a person could have corrected its result, oldest first, and the edited ones."""
    named = {*ledger.files(), *map(ledger.file, task.correctable)}
    files = [path for path in named if path.name.endswith(task.correctable) and path.is_file()]
    files.sort(key=lambda path: path.stat().st_mtime_ns)
    return files, [path for path in files if not ledger.is_unedited(path)]


@singledispatch
def _corrected(result: Any, files: list[Path], edited: list[Path], *_: Any) -> tuple[Result, list[Path]]:
    """The result as a person corrected it, and the files in which they did."""
    raise NotImplementedError


@_corrected.register
def _teeth(result: TeethResult, files: list[Path], edited: list[Path], *_: Any) -> tuple[Result, list[Path]]:
    if not edited:
        return result, []
    teeth = corrected_teeth(result, read_saved_mask(edited[-1], result.image))
    return replace(teeth, warnings=(f"Corrected by a person, in {edited[-1].name}.",)), edited[-1:]


@_corrected.register
def _landmarks(
    result: CephResult, files: list[Path], edited: list[Path], sources: Sequence[Path], norms: Path | None
) -> tuple[Result, list[Path]]:
    given = set(map(os.path.realpath, sources))
    if not (used := [path for path in edited or filter(_was_corrected, files) if os.path.realpath(path) not in given]):
        return result, []
    stored = read_together(files, result.image if result.image.width else None).result
    image = result.image if result.image.spacing_mm or not stored.image.spacing_mm else stored.image
    # The person saw and accepted the stored points that they did not move, so a fresh run does not move those either.
    fresh = {each.id: each for each in result.landmarks if each.placed_by is not Placer.MODEL}
    landmarks = corrected_landmarks(
        stored.landmarks, [*({each.id: each for each in stored.landmarks} | fresh).values()]
    )
    merged = replace(
        result, image=image, model=stored.model, landmarks=landmarks, warnings=forced_warning(result.refusal)
    )
    corrected = stored.corrected or any(each.placed_by is Placer.PERSON for each in landmarks)
    merged = replace(merged, patient=result.patient or stored.patient, corrected=corrected)
    return add_analysis(merged, result.sex or stored.sex, load_norms(norms)), used


def _was_corrected(path: Path) -> bool:
    result = stored_result(path)
    return isinstance(result, CephResult) and bool(result.model) and result.corrected
