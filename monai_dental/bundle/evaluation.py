"""Scoring a model on labelled images, through the same path as the commands."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import rankdata
from torch.nn import functional as F
from tqdm import tqdm

from monai_dental import ranks
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.isbi_classes import BANDS
from monai_dental.anatomy.results import CephResult
from monai_dental.anatomy.teeth import POSITIONS, jaw_of
from monai_dental.bundle.models import CephModel, TeethModel
from monai_dental.bundle.provenance import image_key, training_images
from monai_dental.data.cases import Case
from monai_dental.data.landmark_cases import read_landmark_cases
from monai_dental.data.tooth_cases import tooth_cases
from monai_dental.errors import InputError, RefusedError
from monai_dental.io.images import image_stem, read_image
from monai_dental.io.tooth_labels import read_tooth_label
from monai_dental.metrics.bootstrap import Estimate, bootstrap
from monai_dental.metrics.radial_error import SDR_THRESHOLDS_MM, RadialErrorMetric, detection_rate
from monai_dental.metrics.tooth_iou import ToothIoUMetric, mean_iou, numbered_correctly, position_ious

Statistic = Callable[[torch.Tensor], torch.Tensor]
#: What was measured on an image, if anything, and what went wrong, if anything.
_Outcome = tuple[dict[str, Any] | None, InputError | None]


@dataclass(frozen=True)
class Evaluation:
    """A model's scores. Shares run from 0 to 1, and a figure with nothing to count is NaN.

    Attributes:
        images: how many were scored.
        summary: the headline figures, with bootstrap intervals over patients.
        details: tables by title, each as {row: {column: value}}.
        failures: a line for each image that was refused, or whose file or label could not be used.
        warnings: why the figures may flatter the model.
    """

    images: int
    summary: dict[str, Estimate]
    details: dict[str, dict[str, dict[str, float]]]
    failures: tuple[str, ...]
    warnings: tuple[str, ...] = ()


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
    if isinstance(model, TeethModel):
        cases = tooth_cases(str(data), split)
        evaluation = _evaluate_teeth(*_scored(cases, exclude, partial(_score_arch, model, mirrored)))
    else:
        cases, errors = read_landmark_cases(Path(data), model.landmarks, split, spacing)
        evaluation = _evaluate_ceph(model, *_scored(cases, exclude, partial(_score_film, model), errors))
    cases = [case for case in cases if image_stem(Path(case["image"])) not in exclude and Path(case["image"]).is_file()]
    return replace(evaluation, warnings=_seen_in_training(model.root, cases))


def _seen_in_training(root: Path, cases: Sequence[Case]) -> tuple[str, ...]:
    known = training_images(root)
    if seen := sum(image_key(case) in known for case in cases):
        return (f"The model was trained on {seen} of these {len(cases)} images, so the figures flatter it.",)
    if listed := sum(case["split"] == "train" for case in cases):
        return (f"{listed} of these images are in the training split. If the model saw them, the figures flatter it.",)
    return ()


def _scored(
    cases: Sequence[Case],
    exclude: Collection[str],
    score: Callable[[Case], _Outcome],
    errors: Sequence[InputError] = (),
) -> tuple[dict[str, torch.Tensor], list[str], tuple[str, ...]]:
    """Each quantity with a row for each image that was scored, those images' patients, and the failures."""
    cases = [case for case in cases if image_stem(Path(case["image"])) not in exclude]
    own = tqdm(ranks.share(cases), unit="image", disable=ranks.rank() > 0 or None, leave=False)
    outcomes = ranks.gather([score(case) for case in own])
    failures = tuple(str(error) for error in (*errors, *(error for _, error in outcomes)) if error)
    rows = [row for row, _ in outcomes if row]
    if not rows:
        raise InputError("\n".join([*failures, "no image could be scored"]))
    patients = [case["patient"] for case, (row, _) in zip(cases, outcomes, strict=True) if row]
    return {key: torch.tensor(np.array([row[key] for row in rows])) for key in rows[0]}, patients, failures


def _classes_agree(result: CephResult, truth: np.ndarray) -> list[float]:
    """For each of the eight measurements 1 or 0, or NaN where the truth lacks a landmark."""
    placed = zip(result.landmarks, truth.tolist(), strict=True)
    landmarks = tuple(replace(each, x=x, y=y, radius95=None) for each, (x, y) in placed if not np.isnan(x))
    found, true = (
        {each.id: each.isbi_class for each in analysed.measurements}
        for analysed in (result, add_analysis(replace(result, landmarks=landmarks)))
    )
    return [float(found.get(id_) == true[id_]) if id_ in true else np.nan for id_ in BANDS]


def _rank_correlation(pairs: torch.Tensor) -> torch.Tensor:
    first, second = torch.as_tensor(rankdata(pairs.numpy(), axis=0) - (len(pairs) + 1) / 2).T
    return F.cosine_similarity(first, second, dim=0) if len(pairs) > 2 else torch.tensor(torch.nan)


def _score_film(model: CephModel, case: Case) -> _Outcome:
    try:
        result = model.predict(case["image"], spacing=case.get("spacing"))
    except InputError as error:
        return None, error
    if result.image.spacing_mm is None:
        raise InputError("its pixel size is unknown, so errors cannot be given in mm; give --spacing", case["image"])
    points, metric = np.array([(each.x, each.y) for each in result.landmarks]), RadialErrorMetric()
    errors = metric(torch.tensor(points)[None], torch.tensor(case["label"])[None], spacing=[result.image.spacing_mm])
    slack = [each.radius95 for each in result.landmarks] - np.linalg.norm(points - case["label"], axis=1)
    row = {"errors": np.asarray(errors[0]), "covered": np.heaviside(slack, 1), "uncertainty": result.uncertainty}
    return row | {"agreed": _classes_agree(result, case["label"])}, None


def _evaluate_ceph(
    model: CephModel, scores: dict[str, torch.Tensor], patients: list[str], failures: tuple[str, ...]
) -> Evaluation:
    errors, coverage, agreement = scores["errors"], scores["covered"], scores["agreed"]
    figures: dict[str, tuple[torch.Tensor, Statistic]] = {
        "mre_mm": (errors, torch.nanmean),
        **{f"sdr_{mm:g}mm": (errors, partial(detection_rate, within_mm=mm)) for mm in SDR_THRESHOLDS_MM},
        "radius95_coverage": (coverage, torch.nanmean),
    }
    per_landmark = {
        id_: {name: float(statistic(rows[:, index])) for name, (rows, statistic) in figures.items()}
        for index, id_ in enumerate(model.landmarks)
    }
    per_class = {id_: {"class_agreement": float(agreement[:, index].nanmean())} for index, id_ in enumerate(BANDS)}
    figures["class_agreement"] = (agreement, torch.nanmean)
    figures["uncertainty_spearman"] = (torch.stack([scores["uncertainty"], errors.nanmean(1)], 1), _rank_correlation)
    summary = {name: bootstrap(rows, statistic, patients) for name, (rows, statistic) in figures.items()}
    return Evaluation(len(patients), summary, {"landmark": per_landmark, "measurement": per_class}, failures)


def _score_arch(model: TeethModel, mirrored: bool, case: Case) -> _Outcome:
    try:
        truth = read_tooth_label(Path(case["label"]), Path(case["image"]).name, read_image(case["image"]).info)
        result = model.predict(case["image"], mirrored=mirrored)
        mask, jaw, failure = result.mask, result.jaw, None
    except RefusedError as error:  # It counts as empty, which is right if the label is empty too.
        mask, jaw, failure = np.zeros_like(truth), None, error if truth.any() else None
    except InputError as error:
        return None, error
    counts = ToothIoUMetric()(torch.tensor(mask)[None, None], torch.tensor(truth)[None, None])
    jaw_correct = float(jaw is jaw_of(truth.max())) if truth.any() else np.nan
    return {"counts": np.asarray(counts[0]), "jaw": jaw_correct}, failure


def _evaluate_teeth(scores: dict[str, torch.Tensor], patients: list[str], failures: tuple[str, ...]) -> Evaluation:
    counts = scores["counts"]
    summary = {
        "miou": bootstrap(counts, mean_iou, patients),
        "numbered_correctly": bootstrap(counts, numbered_correctly, patients),
        "jaw_correct": bootstrap(scores["jaw"], torch.nanmean, patients),
    }
    ious = {
        f"T{position}": {"iou": iou} for position, iou in zip(POSITIONS, position_ious(counts).tolist(), strict=True)
    }
    return Evaluation(len(patients), summary, {"tooth": ious}, failures)
