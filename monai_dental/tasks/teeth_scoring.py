"""Scoring teeth: mIoU, the share numbered correctly, the jaw and the view."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from monai_dental.anatomy.arch import orient_arch, photo_view, tooth_centres
from monai_dental.anatomy.results import Status, TeethResult
from monai_dental.anatomy.teeth import POSITIONS, PhotoView
from monai_dental.data.cases import Case
from monai_dental.data.photos import tooth_cases
from monai_dental.errors import InputError, RefusedError
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.result_json import read_result
from monai_dental.io.teeth.labels import read_tooth_label
from monai_dental.io.teeth.masks import read_mask
from monai_dental.metrics.tooth_iou import ToothIoUMetric, mean_iou, numbered_correctly, position_ious
from monai_dental.tasks.scoring import Figures, Outcome, Performance, Scores, Scoring, Table

#: People leave a tooth as it is if its outline has about this IoU with the one that they would draw.
_GOOD_ENOUGH = 0.75


def tooth_ious(mask: np.ndarray, truth: np.ndarray) -> dict[int, float]:
    """For each number that either mask has."""
    both, guessed, true = (np.bincount(each.ravel(), minlength=256) for each in (truth[mask == truth], mask, truth))
    return {fdi: both[fdi] / (guessed + true - both)[fdi] for fdi in np.flatnonzero(guessed + true).tolist() if fdi}


def known_mask(mask: np.ndarray, label: np.ndarray, untouched: Collection[int]) -> np.ndarray:
    """A model's mask, with only the errors that a saved label shows.

    An ``untouched`` tooth is an earlier model's, and shows only that the truth lies near. A good match counts as exact.
    """
    near = [fdi for fdi, iou in tooth_ious(mask, label).items() if fdi in untouched and iou >= _GOOD_ENOUGH]
    return np.where(np.isin(label, near), label, mask * ~np.isin(mask, near))


def _untouched(label: Path) -> set[int]:
    """From the result that a server keeps beside the mask."""
    path = label.with_name(label.name.replace(".mask.png", ".json"))
    result = read_result(path) if path != label and path.is_file() else None
    return (
        {each.fdi for each in result.teeth if each.status is Status.MODEL} if isinstance(result, TeethResult) else set()
    )


class TeethScoring(Scoring):
    metric, change, gross = "miou", "mIoU went from {:.3f} to {:.3f}", 0.5
    marks = "Teeth to correct on a photo"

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
        """The error is 1 - mIoU, of the ``known_mask``."""
        metric, refused, to_fix = ToothIoUMetric(), 0, 0
        for case in cases:
            truth = read_mask(Path(case["label"]))
            mirrored = orient_arch(tooth_centres(truth))[0]
            view = (
                PhotoView.FRONTAL if mirrored and model.five_views and photo_view(truth) is PhotoView.FRONTAL else None
            )
            result = model.predict(case["image"], mirrored=mirrored, view=view, force=True)
            refused += result.refusal is not None
            mask = known_mask(result.mask, truth, _untouched(Path(case["label"])))
            to_fix += sum(iou < _GOOD_ENOUGH for iou in tooth_ious(mask, truth).values())
            metric(torch.tensor(mask)[None, None], torch.tensor(truth)[None, None])
        return Performance(1 - float(np.nan_to_num(float(metric.aggregate()))), refused, to_fix=to_fix / len(cases))

    def headline(self, error: float) -> float:
        return 1 - error


SCORING = TeethScoring()
