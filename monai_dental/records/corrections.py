"""A person's points or mask, read from a saved label or from a result's edited files."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from monai_dental.analysis.corrected import corrected_teeth
from monai_dental.anatomy.arch import orient_arch, tooth_centres
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import CephResult, Placer, Result, TeethResult
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.formats import CORRECTABLE
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.io.ledger import Ledger
from monai_dental.io.result_json import read_result, stored_result
from monai_dental.io.teeth.labels import read_saved_mask
from monai_dental.io.teeth.masks import read_mask
from monai_dental.records.damage import Damage
from monai_dental.records.labels import RESULT, Label
from monai_dental.records.landmark_files import read_together, with_one_base, written_stem

#: Gives the model's result, which is needed for a mask that has no JSON beside it.
Propose = Callable[[], Result]


@dataclass(frozen=True)
class Correction:
    """
    Attributes:
        marks: a result whose analysis does not count.
        label: where it is saved, if it is.
        files: those of a result that hold it, if any do.
        base: the time of the label that it is, or that its files were written from.
    """

    marks: Result
    label: Label | None = None
    files: tuple[Path, ...] = ()
    base: str | None = None

    @property
    def stem(self) -> str:
        """Of its files."""
        return os.path.realpath(written_stem(self.files[0]))


def read_label(label: Label, propose: Propose) -> Correction:
    result = read_result(label.folder / RESULT) if (label.folder / RESULT).exists() else None
    if isinstance(result, CephResult):
        landmarks = tuple(each if each.placed_by else each.as_a_persons() for each in result.landmarks)
        result = replace(result, landmarks=landmarks, corrected=result.corrected or result.model is None)
    elif result:
        result = replace(result, mask=read_mask(label.path))
    else:
        result = mask_result(propose(), read_mask(label.path))
    return Correction(result, label, base=label.record["time"])


def mask_result(shown: Result, mask: np.ndarray) -> TeethResult:
    """For a mask that a viewer sent, whose numbers tell which way is up and whether a mirror was used."""
    assert isinstance(shown, TeethResult)
    mirrored, turns = orient_arch(tooth_centres(mask))
    turns = turns * (-1 if mirrored else 1) % 4
    return replace(corrected_teeth(shown, mask), mirrored=mirrored, quarter_turns=turns, refusal=None)


def correctable_files(ledger: Ledger, task: TaskName) -> list[Path]:
    """The files under a stem in which a person could have corrected its result, oldest first."""
    named = {*ledger.files(), *map(ledger.file, CORRECTABLE[task])}
    files = [path for path in named if path.name.endswith(CORRECTABLE[task]) and path.is_file()]
    return sorted(files, key=lambda path: path.stat().st_mtime_ns)


def corrected_files(ledger: Ledger, task: TaskName) -> list[Path]:
    """Those that were edited or, if none was, those that we wrote with a person's points."""
    files = correctable_files(ledger, task)
    edited = [path for path in files if not ledger.is_unedited(path)]
    return edited or [path for path in files if task is TaskName.CEPH and _has_a_correction(path)]


def _has_a_correction(path: Path) -> bool:
    with suppress(InputError):
        return path.suffix == ".json" and bool((result := read_annotation(path).result).model) and result.corrected
    return False


def read_edits(
    ledger: Ledger, task: TaskName, image: ImageInfo, propose: Propose, damage: Damage, besides: Collection[Path] = ()
) -> Correction | None:
    """What a person corrected in a result's files, other than those ``besides``. One that is damaged is left out."""
    given = set(map(os.path.realpath, besides))
    if not (used := [path for path in corrected_files(ledger, task) if os.path.realpath(path) not in given]):
        return None
    if task is TaskName.TEETH:
        for path in reversed(used):
            with damage.noted(path):
                mask = read_saved_mask(path, image)
                return Correction(
                    corrected_teeth(_teeth_shown(ledger, propose, damage), mask), None, (path,), ledger.base(path)
                )
        return None
    files, size = [], image if image.width else None
    for path in correctable_files(ledger, task):
        with damage.noted(path):
            read_together([path], size)
            files.append(path)
    files = list(with_one_base(files))
    if not (used := [path for path in used if path in files] or list(filter(_has_a_correction, files))):
        return None
    marks = read_together(files, size).result
    landmarks = tuple(each if each.placed_by or each.radius95 else each.as_a_persons() for each in marks.landmarks)
    corrected = marks.corrected or any(each.placed_by is Placer.PERSON for each in landmarks)
    return Correction(
        replace(marks, landmarks=landmarks, corrected=corrected), None, tuple(used), ledger.base(used[-1])
    )


def _teeth_shown(ledger: Ledger, propose: Propose, damage: Damage) -> TeethResult:
    shown = stored_result(ledger.place(".json"))
    if not shown and (path := ledger.file(".json")).exists():
        with damage.noted(path):
            shown = read_result(path)
    result = shown if isinstance(shown, TeethResult) else propose()
    assert isinstance(result, TeethResult)
    return result
