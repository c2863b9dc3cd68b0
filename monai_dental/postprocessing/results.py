"""Transforms that turn an inferer's prediction into a result in the original image's frame, or refuse it."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform
from monai.utils import convert_to_tensor, ensure_tuple

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import DOUBTFUL_BELOW, list_teeth
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES, face_extent
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, Placer, Result, TeethResult, forced_warning
from monai_dental.anatomy.teeth import Jaw, fdi_of
from monai_dental.errors import RefusedError
from monai_dental.inferers.arch import ArchPrediction
from monai_dental.inferers.landmarks import LandmarkPrediction
from monai_dental.inferers.views import Prediction
from monai_dental.io.images.reader import image_info
from monai_dental.transforms.view import View, is_outside, view_of

Data = Mapping[Hashable, Any]

#: The usual longer side of a cephalogram.
_FILM_MM = 240


class _Resultd(MapTransform):
    """Sets ``result`` from the inferer's prediction or, for a refused image, to a ``RefusedError``.

    The sample may give ``force``, which overrides a refusal, and ``picture``, the image as it was read, from which
    reports are then drawn.

    Args:
        bundle_root: the bundle whose metadata names the model.
        keys: the prediction.
        image_key: the inferer's input, whose metadata leads back to the original.
    """

    prediction: type[Prediction]

    def __init__(self, bundle_root: str, keys: KeysCollection, allow_missing_keys: bool, image_key: str) -> None:
        super().__init__(keys, allow_missing_keys)
        metadata = json.loads(Path(bundle_root, "configs", "metadata.json").read_bytes())
        self.model = ModelInfo(metadata["name"], metadata["version"])
        self.image_key = image_key

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        d = dict(data)
        for key in self.key_iterator(data):
            d["result"] = self._outcome(self.prediction(data[key]), data)
        return d

    def _outcome(self, prediction: Any, data: Data) -> Result | RefusedError:
        image, picture = data[self.image_key], data.get("picture")
        named = data.get("path") or ensure_tuple(getattr(image, "meta", {}).get("filename_or_obj"))[0]
        path = picture.path if picture else named and Path(named)
        blank = convert_to_tensor(image).float().std(dim=(-2, -1)).max() < 2
        cause = "the image is blank" if blank else self._refusal(prediction)
        if cause and not data.get("force"):
            return RefusedError(f"{cause}; `force` overrides this", path and str(path))
        source, view = data.get("source") or image_info(image), data.get("view") or view_of(image)
        result = self._result(prediction, source, view, data)
        warnings = (*forced_warning(cause), *(picture.warnings if picture else ()), *result.warnings)
        return replace(
            result,
            warnings=warnings,
            image_path=path,
            refusal=cause,
            picture=picture,
            patient=picture and picture.patient,
        )

    def _refusal(self, prediction: Any) -> str | None:
        raise NotImplementedError

    def _result(self, prediction: Any, source: ImageInfo, view: View, data: Data) -> Result:
        raise NotImplementedError


class CephResultd(_Resultd):
    """Landmarks with their analysis. The sample may give ``sex``, and the path of a ``norms`` table.

    Args:
        landmarks: the ids of the network's points.
        refuse_above: the doubt above which an image is not taken for a lateral cephalogram.
        doubtful_above_mm: the ``radius95`` above which a landmark is flagged. Without a spacing, the head is taken to
            be of the usual size.
        leave_out_outside: leave out a landmark that lies outside the image, instead of flagging it.

    Example:
        >>> import torch
        >>> from monai.data import MetaTensor
        >>> from monai_dental import CephModel
        >>> found = LandmarkPrediction.of(points=[[9, 9]], sigma=[1], radius95=[2], doubt=0, corrections=[0, 0, 0, 0])
        >>> sample = {"image": MetaTensor(255 * torch.rand(1, 30, 30)), "pred": found}
        >>> CephResultd(CephModel().root, ["S"], 0.5, 4)(sample)["result"].landmarks[0].name
        'Sella'
    """

    prediction = LandmarkPrediction

    def __init__(
        self,
        bundle_root: str,
        landmarks: list[str],
        refuse_above: float,
        doubtful_above_mm: float,
        *,
        keys: KeysCollection = "pred",
        allow_missing_keys: bool = False,
        image_key: str = "image",
        leave_out_outside: bool = False,
    ) -> None:
        super().__init__(bundle_root, keys, allow_missing_keys, image_key)
        self.landmarks = landmarks
        self.leave_out_outside = leave_out_outside
        self.refuse_above = refuse_above
        self.doubtful_above_mm = doubtful_above_mm

    def _refusal(self, prediction: LandmarkPrediction) -> str | None:
        if prediction.doubt <= self.refuse_above:
            return None
        return (
            "it does not look like a lateral cephalogram in any orientation (a frontal view, a photo, or part of a "
            f"head?): its uncertainty is {prediction.doubt:.2f}, and the limit is {self.refuse_above:g}"
        )

    def _result(self, prediction: LandmarkPrediction, source: ImageInfo, view: View, data: Data) -> CephResult:
        back, size = view.inverse(), np.array(view.source)
        points = back.move(prediction.points)
        # Where pixels are not square, the radius counts in the narrower direction, so that its circle still holds.
        radii = prediction.radius95 * np.linalg.norm(back.matrix[:2, :2], 2)
        mm = (
            min(source.spacing_mm)
            if source.spacing_mm
            else HEAD_EXTENT_MM / max(face_extent(self.landmarks, points), 1)
        )
        outside = is_outside(points, view.source)
        doubtful = outside | (radii * mm > self.doubtful_above_mm)
        # An image that was forced may have no point inside it, and a result needs some.
        left_out = tuple(compress(self.landmarks, outside)) if self.leave_out_outside and not outside.all() else ()
        rows = zip(self.landmarks, points.round(2).tolist(), radii.round(2).tolist(), doubtful.tolist(), strict=True)
        landmarks = tuple(
            Landmark(id_, LANDMARK_NAMES.get(id_, id_), x, y, radius, flag, Placer.MODEL, (x, y))
            for id_, (x, y), radius, flag in rows
            if id_ not in left_out
        )
        # One device's films are of one size and its patients' heads are not, so the film is the better ruler here.
        if not (source.spacing_mm or prediction.corrections.margins_cropped):
            mm = _FILM_MM / size.max()
        uncertainty = round(float(radii[~np.isin(self.landmarks, left_out)].mean() * mm), 4)
        result = CephResult(
            source, self.model, landmarks, corrections=prediction.corrections, uncertainty=uncertainty, outside=left_out
        )
        return add_analysis(
            result, data.get("sex") or getattr(data.get("picture"), "sex", None), load_norms(data.get("norms"))
        )


class TeethResultd(_Resultd):
    """Numbered teeth. The sample may give the ``jaw``, and say that the image is ``mirrored``.

    Args:
        refuse_below: the probability of an occlusal arch below which an image is refused.
        fewest_teeth: an image in which fewer are found is refused too.

    Example:
        >>> import torch
        >>> from monai_dental import TeethModel
        >>> TeethResultd(TeethModel().root, 0.5, 2)({"image": torch.zeros(3, 30, 30), "pred": {}})["result"].cause[:18]
        'the image is blank'
    """

    prediction = ArchPrediction

    def __init__(
        self,
        bundle_root: str,
        refuse_below: float,
        fewest_teeth: int,
        *,
        keys: KeysCollection = "pred",
        allow_missing_keys: bool = False,
        image_key: str = "image",
    ) -> None:
        super().__init__(bundle_root, keys, allow_missing_keys, image_key)
        self.refuse_below = refuse_below
        self.fewest_teeth = fewest_teeth

    def _refusal(self, prediction: ArchPrediction) -> str | None:
        if prediction.arch_confidence < self.refuse_below:
            return "it shows no dental arch from the biting side (a frontal or side view, or an X-ray?)"
        if len(prediction.confidence) < self.fewest_teeth:
            return f"it shows no dental arch: fewer than {self.fewest_teeth} teeth were found"
        return None

    def _result(self, prediction: ArchPrediction, source: ImageInfo, view: View, data: Data) -> TeethResult:
        jaw, mirrored = Jaw(data.get("jaw") or prediction.jaw), bool(data.get("mirrored"))
        mask = prediction.fdi_mask(view, jaw)
        teeth = list_teeth(mask, {fdi_of(position, jaw): value for position, value in prediction.confidence.items()})
        warnings = []
        if jaw is not prediction.jaw:
            warnings.append(
                f"Numbered as the {jaw} jaw, as stated, but the model takes it for the {prediction.jaw} jaw."
            )
        elif not data.get("jaw") and prediction.jaw_confidence < 0.8:
            warnings.append(f"The model is not sure that this is the {jaw} jaw; state the jaw if it is not.")
        if doubtful := [str(tooth.fdi) for tooth in teeth if tooth.confidence < DOUBTFUL_BELOW]:
            warnings.append(f"Check the number and outline of: {', '.join(doubtful)}.")
        turns = prediction.quarter_turns * (-1 if mirrored else 1) % 4
        result = TeethResult(source, self.model, jaw, mirrored, turns, teeth, tuple(warnings), mask)
        return replace(result, uncertainty=round(prediction.entropy, 4))
