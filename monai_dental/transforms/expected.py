"""Framing a film by all of a model's landmarks, when its label has only some."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from monai.transforms import Transform

from monai_dental.analysis.conventions import face_scale, table
from monai_dental.transforms.spatial import like


class ExpectedPointsd(Transform):
    """Add ``expected``: the label of a head that faces right, with each missing point placed as on the mean face.

    Inference crops around all the landmarks. A crop around a label with fewer would show the head larger than that.

    Example:
        >>> sample = ExpectedPointsd(["S", "N", "Me"])({"label": [[0, 0], [64.5, -11], [np.nan, np.nan]]})
        >>> sample["expected"][2].round().tolist()
        [55.0, 98.0]
    """

    def __init__(self, landmarks: Sequence[str], point_key: str = "label") -> None:
        self.landmarks = landmarks
        self.point_key = point_key

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        points, face = np.asarray(data[self.point_key], dtype=float) @ [1, 1j], table("mean")
        usual = np.array([face.get(id_, np.nan) for id_ in self.landmarks])
        known = ~np.isnan(points + usual)
        if scale := face_scale(dict(zip(np.array(self.landmarks)[known], points[known], strict=True)), face):
            points = np.where(np.isnan(points), scale * usual + (points - scale * usual)[known].mean(), points)
        return {**data, "expected": like(torch.view_as_real(torch.as_tensor(points)), data[self.point_key])}
