"""What our spatial transforms share: moving images, masks and points together, and recording how."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor, get_track_meta
from monai.transforms import InvertibleTransform, MapTransform
from monai.utils import TraceKeys, convert_to_tensor, ensure_tuple

from monai_dental.transforms.caches import check_no_move_was_dropped
from monai_dental.transforms.view import View, as_array, size_of

Data = Mapping[Hashable, Any]
#: In the metadata of points: the affine of the image whose pixels they are in.
_FRAME = "image_affine"


class Move(Protocol):
    """A ``View``, or a deformation with the same methods."""

    def move(self, points: Any) -> np.ndarray: ...

    def resample(self, image: torch.Tensor, mode: str, fill: float) -> torch.Tensor: ...


def like(values: torch.Tensor, original: Any) -> torch.Tensor:
    """The values with a copy of another tensor's metadata, as MONAI's own transforms return them."""
    if not get_track_meta():
        return values
    return MetaTensor(values).copy_meta_from(original) if isinstance(original, MetaTensor) else MetaTensor(values)


def device_of(values: Any) -> torch.device | None:
    return values.device if isinstance(values, torch.Tensor) else None


class Spatiald(MapTransform, InvertibleTransform):
    """Moves images (C, H, W), label maps (C, H, W) and points (K, 2) as (x, y).

    MONAI's own spatial transforms do not move points. Ours first bring them to where the image's affine says that the
    image has gone. ``inverse``, and so ``Invertd``, takes a tensor with two axes for points, and moves its first two
    columns.

    Args:
        keys: the images. The first one decides the geometry.
        point_keys: the points. Like masks, they are passed over in a sample that lacks them.
        mask_keys: the label maps.
    """

    def __init__(
        self, keys: KeysCollection, point_keys: KeysCollection, mask_keys: KeysCollection, allow_missing_keys: bool
    ) -> None:
        MapTransform.__init__(self, keys, allow_missing_keys)
        self.point_keys, self.mask_keys = ensure_tuple(point_keys), ensure_tuple(mask_keys)

    def __call__(self, data: Data) -> dict[Hashable, Any]:
        images, d = list(self.key_iterator(data)), dict(data)
        if not images:
            return d
        first, points = data[images[0]], [key for key in self.point_keys if key in d]
        if points and not isinstance(first, MetaTensor):
            check_no_move_was_dropped(self)
        catching_up = {key: _since_placed(d[key], first) for key in points}
        d |= {key: catching_up[key].move(d[key]) for key in points}
        d, view = self.choose(d, first)
        move, record = self._move(view)
        fill = self._fill()

        for key in (*images, *(key for key in self.mask_keys if key in d)):
            values, mode = convert_to_tensor(d[key]), "bicubic" if key in images else "nearest"
            moved = move.resample(values, mode, fill if key in images else 0)
            d[key] = like(moved if key in images else moved.to(values.dtype), data[key])
            self._push(d[key], data[key], view, record | {"mode": "bilinear" if key in images else mode})
        for key in points:
            d[key] = like(torch.as_tensor(move.move(d[key]), device=device_of(data[key])), data[key])
            if isinstance(d[key], MetaTensor):
                d[key].meta[_FRAME] = d[images[0]].affine
                extra = record | {"matrix": view.matrix.tolist(), "before": catching_up[key].matrix.tolist()}
                self.push_transform(d[key], orig_size=view.source[::-1], extra_info=extra)

        if d.get("spacing") is not None:
            whole = catching_up[points[0]].then(view) if points else view
            steps = np.broadcast_to(as_array(d["spacing"]), 2)[:, None] * whole.inverse().matrix[:2, :2]
            d["spacing"] = torch.as_tensor(np.linalg.norm(steps, axis=0))
        return d

    def choose(self, data: dict[Hashable, Any], image: Any) -> tuple[dict[Hashable, Any], View]:
        """The view to take of the image, and the sample with any change that is not geometry."""
        raise NotImplementedError

    def _fill(self) -> float:
        return 0.0

    def _move(self, view: View) -> tuple[Move, dict[str, Any]]:
        """The move that carries a view out, and what ``_way_back`` needs to know of it besides."""
        return view, {}

    def _way_back(self, view: View, record: Mapping[str, Any]) -> Move:
        return view.inverse()

    def _push(self, moved: torch.Tensor, given: Any, view: View, record: dict[str, Any]) -> None:
        if isinstance(moved, MetaTensor):
            if not moved.applied_operations:
                moved.meta.setdefault("original_affine", moved.affine)
                moved.meta.setdefault("spatial_shape", np.array(given.shape[-2:]))
            extra = record | {"matrix": view.matrix.tolist()}
            self.push_transform(
                moved, affine=torch.as_tensor(view.affine), orig_size=view.source[::-1], extra_info=extra
            )

    def inverse(self, data: Data) -> dict[Hashable, Any]:
        d = dict(data)
        for key in (*self.key_iterator(d), *(key for key in (*self.mask_keys, *self.point_keys) if key in d)):
            given = like(convert_to_tensor(d[key]), d[key])
            done = self.pop_transform(given)
            record, (height, width) = done[TraceKeys.EXTRA_INFO], done[TraceKeys.ORIG_SIZE]
            view = View(np.array(record["matrix"]), (width, height), size_of(given))
            back, values = self._way_back(view, record), convert_to_tensor(given)
            if values.ndim == 2:
                points = back.move(values[:, :2].cpu())
                points = View(np.array(record.get("before", np.eye(3))), (0, 0), (0, 0)).inverse().move(points)
                d[key] = like(torch.cat([torch.as_tensor(points).to(values), values[:, 2:]], dim=1), given)
                d[key].meta.pop(_FRAME, None)
            else:
                moved = back.resample(values, str(record["mode"]), 0)
                d[key] = like(
                    self._restored(key, moved.to(values.dtype) if record["mode"] == "nearest" else moved, record), given
                )
                d[key].affine = d[key].affine @ torch.as_tensor(view.inverse().affine)
        return d

    def _restored(self, key: Hashable, values: torch.Tensor, record: Mapping[str, Any]) -> torch.Tensor:
        """Undo what ``choose`` changed."""
        return values


def _since_placed(points: Any, image: Any) -> View:
    """How MONAI's own transforms have moved an image since its points were last with it."""
    if not isinstance(image, MetaTensor):
        return View.identity(size_of(image))
    as_read = image.meta.get("original_affine", np.eye(4) if image.applied_operations else image.affine)
    return View.between(size_of(image), size_of(image), getattr(points, "meta", {}).get(_FRAME, as_read), image.affine)
