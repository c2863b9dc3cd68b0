"""Scoring landmarks: errors in mm, the measurements' errors, how often radii and intervals hold, and ISBI's classes."""

import math
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr

from monai_dental.analysis.agreement import Tracings
from monai_dental.analysis.cephalometry import add_analysis, extent, ruler_contradiction
from monai_dental.analysis.isbi_classes import BANDS
from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM
from monai_dental.anatomy.results import CephResult, Landmark, Status
from monai_dental.data.cases import Case
from monai_dental.data.cephalograms import read_landmark_cases
from monai_dental.errors import InputError
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.metrics.radial_error import SDR_THRESHOLDS_MM, RadialErrorMetric, detection_rate
from monai_dental.tasks.scoring import Figures, Outcome, Performance, Scores, Scoring, Table

#: How far from a point that was left as it was another model's may lie at no cost, and the error that people correct.
_LOOKED_AT_MM, _UNSEEN_MM, _TO_FIX_MM = 1.0, 2.5, 2.0


class CephScoring(Scoring):
    metric, change, gross = "mre_mm", "Mean error went from {:.2f} to {:.2f} mm", 10.0
    marks = "Points to correct on a film"

    def cases(
        self, model: Any, data: Path, split: str, spacing: Any, exclude: Collection[str]
    ) -> tuple[list[Case], list[InputError]]:
        return read_landmark_cases(data, model.landmarks, split, spacing, exclude)

    def score(self, model: Any, case: Case, mirrored: bool) -> Outcome:
        try:
            result = model.predict(case["image"], spacing=case.get("spacing"), **case.get("told", {}))
        except InputError as error:
            return None, error
        if (spacing := result.image.spacing_mm) is None:
            raise InputError(
                "its pixel size is unknown, so errors cannot be given in mm; give `spacing`", case["image"]
            )
        found = {each.id: (each.x, each.y, each.radius95) for each in result.landmarks}
        rows = np.array([found.get(id_, (np.nan,) * 3) for id_ in model.landmarks], dtype=float)
        points, lost = rows[:, :2], np.isnan(rows[:, :1])
        truth = np.where(lost, np.nan, case["label"])
        errors = RadialErrorMetric(spacing=spacing)(torch.tensor(points)[None], torch.tensor(truth)[None])
        slack = rows[:, 2] - np.linalg.norm(points - truth, axis=1)
        row = {"errors": np.asarray(errors[0]), "covered": np.heaviside(slack, 1), "uncertainty": result.uncertainty}
        row["left_out"] = np.where(np.isnan(case["label"][:, 0]), np.nan, lost[:, 0])
        row["contradicted"] = float(ruler_contradiction(result) is not None)
        true = labelled(result, model.landmarks, truth)
        raters = [labelled(result, model.landmarks, each) for each in case.get("raters", ())]
        row["tracings"] = Tracings(replace(result, picture=None), true, raters if len(raters) > 1 else ())
        return row | {"agreed": _classes_agree(result, true), "measured": _measurement_errors(result, true)}, None

    def figures(self, model: Any, scores: Scores) -> tuple[Figures, dict[str, Table]]:
        errors, agreement = scores["errors"], scores["agreed"]
        figures: Figures = {
            self.metric: (errors, torch.nanmean),
            **{f"sdr_{mm:g}mm": (errors, partial(detection_rate, within_mm=mm)) for mm in SDR_THRESHOLDS_MM},
            "radius95_coverage": (scores["covered"], torch.nanmean),
        }
        per_landmark = {
            id_: {name: float(statistic(rows[:, index])) for name, (rows, statistic) in figures.items()}
            for index, id_ in enumerate(model.landmarks)
        }
        per_class = {id_: {"class_agreement": float(agreement[:, index].nanmean())} for index, id_ in enumerate(BANDS)}
        figures["class_agreement"] = (agreement, torch.nanmean)
        figures["uncertainty_spearman"] = (torch.stack([scores["uncertainty"], errors.nanmean(1)], 1), _correlation)
        if scores["left_out"].nansum():
            figures["left_out"] = (scores["left_out"], torch.nanmean)
        per_value = {
            id_: dict(zip(("mean_error", "interval95_coverage"), rows.nanmean(0).tolist(), strict=False))
            | {"median_half_width": float(rows[:, 2].nanmedian())}
            for id_, rows in zip(FORMULAS, scores["measured"].unbind(1), strict=True)
            if not rows.isnan().all()
        }
        tables = {"landmark": per_landmark, "measurement": per_class, "value": per_value}
        return figures, {title: table for title, table in tables.items() if table}

    def doubts(self, scores: Scores, cases: Sequence[Case]) -> tuple[str, ...]:
        if not (names := [Path(case["image"]).name for case in compress(cases, scores["contradicted"])]):
            return ()
        text = f"The ruler contradicts the spacing on {len(names)} of these {len(cases)} films, such as {names[0]}."
        return (f"{text} Check the calibration, on which every error in mm depends.",)

    def performance(self, model: Any, cases: Sequence[Mapping[str, str]], served: Any) -> Performance:
        """The error counts the points that both models find, as ``known_errors`` does."""
        rows, refused = [], 0
        for case in cases:
            truth = read_annotation(Path(case["label"])).result
            result = model.predict(case["image"], spacing=truth.image.spacing_mm, force=True)
            shown = (
                result if model is served else served.predict(case["image"], spacing=truth.image.spacing_mm, force=True)
            )
            refused += result.refusal is not None
            found, flagged = (
                {each.id: each for each in result.landmarks},
                {each.id for each in shown.landmarks if each.doubtful},
            )
            # Without a spacing, the head is taken to be of the usual size.
            scale = np.multiply(
                truth.image.pixel_shape, 1 if truth.image.spacing_mm else HEAD_EXTENT_MM / max(extent(truth), 1)
            )
            for each in (each for each in truth.landmarks if each.id in found):
                distance = math.hypot(*scale * (found[each.id].x - each.x, found[each.id].y - each.y))
                rows.append((each.id, distance, each.status in (Status.CHANGED, None), each.id in flagged))
        known = np.array([row[1:] for row in rows if row[0] in served.landmarks] or [(0.0, True, False)], float).T
        errors = known_errors(known[0], known[1] > 0, known[2] > 0)
        new = dict.fromkeys(id_ for id_, *_ in rows if id_ not in served.landmarks)
        added = {id_: round(fmean(row[1] for row in rows if row[0] == id_), 3) for id_ in new}
        return Performance(float(errors.mean()), refused, added, float((known[0] > _TO_FIX_MM).sum() / len(cases)))


def known_errors(distances: np.ndarray, placed: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """What saved labels show of a model's errors, from its distances to their points in mm.

    A point that no person ``placed`` is an earlier model's, and shows only that the truth lies near. It shows less
    still where people moved no points but ``flagged`` ones, since they may not have looked at the rest.
    """
    looked_at = flagged | (placed & ~flagged).any()
    return np.where(placed, distances, (distances - np.where(looked_at, _LOOKED_AT_MM, _UNSEEN_MM)).clip(min=0))


def labelled(result: CephResult, ids: Sequence[str], truth: np.ndarray) -> CephResult:
    """The analysis of the same image from its true points (K, 2), of which any may be NaN."""
    placed = zip(ids, truth.tolist(), strict=True)
    landmarks = tuple(Landmark(id_, id_, x, y) for id_, (x, y) in placed if not np.isnan(x))
    return add_analysis(replace(result, landmarks=landmarks, picture=None), result.sex)


def _classes_agree(result: CephResult, truth: CephResult) -> list[float]:
    """For each of the eight measurements 1 or 0, or NaN where the truth lacks a landmark."""
    found, true = ({each.id: each.isbi_class for each in analysed.measurements} for analysed in (result, truth))
    return [float(found.get(id_) == true[id_]) if id_ in true else np.nan for id_ in BANDS]


def _measurement_errors(result: CephResult, truth: CephResult) -> np.ndarray:
    """For each formula: its error, whether its interval holds the truth, and half of that interval's width."""
    # By name, which differs where the truth lacks a point and so is measured from another plane.
    true, rows = {each.name: each.value for each in truth.measurements}, dict.fromkeys(FORMULAS, (np.nan,) * 3)
    for each in result.measurements:
        if each.name in true and each.interval95:
            (low, high), value = each.interval95, true[each.name]
            rows[each.id] = abs(each.value - value), low <= value <= high, (high - low) / 2
    return np.array(list(rows.values()))


def _correlation(pairs: torch.Tensor) -> torch.Tensor:
    with warnings.catch_warnings(action="ignore"):  # A resample may hold one image many times, which gives NaN.
        return torch.tensor(spearmanr(*pairs.numpy().T).statistic if len(pairs) > 2 else math.nan, dtype=torch.float64)


SCORING = CephScoring()
