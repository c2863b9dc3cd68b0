"""Running TeethSEG on an image as it was taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer
from scipy import ndimage

from monai_dental.anatomy.teeth import POSITIONS, Jaw, fdi_of
from monai_dental.inferers.numbering import ToothScores, number_teeth
from monai_dental.inferers.views import only_image, run_on_views
from monai_dental.networks.nets.teethseg import CONTACT, FOREGROUND, LOWER, NO_ARCH, TEETH, UPPER, VIEW
from monai_dental.transforms.labels import smooth_labels
from monai_dental.transforms.view import View, size_of


@dataclass(frozen=True)
class ArchPrediction:
    """The numbered teeth of one image.

    Attributes:
        positions: a map of positions 1-16 on the upright, cropped arch.
        view: leads from the inferer's input to that map.
        confidence: for each position found.
        jaw_confidence: the probability of ``jaw``, given that there is an arch.
        arch_confidence: the probability that the image shows an occlusal arch.
        quarter_turns: clockwise turns of the input that bring the incisors to the bottom.
    """

    positions: np.ndarray
    view: View
    confidence: dict[int, float]
    jaw: Jaw
    jaw_confidence: float
    arch_confidence: float
    quarter_turns: int

    def fdi_mask(self, before: View | None = None, jaw: Jaw | None = None) -> np.ndarray:
        """The FDI mask of the inferer's input or, given the view that led to that, of the original image."""
        view = self.view if before is None else before.then(self.view)
        numbers = np.array([0, *(fdi_of(position, jaw or self.jaw) for position in POSITIONS)], np.uint8)
        return smooth_labels(numbers[self.positions], view.inverse())


class ArchInferer(Inferer):
    """Find which way the arch points, look again at a crop around it, and number whole teeth.

    Args:
        image_size: the network's input, as (width, height).
        normalize: applied to each view before the network.
        zoom: the crop's side, in multiples of the arch's longer extent.
        flip_average: average the crop's scores with those of its mirror image.
    """

    def __init__(
        self,
        image_size: Sequence[int],
        normalize: Callable[[torch.Tensor], torch.Tensor],
        zoom: float = 1.18,
        flip_average: bool = True,
    ) -> None:
        self.size = (image_size[0], image_size[1])
        self.normalize = normalize
        self.zoom = zoom
        self.flip_average = flip_average

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> ArchPrediction:
        """``inputs`` is one whole image (1, 3, H, W), from 0 to 255."""
        image = only_image(inputs)
        turns = [View.turn(size_of(image), 90 * quarters) for quarters in range(4)]
        wholes = [turn.then(View.fit(turn.size, self.size)) for turn in turns]
        logits = run_on_views(network, image, wholes, self.normalize)
        kinds = logits[:, VIEW, 0, 0].softmax(1)
        quarters = int((kinds[:, UPPER] + kinds[:, LOWER]).argmax())

        crop = wholes[quarters]
        found = logits[quarters, FOREGROUND].argmax(0).numpy() > 0
        for _ in range(2):  # The first look can miss dark molars, which the crop then shows at its edge.
            earlier, crop = crop, self._around(found, crop)
            scores, kind = self._scores(network, image, crop)
            found = scores.foreground > 0.5
            if crop is earlier or abs(np.log(self._around(found, crop).scale / crop.scale)) < 0.06:
                break

        positions, confidence = number_teeth(scores)
        jaws = kind[[UPPER, LOWER]] + 0.5 * kinds[quarters, [UPPER, LOWER]]
        return ArchPrediction(
            positions,
            crop,
            confidence,
            jaw=Jaw.UPPER if jaws[0] >= jaws[1] else Jaw.LOWER,
            jaw_confidence=float(jaws.max() / jaws.sum()),
            arch_confidence=1 - float(kind[NO_ARCH] + kinds[quarters, NO_ARCH]) / 2,
            quarter_turns=quarters,
        )

    def _around(self, found: np.ndarray, view: View) -> View:
        """A view of the teeth found in another, specks aside."""
        blobs = ndimage.label(found)[0]
        areas = np.bincount(blobs.ravel())
        points = np.argwhere(found & (areas[blobs] > 0.015 * found.sum()))[:, ::-1]
        if len(points) < 0.002 * found.size:
            return view
        return view.then(View.around(view.size, self.size, points, self.zoom))

    def _scores(self, network: Callable[..., Any], image: torch.Tensor, crop: View) -> tuple[ToothScores, torch.Tensor]:
        views = [crop, crop.then(View.turn(self.size, 0, mirror=True))] if self.flip_average else [crop]
        logits = run_on_views(network, image, views, self.normalize)
        if self.flip_average:
            logits[1] = logits[1].flip(-1)
            logits[1, TEETH] = logits[1, TEETH].roll(8, 0)
        scores = ToothScores(
            logits[:, FOREGROUND].softmax(1)[:, 1].mean(0).numpy(),
            logits[:, CONTACT].sigmoid().mean(0).numpy(),
            logits[:, TEETH].softmax(1).mean(0).numpy(),
        )
        return scores, logits[:, VIEW, 0, 0].softmax(1).mean(0)
