"""Running TeethSEG on an image as it was taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional as F

from monai_dental.anatomy.teeth import PER_SIDE, POSITIONS, Jaw, fdi_of
from monai_dental.inferers.numbering import ToothScores, number_teeth
from monai_dental.inferers.views import CroppingInferer, Prediction, only_image, run_on_view
from monai_dental.networks.nets.teethseg import CONTACT, FOREGROUND, LOWER, NO_ARCH, TEETH, UPPER, VIEW
from monai_dental.transforms.labels import smooth_labels
from monai_dental.transforms.view import View, size_of

#: The final crops, as (scale, degrees of turn, mirrored). The first is the close look itself.
_FINAL_VIEWS = ((1.0, 0, False), (1.0, 0, True), (1.1, 6, False), (1.1, 6, True), (1.05, -8, False), (1.05, -8, True))
#: Teeth are cut apart on a grid with at least this many pixels a side.
_GRID = 512
_SURE = 0.95


class ArchPrediction(Prediction):
    """The numbered teeth of one image. ``ArchInferer`` lists the items."""

    positions = property(lambda self: self._plain("positions", *self["positions"].shape[-2:]))
    jaw = property(lambda self: list(Jaw)[self._plain("jaws", -1).argmax()])
    jaw_confidence = property(lambda self: float(self._plain("jaws", -1).max()))
    arch_confidence = property(lambda self: float(self._plain("arch_confidence")))
    quarter_turns = property(lambda self: int(self._plain("quarter_turns")))
    entropy = property(lambda self: float(self._plain("entropy")))

    @property
    def view(self) -> View:
        """From the inferer's input to ``positions``."""
        return View(self._plain("matrix", 3, 3), tuple(self._plain("input_size", 2).tolist()), size_of(self.positions))

    @property
    def confidence(self) -> dict[int, float]:
        """For each position found."""
        values = zip(POSITIONS, self._plain("confidence", -1).tolist(), strict=True)
        return {position: value for position, value in values if not np.isnan(value)}

    def fdi_mask(self, before: View | None = None, jaw: Jaw | None = None) -> np.ndarray:
        """The FDI mask of the inferer's input or, given the view that led to that, of the original image."""
        view = self.view if before is None else before.then(self.view)
        numbers = np.array([0, *(fdi_of(position, jaw or self.jaw) for position in POSITIONS)], np.uint8)
        return smooth_labels(numbers[self.positions], view.inverse())


@dataclass(frozen=True)
class _Look:
    """A view of the image, and what the network made of it."""

    view: View
    logits: torch.Tensor

    @property
    def kind(self) -> torch.Tensor:
        return self.logits[VIEW, 0, 0].softmax(0)

    @property
    def upright(self) -> float:
        return float(self.kind[UPPER] + self.kind[LOWER])


class ArchInferer(CroppingInferer):
    """Find which way the arch points, look again at a crop around it, and number whole teeth.

    Args:
        image_size: the network's input, as (width, height).
        normalize: applied to each view before the network.
        zoom: the crop's side, in multiples of the arch's longer extent.
        views: how many slightly different crops are averaged, 1 to 6.
        int8: on a CPU, run the network's ResNet in 8 bits on ONNX Runtime.

    Example:
        >>> from monai_dental.networks import TeethSEG, TimmEncoder
        >>> from monai_dental.transforms import Standardize
        >>> net = TeethSEG(TimmEncoder("resnet18", [1, 2, 3]), 32, 32, 2, msa_blocks=2).eval()
        >>> ArchInferer((64, 64), Standardize(), views=1)(255 * torch.rand(1, 3, 60, 80), net).fdi_mask().shape
        (60, 80)
    """

    most_views = len(_FINAL_VIEWS)

    def __init__(
        self,
        image_size: Sequence[int],
        normalize: Callable[[torch.Tensor], torch.Tensor],
        zoom: float = 1.18,
        views: int = 6,
        int8: bool = True,
    ) -> None:
        super().__init__(image_size, normalize, zoom, views, int8)

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> ArchPrediction:
        """``inputs`` is one whole image (1, 3, H, W), from 0 to 255.

        Returns:
            A dictionary of tensors, whose ``fdi_mask()`` gives the mask of the input: ``positions`` (1, 1, h, w) on the
            upright, cropped arch; the ``matrix`` (1, 3, 3) that leads there from an image of ``input_size`` (1, 2);
            each position's ``confidence``, or NaN; ``jaws`` (1, 2), the probabilities of upper and lower;
            ``arch_confidence``, that there is an occlusal arch; the clockwise ``quarter_turns`` that bring the
            incisors to the bottom; and the ``entropy`` of the tooth pixels' classes.
        """
        image, network = only_image(inputs), self._runnable(network)
        quarters, whole = self._upright(network, image)
        close = self._look(network, image, self._around(whole))
        # The first look can miss dark molars, which a crop then shows at its edge.
        if self._differs(close.view, crop := self._around(close)):
            close = self._look(network, image, crop)
        scores, kind = self._scores(network, image, close)
        positions, confidence = number_teeth(scores)
        jaws = kind[[UPPER, LOWER]] + 0.5 * whole.kind[[UPPER, LOWER]]
        return ArchPrediction.of(
            positions=positions[None],
            matrix=close.view.then(View.resize(self.size, size_of(positions))).matrix,
            input_size=size_of(image),
            confidence=[confidence.get(position, np.nan) for position in POSITIONS],
            jaws=jaws / jaws.sum(),
            arch_confidence=1 - float(kind[NO_ARCH] + whole.kind[NO_ARCH]) / 2,
            quarter_turns=quarters,
            entropy=scores.entropy(),
        )

    def _look(self, network: Callable[..., Any], image: torch.Tensor, view: View) -> _Look:
        return _Look(view, run_on_view(network, image, view, self.normalize))

    def _upright(self, network: Callable[..., Any], image: torch.Tensor) -> tuple[int, _Look]:
        """The first quarter turn that surely brings the incisors to the bottom or, failing that, the likeliest."""
        looks = {}
        for quarters in (0, 2, 1, 3):
            turn = View.turn(size_of(image), 90 * quarters)
            looks[quarters] = self._look(network, image, turn.then(View.fit(turn.size, self.size)))
            if looks[quarters].upright > _SURE:
                break
        return max(looks.items(), key=lambda item: item[1].upright)

    def _around(self, look: _Look) -> View:
        """A view of the teeth found in a look, specks aside."""
        view, (background, foreground) = look.view, look.logits[FOREGROUND].numpy()
        found = foreground > background
        blobs = ndimage.label(found)[0]
        areas = np.bincount(blobs.ravel())
        points = np.argwhere(found & (areas[blobs] > 0.015 * found.sum()))[:, ::-1]
        if len(points) < 0.002 * found.size:
            return view
        return view.then(View.around(view.size, self.size, points, self.zoom))

    def _scores(
        self, network: Callable[..., Any], image: torch.Tensor, first: _Look
    ) -> tuple[ToothScores, torch.Tensor]:
        """The mean probabilities over the changed crops, on a finer grid of the first."""
        total = torch.zeros(len(POSITIONS) + 3, self.size[1], self.size[0])
        kinds: list[torch.Tensor] = []
        for scale, degrees, mirror in _FINAL_VIEWS[: self.views]:
            change = View.linear(self.size, self.size, scale * View.turn(self.size, degrees, mirror).matrix[:2, :2])
            look = self._look(network, image, first.view.then(change)) if kinds else first
            logits = look.logits
            teeth = logits[TEETH].softmax(0).roll(PER_SIDE * mirror, 0)
            maps = [
                logits[FOREGROUND].softmax(0)[1:],
                logits[CONTACT, None].sigmoid(),
                teeth,
                torch.ones_like(teeth[:1]),
            ]
            total += change.inverse().resample(torch.cat(maps), "bilinear")
            kinds.append(look.kind)
        size = [round(side * max(1, _GRID / max(self.size))) for side in self.size[::-1]]
        mean = F.interpolate((total[:-1] / total[-1])[None], size, mode="bilinear")[0].numpy()
        return ToothScores(mean[0], mean[1], mean[2:]), torch.stack(kinds).mean(0)
