"""Scoring a model on labelled images, through the same path as the commands."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from monai_dental import ranks
from monai_dental.bundle.models import CephModel, TeethModel
from monai_dental.bundle.provenance import image_key, training_images
from monai_dental.data.cases import Case
from monai_dental.errors import InputError
from monai_dental.metrics.bootstrap import Estimate, bootstrap
from monai_dental.tasks import get_task


@dataclass(frozen=True)
class Evaluation:
    """A model's scores. Shares run from 0 to 1, and a figure with nothing to count is NaN.

    Attributes:
        images: how many were scored.
        summary: the headline figures, with bootstrap intervals over patients.
        details: tables by title, each as {row: {column: value}}.
        failures: a line for each image that was refused, or whose file or label could not be used.
        warnings: why the figures may flatter the model, or be wrong.
        per_image: each scored image's headline figure, ``mre_mm`` or ``miou``, by its path.
    """

    images: int
    summary: dict[str, Estimate]
    details: dict[str, dict[str, dict[str, float]]]
    failures: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    per_image: dict[str, dict[str, float]] = field(default_factory=dict)


def evaluate(
    model: CephModel | TeethModel,
    data: str | PathLike[str],
    *,
    split: str = "held-out",
    exclude: Collection[str] = (),
    spacing: float | Sequence[float] | None = None,
    mirrored: bool = False,
) -> Evaluation:
    """Score a model on a folder or datalist of labelled images. Under ``torchrun``, the ranks share them.

    Args:
        split: ``held-out`` is the test data or, failing that, the validation data or everything. Or ``all``, or a
            split's name.
        exclude: names of images to leave out, without their suffix.
        spacing: for landmarks, mm per pixel of every image.
        mirrored: for teeth, that every image was taken in a mirror.
    """
    scoring = get_task(model.task).scoring
    cases, errors = scoring.cases(model, Path(data), split, spacing, exclude)
    own = tqdm(ranks.share(cases), unit="image", disable=ranks.rank() > 0 or None, leave=False)
    outcomes = ranks.gather([scoring.score(model, case, mirrored) for case in own])
    failures = tuple(str(error) for error in (*errors, *(error for _, error in outcomes)) if error)
    if not (rows := [row for row, _ in outcomes if row]):
        raise InputError("\n".join([*failures, "no image could be scored"]))
    scored = [case for case, (row, _) in zip(cases, outcomes, strict=True) if row]

    scores = {key: torch.tensor(np.array([row[key] for row in rows])) for key in rows[0]}
    figures, details = scoring.figures(model, scores)
    patients, (values, headline) = [case["patient"] for case in scored], figures[scoring.metric]
    summary = {name: bootstrap(*figure, patients) for name, figure in figures.items()}
    per_image = {
        case["image"]: {scoring.metric: float(headline(row[None]))} for case, row in zip(scored, values, strict=True)
    }
    warnings = _seen_in_training(model.root, scored) + scoring.doubts(scores, scored)
    return Evaluation(len(scored), summary, details, failures, warnings, per_image)


def _seen_in_training(root: Path, cases: Sequence[Case]) -> tuple[str, ...]:
    known = training_images(root)
    if seen := sum(image_key(case) in known for case in cases):
        return (f"The model was trained on {seen} of these {len(cases)} images, so the figures flatter it.",)
    if listed := sum(case["split"] == "train" for case in cases):
        return (f"{listed} of these images are in the training split. If the model saw them, the figures flatter it.",)
    return ()
