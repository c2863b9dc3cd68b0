"""Scoring teeth: mIoU, the share numbered correctly, the jaw and the view."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from monai_dental.anatomy.arch import orient_arch, photo_view, tooth_centres
from monai_dental.anatomy.teeth import POSITIONS, PhotoView
from monai_dental.data.cases import Case
from monai_dental.data.photos import tooth_cases
from monai_dental.errors import InputError, RefusedError
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.teeth.labels import read_tooth_label
from monai_dental.io.teeth.masks import read_mask
from monai_dental.metrics.tooth_iou import ToothIoUMetric, mean_iou, numbered_correctly, position_ious
from monai_dental.tasks.scoring import Figures, Outcome, Performance, Scores, Scoring, Table


class TeethScoring(Scoring):
    metric, change, gross = "miou", "mIoU went from {:.3f} to {:.3f}", 0.5

    def cases(
        self, model: Any, data: Path, split: str, spacing: Any, exclude: Collection[str]
    ) -> tuple[list[Case], list[InputError]]:
        return [case for case in tooth_cases(str(data), split) if image_stem(Path(case["image"])) not in exclude], []

    def score(self, model: Any, case: Case, mirrored: bool) -> Outcome:
        try:
            picture = read_image(case["image"])
            truth = read_tooth_label(Path(case["label"]), case["listed_as"], picture.info)
            result = model.predict(picture, mirrored=mirrored)
            mask, found, failure = result.mask, result.view, None
        except RefusedError as error:  # It counts as empty, which is right if the label is empty too.
            mask, found, failure = np.zeros_like(truth), None, error if truth.any() else None
        except InputError as error:
            return None, error
        counts = ToothIoUMetric()(torch.tensor(mask)[None, None], torch.tensor(truth)[None, None])
        view = photo_view(truth)
        jaw_correct = float(found is not None and found.jaw is view.jaw) if view else np.nan
        return {
            "counts": np.asarray(counts[0]),
            "jaw": jaw_correct,
            "view": float(found is view) if view else np.nan,
        }, failure

    def figures(self, model: Any, scores: Scores) -> tuple[Figures, dict[str, Table]]:
        counts = scores["counts"]
        figures: Figures = {
            self.metric: (counts, mean_iou),
            "numbered_correctly": (counts, numbered_correctly),
            "jaw_correct": (scores["jaw"], torch.nanmean),
            "view_correct": (scores["view"], torch.nanmean),
        }
        ious = zip(POSITIONS, position_ious(counts).tolist(), strict=True)
        return figures, {"tooth": {f"T{position}": {"iou": iou} for position, iou in ious}}

    def performance(self, model: Any, cases: Sequence[Mapping[str, str]], served: Any) -> Performance:
        """The error is 1 - mIoU."""
        metric, refused = ToothIoUMetric(), 0
        for case in cases:
            truth = read_mask(Path(case["label"]))
            mirrored = orient_arch(tooth_centres(truth))[0]
            view = (
                PhotoView.FRONTAL if mirrored and model.five_views and photo_view(truth) is PhotoView.FRONTAL else None
            )
            result = model.predict(case["image"], mirrored=mirrored, view=view, force=True)
            refused += result.refusal is not None
            metric(torch.tensor(result.mask)[None, None], torch.tensor(truth)[None, None])
        return Performance(1 - float(np.nan_to_num(float(metric.aggregate()))), refused)

    def headline(self, error: float) -> float:
        return 1 - error


SCORING = TeethScoring()
