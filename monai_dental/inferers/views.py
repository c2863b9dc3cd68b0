"""What both inferers do: show the network several views of one image."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import torch
from monai.inferers import Inferer
from monai.utils import convert_to_tensor

from monai_dental.inferers.int8 import in_int8
from monai_dental.transforms.view import View


class CroppingInferer(Inferer):
    """The settings of an inferer that crops to its subject, and averages up to ``most_views`` such crops."""

    most_views: int

    def __init__(
        self,
        image_size: Sequence[int],
        normalize: Callable[[torch.Tensor], torch.Tensor],
        zoom: float,
        views: int,
        int8: bool,
        agree_within: float,
    ) -> None:
        if not 1 <= views <= self.most_views:
            raise ValueError(f"views must be between 1 and {self.most_views}, got {views}.")
        self.size = (image_size[0], image_size[1])
        self.normalize = normalize
        self.zoom = zoom
        self.views = views
        self.int8 = int8
        self.agree_within = agree_within

    def _runnable(self, network: Any) -> Any:
        return in_int8(network) if self.int8 else network

    def _differs(self, crop: View, other: View) -> bool:
        """Whether another crop is worth a look: a corner would move by a twentieth of the side."""
        corners = [(0, 0), self.size]
        return np.abs(crop.inverse().then(other).move(corners) - corners).max() >= 0.05 * max(self.size)


class Prediction(dict[str, torch.Tensor]):
    """Tensors whose first axis is a batch of one. Its properties give plain values, also once it is decollated."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        return cls({key: torch.as_tensor(np.array(value))[None] for key, value in values.items()})

    def _plain(self, key: str, *shape: int) -> np.ndarray:
        return np.asarray(self[key]).reshape(shape)


def only_image(batch: torch.Tensor) -> torch.Tensor:
    """The image of a batch of one, as floats. Whole images differ in size, so they do not come in larger batches."""
    if len(batch) != 1:
        raise ValueError(f"This inferer takes one image at a time, got {len(batch)}.")
    return convert_to_tensor(batch[0], dtype=torch.float32)


@torch.no_grad()
def run_on_view(
    network: Callable[..., Any],
    image: torch.Tensor,
    view: View,
    normalize: Callable[[torch.Tensor], torch.Tensor],
) -> torch.Tensor:
    """The network's output for a view, on the CPU."""
    shown = view.resample(image).clone()  # It may be the image itself, and ``normalize`` may work in place.
    return network(normalize(shown)[None])[0].float().cpu()
