"""Framing a film by all of a model's landmarks, when its label has only some."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform

from monai_dental.analysis.conventions import face_scale, table
from monai_dental.transforms.spatial import device_of, like
from monai_dental.transforms.view import as_array


class ExpectedPointsd(MapTransform):
    """Add ``expected_KEY``: the points of a head that faces right, with each missing one placed by the mean face.

    Inference crops around all the landmarks. A crop around a label with fewer would show the head larger than that.

    Example:
        >>> sample = ExpectedPointsd(["S", "N", "Me"])({"label": [[0, 0], [64.5, -11], [np.nan, np.nan]]})
        >>> sample["expected_label"][2].round().tolist()
        [55.0, 98.0]
    """

    def __init__(
        self, landmarks: Sequence[str], *, keys: KeysCollection = "label", allow_missing_keys: bool = False
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.landmarks = np.array(landmarks)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d, face = dict(data), table("mean")
        usual = np.array([face.get(id_, np.nan) for id_ in self.landmarks])
        for key in self.key_iterator(data):
            points = as_array(d[key]) @ [1, 1j]
            known = ~np.isnan(points + usual)
            if scale := face_scale(dict(zip(self.landmarks[known], points[known], strict=True)), face):
                points = np.where(np.isnan(points), scale * usual + (points - scale * usual)[known].mean(), points)
            d[f"expected_{key}"] = like(torch.view_as_real(torch.as_tensor(points, device=device_of(d[key]))), d[key])
        return d
