"""A landmark prediction as a result."""

from dataclasses import replace
from itertools import compress

import numpy as np
from monai.config import KeysCollection

from monai_dental.analysis.ruler import read_ruler
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES, face_extent
from monai_dental.anatomy.results import CephResult, Landmark, Placer
from monai_dental.inferers.landmarks import LandmarkPrediction
from monai_dental.postprocessing.outcome import Data, Resultd
from monai_dental.transforms.view import View, is_outside

#: The usual longer side of a cephalogram.
_FILM_MM = 240


class CephResultd(Resultd):
    """Landmarks in the image's own pixels, and its ruler if the sample has a ``picture``.

    ``ResultSaver`` or ``monai_dental.analyze`` adds the analysis.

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
        outside = is_outside(points, view.source)
        # An image that was forced may have no point inside it, and a result needs some.
        left_out = tuple(compress(self.landmarks, outside)) if self.leave_out_outside and not outside.all() else ()
        rows = zip(self.landmarks, points.round(2).tolist(), radii.round(2).tolist(), strict=True)
        found = [
            Landmark(id_, LANDMARK_NAMES.get(id_, id_), *at, radius, False, Placer.MODEL, tuple(at))
            for id_, at, radius in rows
        ]
        ruler = read_ruler(data["picture"], found) if data.get("picture") and not self._refusal(prediction) else None
        spacing = source.spacing_mm or source.calibrated(ruler=ruler).spacing_mm
        mm = min(spacing) if spacing else HEAD_EXTENT_MM / max(face_extent(self.landmarks, points), 1)
        doubtful = zip(found, (outside | (radii * mm > self.doubtful_above_mm)).tolist(), strict=True)
        landmarks = tuple(replace(each, doubtful=flag) for each, flag in doubtful if each.id not in left_out)
        # One device's films are of one size and its patients' heads are not, so the film is the better ruler here.
        if not (spacing or prediction.corrections.margins_cropped):
            mm = _FILM_MM / size.max()
        uncertainty = round(float(radii[~np.isin(self.landmarks, left_out)].mean() * mm), 4)
        result = CephResult(source, self.model, landmarks, corrections=prediction.corrections, uncertainty=uncertainty)
        return replace(result, outside=left_out, ruler=ruler)
