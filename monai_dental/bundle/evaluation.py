"""Scoring a model on labelled images, through the same path as the commands."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from monai_dental import ranks
from monai_dental.analysis.agreement import (
    Agreement,
    Kappa,
    Pair,
    PointBias,
    Tracings,
    agreements,
    between_raters,
    kappas,
    point_biases,
    with_truth,
)
from monai_dental.anatomy.facts import Facts
from monai_dental.bundle.models import CephModel, TeethModel
from monai_dental.bundle.provenance import image_key, training_images
from monai_dental.data.cases import Case
from monai_dental.errors import InputError
from monai_dental.io.manifest import read_manifest
from monai_dental.metrics.bootstrap import Estimate, bootstrap
from monai_dental.tasks import get_task

_UNLISTED = "not given"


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
        agreement, point_bias, kappa: for films, the model against the raters' mean, by measurement, point and class.
        between_raters: the same three for each film's first two raters, if it has two.
        groups: the evaluation of each value in the column that was given as ``by``.
        tracings: from which the report is drawn.
    """

    images: int
    summary: dict[str, Estimate]
    details: dict[str, dict[str, dict[str, float]]]
    failures: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    per_image: dict[str, dict[str, float]] = field(default_factory=dict)
    agreement: dict[str, Agreement] = field(default_factory=dict)
    point_bias: dict[str, PointBias] = field(default_factory=dict)
    kappa: dict[str, Kappa] = field(default_factory=dict)
    between_raters: dict[str, Any] = field(default_factory=dict)
    groups: dict[str, "Evaluation"] = field(default_factory=dict)
    tracings: Sequence[Tracings] = field(default=(), repr=False, compare=False)


def evaluate(
    model: CephModel | TeethModel,
    data: str | PathLike[str],
    *,
    split: str = "held-out",
    exclude: Collection[str] = (),
    spacing: float | Sequence[float] | None = None,
    mirrored: bool = False,
    manifest: str | PathLike[str] | None = None,
    by: str | None = None,
) -> Evaluation:
    """Score a model on a folder or datalist of labelled images. Under ``torchrun``, the ranks share them.

    Args:
        split: ``held-out`` is the test data or, failing that, the validation data or everything. Or ``all``, or a
            split's name.
        exclude: names of images to leave out, without their suffix.
        spacing: for landmarks, mm per pixel of every image.
        mirrored: for teeth, that every image was taken in a mirror.
        manifest: a table of each image's spacing, sex, dates and mirror, and of anything else.
        by: a column of that table. The figures are also given for each of its values.
    """
    scoring = get_task(model.task).scoring
    cases, errors = scoring.cases(model, Path(data), split, spacing, exclude)
    if by and not manifest:
        raise InputError("`by` names a column of the `manifest`")
    cases = _with_manifest(cases, Path(manifest), by) if manifest else cases
    own = tqdm(ranks.share(cases), unit="image", disable=ranks.rank() > 0 or None, leave=False)
    outcomes = ranks.gather([scoring.score(model, case, case.get("mirrored", mirrored)) for case in own])
    failures = tuple(str(error) for error in (*errors, *(error for _, error in outcomes)) if error)
    if not (scored := [(case, row) for case, (row, _) in zip(cases, outcomes, strict=True) if row]):
        raise InputError("\n".join([*failures, "no image could be scored"]))
    names = sorted({case["group"] for case, _ in scored}) if by else ()
    groups = {name: _figures(model, [each for each in scored if each[0]["group"] == name]) for name in names}
    return replace(_figures(model, scored), failures=failures, groups=groups)


def _with_manifest(cases: Sequence[Case], path: Path, by: str | None) -> list[Case]:
    table, files = read_manifest(path, any_columns=True), [Path(case["image"]) for case in cases]
    listed, others, found = table.match(files)[0], table.other_cells(files), []
    for case, file in zip(cases, files, strict=True):
        facts = listed.get(file, Facts())
        cells = {
            key.casefold().strip(): str(cell)
            for key, cell in (facts.known() | {"patient": facts.name or facts.id} | dict(others.get(file, {}))).items()
            if cell is not None
        }
        own = {
            "told": facts.known("sex", "birth_date", "date"),
            "group": cells.get(str(by).casefold().strip(), _UNLISTED),
        }
        found.append(
            case
            | facts.known("spacing", "mirrored")
            | own
            | ({"patient": facts.id or facts.name} if facts.names_a_patient else {})
        )
    if by and all(case["group"] == _UNLISTED for case in found):
        raise InputError(f"it gives none of these images a value under {by!r}", path)
    return found


def _study(pairs: Sequence[Pair]) -> dict[str, Any]:
    return {"agreement": agreements(pairs), "point_bias": point_biases(pairs), "kappa": kappas(pairs)} if pairs else {}


def _figures(model: CephModel | TeethModel, scored: Sequence[tuple[Case, dict[str, Any]]]) -> Evaluation:
    scoring, (cases, rows) = get_task(model.task).scoring, zip(*scored, strict=True)
    scores = {key: torch.tensor(np.array([row[key] for row in rows])) for key in rows[0] if key != "tracings"}
    figures, details = scoring.figures(model, scores)
    patients, (values, headline) = [case["patient"] for case in cases], figures[scoring.metric]
    summary = {name: bootstrap(*figure, patients) for name, figure in figures.items()}
    per_image = {
        case["image"]: {scoring.metric: float(headline(row[None]))} for case, row in zip(cases, values, strict=True)
    }
    warnings = _seen_in_training(model.root, cases) + scoring.doubts(scores, cases)
    films = [row["tracings"] for row in rows if "tracings" in row]
    study: dict[str, Any] = _study(with_truth(films)) | {
        "between_raters": _study(between_raters(films)),
        "tracings": films,
    }
    return Evaluation(len(cases), summary, details, (), warnings, per_image, **study)


def _seen_in_training(root: Path, cases: Sequence[Case]) -> tuple[str, ...]:
    known = training_images(root)
    if seen := sum(image_key(case) in known for case in cases):
        return (f"The model was trained on {seen} of these {len(cases)} images, so the figures flatter it.",)
    if listed := sum(case["split"] == "train" for case in cases):
        return (f"{listed} of these images are in the training split. If the model saw them, the figures flatter it.",)
    return ()
