"""Transforms that turn an inferer's prediction into a result in the original image's frame, or refuse it."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from monai.transforms import Transform

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import DOUBTFUL_BELOW, list_teeth
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, Result, TeethResult, forced_warning
from monai_dental.anatomy.teeth import Jaw, fdi_of
from monai_dental.errors import RefusedError
from monai_dental.inferers.arch import ArchPrediction
from monai_dental.inferers.landmarks import LandmarkPrediction

Data = Mapping[Hashable, Any]

#: The usual longer side of a cephalogram.
_FILM_MM = 240


class _Resultd(Transform):
    """Sets ``result`` from ``pred``. A refused image gets a ``RefusedError`` there, unless the sample has ``force``.

    Args:
        bundle_root: the bundle whose metadata names the model.
    """

    def __init__(self, bundle_root: str) -> None:
        metadata = json.loads(Path(bundle_root, "configs", "metadata.json").read_bytes())
        self.model = ModelInfo(metadata["name"], metadata["version"])

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        blank = data["image"].float().std(dim=(-2, -1)).max() < 2
        cause = "the image is blank" if blank else self._refusal(data["pred"])
        if cause and not data.get("force"):
            return {**data, "result": RefusedError(f"{cause}; --force overrides this", data["path"])}
        result = self._result(data)
        warnings = (*forced_warning(cause), *data.get("warnings", ()), *result.warnings)
        result = replace(result, warnings=warnings, image_path=Path(data["path"]), refusal=cause)
        return {**data, "result": result}

    def _refusal(self, prediction: Any) -> str | None:
        raise NotImplementedError

    def _result(self, data: Data) -> Result:
        raise NotImplementedError


class CephResultd(_Resultd):
    """Landmarks with their analysis. The sample may give ``sex``, and the path of a ``norms`` table.

    Args:
        landmarks: the ids of the network's points.
        refuse_above: the doubt above which an image is not taken for a lateral cephalogram.
        doubtful_above_mm: the ``radius95`` above which a landmark is flagged. Without a spacing, the head is taken to
            be of the usual size.
    """

    def __init__(self, bundle_root: str, landmarks: list[str], refuse_above: float, doubtful_above_mm: float) -> None:
        super().__init__(bundle_root)
        self.landmarks = landmarks
        self.refuse_above = refuse_above
        self.doubtful_above_mm = doubtful_above_mm

    def _refusal(self, prediction: LandmarkPrediction) -> str | None:
        if prediction.doubt <= self.refuse_above:
            return None
        return (
            "it does not look like a lateral cephalogram in any orientation (a frontal view, a photo, or part of a "
            f"head?): its uncertainty is {prediction.doubt:.2f}, and the limit is {self.refuse_above:g}"
        )

    def _result(self, data: Data) -> CephResult:
        prediction, source, back = data["pred"], data["source"], data["view"].inverse()
        points = back.move(prediction.points)
        # Where pixels are not square, the radius counts in the narrower direction, so that its circle still holds.
        radii = prediction.radius95 * np.linalg.norm(back.matrix[:2, :2], 2)
        mm = min(source.spacing_mm) if source.spacing_mm else HEAD_EXTENT_MM / max(np.ptp(points, axis=0).max(), 1)
        outside = ((points < -0.5) | (points > (source.width - 0.5, source.height - 0.5))).any(axis=1)
        doubtful = outside | (radii * mm > self.doubtful_above_mm)
        rows = zip(self.landmarks, points.round(2).tolist(), radii.round(2).tolist(), doubtful.tolist(), strict=True)
        landmarks = tuple(
            Landmark(id_, LANDMARK_NAMES.get(id_, id_), x, y, radius, flag, "model", (x, y))
            for id_, (x, y), radius, flag in rows
        )
        # One device's films are of one size and its patients' heads are not, so the film is the better ruler here.
        if not (source.spacing_mm or prediction.corrections.margins_cropped):
            mm = _FILM_MM / max(source.width, source.height)
        uncertainty = round(float(radii.mean() * mm), 4)
        result = CephResult(source, self.model, landmarks, corrections=prediction.corrections, uncertainty=uncertainty)
        return add_analysis(result, data.get("sex"), load_norms(data.get("norms")))


class TeethResultd(_Resultd):
    """Numbered teeth. The sample may give the ``jaw``, and say that the image is ``mirrored``.

    Args:
        refuse_below: the probability of an occlusal arch below which an image is refused.
        fewest_teeth: an image in which fewer are found is refused too.
    """

    def __init__(self, bundle_root: str, refuse_below: float, fewest_teeth: int) -> None:
        super().__init__(bundle_root)
        self.refuse_below = refuse_below
        self.fewest_teeth = fewest_teeth

    def _refusal(self, prediction: ArchPrediction) -> str | None:
        if prediction.arch_confidence < self.refuse_below:
            return "it shows no dental arch from the biting side (a frontal or side view, or an X-ray?)"
        if len(prediction.confidence) < self.fewest_teeth:
            return f"it shows no dental arch: fewer than {self.fewest_teeth} teeth were found"
        return None

    def _result(self, data: Data) -> TeethResult:
        prediction, mirrored = data["pred"], bool(data.get("mirrored"))
        jaw = Jaw(data.get("jaw") or prediction.jaw)
        mask = prediction.fdi_mask(data["view"], jaw)
        teeth = list_teeth(mask, {fdi_of(position, jaw): value for position, value in prediction.confidence.items()})
        warnings = []
        if jaw is not prediction.jaw:
            warnings.append(
                f"Numbered as the {jaw} jaw, as stated, but the model takes it for the {prediction.jaw} jaw."
            )
        elif not data.get("jaw") and prediction.jaw_confidence < 0.8:
            warnings.append(f"The model is not sure that this is the {jaw} jaw; --jaw sets it.")
        if doubtful := [str(tooth.fdi) for tooth in teeth if tooth.confidence < DOUBTFUL_BELOW]:
            warnings.append(f"Check the number and outline of: {', '.join(doubtful)}.")
        turns = prediction.quarter_turns * (-1 if mirrored else 1) % 4
        result = TeethResult(data["source"], self.model, jaw, mirrored, turns, teeth, tuple(warnings), mask)
        return replace(result, uncertainty=round(prediction.entropy, 4))
