"""Training less on the points that no person stands behind."""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable

from monai_dental.transforms.spatial import device_of, like
from monai_dental.transforms.view import as_array


class RandOmitPointsd(MapTransform, Randomizable):
    """Keep each point with the probability that ``evidence_key`` gives it, and make the others missing.

    Example:
        >>> RandOmitPointsd()({"label": [[1, 2], [3, 4]], "evidence": [1, 0]})["label"].tolist()
        [[1.0, 2.0], [nan, nan]]
    """

    def __init__(
        self, keys: KeysCollection = "label", allow_missing_keys: bool = False, evidence_key: str = "evidence"
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.evidence_key = evidence_key

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        d, evidence = dict(data), as_array(data.get(self.evidence_key, 1))
        for key in self.key_iterator(d):
            points = torch.tensor(as_array(d[key]), device=device_of(d[key]))
            points[torch.from_numpy(self.R.rand(len(points)) >= evidence)] = torch.nan
            d[key] = like(points, d[key])
        return d
