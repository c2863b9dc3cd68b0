"""What both inferers do: show the network several views of one image."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from monai.utils import convert_to_tensor

from monai_dental.transforms.view import View


def only_image(batch: torch.Tensor) -> torch.Tensor:
    """The image of a batch of one, as floats. Whole images differ in size, so they do not come in larger batches."""
    if len(batch) != 1:
        raise ValueError(f"This inferer takes one image at a time, got {len(batch)}.")
    return convert_to_tensor(batch[0], dtype=torch.float32)


@torch.no_grad()
def run_on_views(
    network: Callable[..., Any],
    image: torch.Tensor,
    views: Sequence[View],
    normalize: Callable[[torch.Tensor], torch.Tensor],
) -> torch.Tensor:
    """The network's output for each view, on the CPU."""
    return network(torch.stack([normalize(view.resample(image)) for view in views])).float().cpu()
