"""Running TeethSEG on an image as it was taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional as F

from monai_dental.anatomy.teeth import PER_SIDE, POSITIONS, Jaws, PhotoView
from monai_dental.inferers.arch_prediction import ArchPrediction
from monai_dental.inferers.numbering import RETAINED, ToothScores, number_teeth, sums_over
from monai_dental.inferers.views import CroppingInferer, only_image, run_on_view
from monai_dental.networks.blocks.dentition import BITE, NO_TEETH
from monai_dental.networks.blocks.teeth_logits import unpack
from monai_dental.networks.nets.teethseg import LOWER, NO_ARCH, UPPER
from monai_dental.transforms.view import View, size_of

#: The final crops, as (scale, degrees of turn, mirrored). The first is the close look itself.
_FINAL_VIEWS = ((1.0, 0, False), (1.0, 0, True), (1.1, 6, False), (1.1, 6, True), (1.05, -8, False), (1.05, -8, True))
#: Teeth are cut apart on a grid with at least this many pixels a side.
_GRID = 512
_SURE = 0.95


class _Look:
    """A view of the image, and what the network made of it.

    Attributes:
        arch, bite: the probabilities that it shows an occlusal arch, or a bite, in any turn.
        upright_arch, upright_bite: and in this one.
    """

    def __init__(self, view: View, output: torch.Tensor) -> None:
        self.view, self.logits = view, unpack(output[None], 1 + len(POSITIONS))
        kind = self.logits.view[0].softmax(0).numpy()
        self.jaws, self.arch, self.upright_arch = kind[[UPPER, LOWER]], 1 - kind[NO_ARCH], kind[UPPER] + kind[LOWER]
        self.bite = self.upright_bite = 0.0
        if self.logits.bites is not None:
            bites = self.logits.bites[0].softmax(0).numpy()
            self.bite, self.upright_bite = kind[NO_ARCH] * (1 - bites[NO_TEETH]), kind[NO_ARCH] * bites[BITE]

    def upright(self, bite: bool | None) -> float:
        """The probability of that, given whether it is a bite."""
        if bite is None:
            return self.upright_arch + self.upright_bite
        return self.upright_bite / (self.bite + 0.01) if bite else self.upright_arch


@dataclass(frozen=True)
class ArchScores:
    """What the network makes of a whole image, before any tooth is numbered.

    Attributes:
        teeth: the maps of the upright, cropped teeth, to which ``view`` leads from the image.
        rows: with ``five_views``, the probabilities (2, h, w) that a tooth is a lower one, and that it is deciduous.
        jaws: the weights of the evidence that an arch is upper or lower.
        arch, bite: the probabilities that the image shows an occlusal arch, or a bite.
    """

    teeth: ToothScores
    rows: np.ndarray | None
    view: View
    jaws: np.ndarray
    arch: float
    bite: float
    quarter_turns: int


def _difference(total: torch.Tensor, added: torch.Tensor) -> float:
    """How far a crop's tooth numbers are from the others' mean. Both are maps as ``_averaged`` sums them."""
    first, second = (each[:-1, ::4, ::4] / each[-1, ::4, ::4].clamp(min=1e-6) for each in (total, added))
    on_teeth = first[0] * second[0]
    return float(((first[2:] - second[2:]).abs().sum(0) * on_teeth).sum() / (2 * on_teeth.sum() + 1e-6))


class ArchInferer(CroppingInferer):
    """Find the view and which way is up, look again at a crop around the teeth, and number whole teeth.

    Args:
        image_size: the network's input, as (width, height).
        normalize: applied to each view before the network.
        zoom: the crop's side, in multiples of the arch's longer extent.
        views: how many slightly different crops are averaged, 1 to 6.
        int8: on a CPU, run the network's ResNet in 8 bits on ONNX Runtime.
        agree_within: no more crops are tried once one, on average over the teeth, differs from those before it by
            less than this probability.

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
        agree_within: float = 0.0,
    ) -> None:
        super().__init__(image_size, normalize, zoom, views, int8, agree_within)

    def __call__(
        self,
        inputs: torch.Tensor,
        network: Callable[..., Any],
        *args: Any,
        stated_view: str | None = None,
        **kwargs: Any,
    ) -> ArchPrediction:
        """``inputs`` is one whole image (1, 3, H, W), from 0 to 255. A ``stated_view`` tells a bite from an arch.

        Returns:
            A dictionary of tensors, whose ``fdi_mask()`` gives the mask of the input: ``positions`` (1, 1, h, w) on the
            upright, cropped teeth, which in a bite are 1 to 16 for the upper jaw and 17 to 32 for the lower; the
            ``matrix`` (1, 3, 3) that leads there from an image of ``input_size`` (1, 2); each position's
            ``confidence``, or NaN; ``jaws`` (1, 2), the probabilities that an arch is upper or lower;
            ``arch_confidence``, that there is an occlusal arch; the clockwise ``quarter_turns`` that make the image
            upright; and the ``entropy`` of the tooth pixels' classes. A network with ``five_views`` adds
            ``bite_confidence``, each position's probability of being ``deciduous``, and the confidence of a deciduous
            tooth that is ``retained`` beside it. Such a tooth's position is 32 higher.
        """
        scores = self.scores(inputs, network, stated_view)
        positions, confidence = number_teeth(scores.teeth, None if scores.rows is None else scores.rows[1])
        every, jaws, further = range(1, len(scores.teeth.teeth) + 1), scores.jaws, {}
        if scores.rows is not None:
            areas, sums = np.bincount(positions.ravel()).clip(min=1), sums_over(positions, scores.rows)
            lower = (sums[0].sum() + 0.5) / (areas[1:].sum() + 1)
            # The teeth themselves count as much as the whole picture, so a quarrel between the two shows as doubt.
            jaws = (jaws + 1e-6) * (1 - lower, lower)
            deciduous = [sums[1, each] / areas[each] if each in confidence else np.nan for each in every]
            retained = [confidence.get(each + RETAINED, np.nan) for each in every]
            further = {"bite_confidence": scores.bite, "deciduous": deciduous, "retained": retained}
        return ArchPrediction.of(
            positions=positions[None],
            matrix=scores.view.matrix,
            input_size=scores.view.source,
            confidence=[confidence.get(position, np.nan) for position in every],
            jaws=jaws / jaws.sum(),
            arch_confidence=scores.arch,
            quarter_turns=scores.quarter_turns,
            entropy=scores.teeth.entropy(),
            **further,
        )

    def scores(self, inputs: torch.Tensor, network: Callable[..., Any], stated_view: str | None = None) -> ArchScores:
        """All but the numbering, for a caller who knows something of the numbers."""
        image, network = only_image(inputs), self._runnable(network)
        stated = PhotoView(stated_view).jaw is Jaws.BOTH if stated_view else None
        quarters, whole = self._upright(network, image, stated)
        close = self._look(network, image, self._around(whole))
        # The first look can miss dark molars, which a crop then shows at its edge.
        if self._differs(close.view, crop := self._around(close)):
            close = self._look(network, image, crop)
        looks, maps = self._averaged(network, image, close)
        arch, bite = (
            np.mean([getattr(each, name) for each in looks]) / 2 + getattr(whole, name) / 2 for name in ("arch", "bite")
        )
        foreground, contact, teeth, rows = maps[0], maps[1], maps[2 : 2 + len(POSITIONS)], maps[2 + len(POSITIONS) :]
        if len(rows) and (bite > arch if stated is None else stated):
            teeth = np.concatenate([teeth * (1 - rows[0]), teeth * rows[0]])
        return ArchScores(
            teeth=ToothScores(foreground, contact, teeth),
            rows=rows if len(rows) else None,
            view=close.view.then(View.resize(self.size, size_of(maps))),
            jaws=np.mean([each.jaws for each in looks], axis=0) + 0.5 * whole.jaws,
            arch=float(arch),
            bite=float(bite),
            quarter_turns=quarters,
        )

    def _look(self, network: Callable[..., Any], image: torch.Tensor, view: View) -> _Look:
        return _Look(view, run_on_view(network, image, view, self.normalize))

    def _upright(self, network: Callable[..., Any], image: torch.Tensor, bite: bool | None) -> tuple[int, _Look]:
        """The first quarter turn that surely makes the image upright or, failing that, the likeliest."""
        looks = {}
        for quarters in (0, 2, 1, 3):
            turn = View.turn(size_of(image), 90 * quarters)
            looks[quarters] = self._look(network, image, turn.then(View.fit(turn.size, self.size)))
            if looks[quarters].upright(bite) > _SURE:
                break
        return max(looks.items(), key=lambda item: item[1].upright(bite))

    def _around(self, look: _Look) -> View:
        """A view of the teeth found in a look, specks aside."""
        view, (background, foreground) = look.view, look.logits.foreground[0].numpy()
        found = foreground > background
        blobs = ndimage.label(found)[0]
        areas = np.bincount(blobs.ravel())
        points = np.argwhere(found & (areas[blobs] > 0.015 * found.sum()))[:, ::-1]
        if len(points) < 0.002 * found.size:
            return view
        return view.then(View.around(view.size, self.size, points, self.zoom))

    def _averaged(
        self, network: Callable[..., Any], image: torch.Tensor, first: _Look
    ) -> tuple[list[_Look], np.ndarray]:
        """The changed crops, and their mean probabilities on a finer grid of the first.

        Those are of a tooth, a contact and each position; then, with ``five_views``, of a lower and a deciduous tooth.
        """
        looks: list[_Look] = []
        total = torch.zeros(1)
        for scale, degrees, mirror in _FINAL_VIEWS[: self.views]:
            change = View.linear(self.size, self.size, scale * View.turn(self.size, degrees, mirror).matrix[:2, :2])
            looks.append(look := self._look(network, image, first.view.then(change)) if looks else first)
            teeth = look.logits.teeth[0].softmax(0).roll(PER_SIDE * mirror, 0)
            maps = [look.logits.foreground[0].softmax(0)[1:], look.logits.contact[0].sigmoid(), teeth]
            if look.logits.rows is not None:
                rows = look.logits.rows[0].softmax(0)
                maps += [rows[1:2] + rows[3:], rows[2:3] + rows[3:]]
            added = change.inverse().resample(torch.cat([*maps, torch.ones_like(teeth[:1])]), "bilinear")
            agrees = len(looks) > 1 and _difference(total, added) < self.agree_within
            total = total + added
            if agrees:
                break
        size = [round(side * max(1, _GRID / max(self.size))) for side in self.size[::-1]]
        return looks, F.interpolate((total[:-1] / total[-1])[None], size, mode="bilinear")[0].numpy()
