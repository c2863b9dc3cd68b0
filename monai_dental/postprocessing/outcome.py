"""Turning an inferer's prediction into a result in the original image's frame, or refusing it."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from monai.config import KeysCollection
from monai.transforms import MapTransform
from monai.utils import convert_to_tensor, ensure_tuple

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notices import forced_warning
from monai_dental.anatomy.results import ModelInfo, Result
from monai_dental.errors import RefusedError
from monai_dental.inferers.views import Prediction
from monai_dental.io.images.reader import image_info
from monai_dental.transforms.view import View, view_of

Data = Mapping[Hashable, Any]


class Resultd(MapTransform):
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
        named = ensure_tuple(getattr(image, "meta", {}).get("filename_or_obj"))[0]
        path = picture.path if picture else named and Path(named)
        cause = self._unfit(image) or self._refusal(prediction)
        if cause and not data.get("force"):
            return RefusedError(f"{cause}; `force` overrides this", path and str(path))
        source, view = image_info(image), view_of(image)
        result = self._result(prediction, source, view, data)
        warnings = (*forced_warning(cause), *(picture.warnings if picture else ()), *result.warnings)
        return replace(result, warnings=warnings, image_path=path, refusal=cause, picture=picture)

    def _unfit(self, image: Any) -> str | None:
        """Why an image is refused, whatever the network makes of it."""
        return "the image is blank" if convert_to_tensor(image).float().std(dim=(-2, -1)).max() < 2 else None

    def _refusal(self, prediction: Any) -> str | None:
        raise NotImplementedError

    def _result(self, prediction: Any, source: ImageInfo, view: View, data: Data) -> Result:
        raise NotImplementedError
