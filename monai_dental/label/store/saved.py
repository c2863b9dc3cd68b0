"""Stored labels as results. No server is needed to read them, and one may be running."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from monai_dental.analysis.corrected import corrected_teeth
from monai_dental.anatomy.arch import orient_arch, tooth_centres
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.io.results.result_json import read_result
from monai_dental.io.teeth.masks import read_mask
from monai_dental.label.store.labels import FINAL, RESULT, LabelStore, Submission
from monai_dental.label.store.workspace import FOLDER
from monai_dental.tasks import TaskName


def labelled_result(label: Submission, propose: Callable[[], Result]) -> Result:
    """``propose`` gives the model's result, which is needed for a label that is a mask alone."""
    result = read_result(label.folder / RESULT) if (label.folder / RESULT).exists() else None
    if isinstance(result, CephResult):
        landmarks = tuple(each if each.placed_by else each.as_a_persons() for each in result.landmarks)
        return replace(result, landmarks=landmarks, corrected=result.corrected or result.model is None)
    mask = read_mask(label.path)
    if result:
        return replace(result, mask=mask)
    proposal = propose()
    assert isinstance(proposal, TeethResult)
    mirrored, turns = orient_arch(tooth_centres(mask))
    turns = turns * (-1 if mirrored else 1) % 4
    return replace(corrected_teeth(proposal, mask), mirrored=mirrored, quarter_turns=turns, refusal=None)


def labels_around(folder: Path) -> dict[str, tuple[TaskName, Submission]]:
    """Each image's newest label by its SHA-256, from the default workspaces in, above and below a folder."""
    roots = [*(parent / FOLDER for parent in folder.resolve().parents), *folder.rglob(FOLDER)]
    labels = [
        (task, label)
        for root in roots
        for task in TaskName
        for store in [LabelStore(root / task / "labels")]
        for label in filter(None, (store.current(id_).get(FINAL) for id_ in store.images()))
    ]
    return {each[1].record["image_sha256"]: each for each in sorted(labels, key=lambda each: each[1].record["time"])}
