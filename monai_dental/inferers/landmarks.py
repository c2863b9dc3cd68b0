"""Running D-CeLR on a film as it was saved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import torch

from monai_dental.anatomy.results import Reorientation
from monai_dental.inferers.views import CroppingInferer, Prediction, only_image, run_on_view
from monai_dental.transforms.view import View, is_outside, size_of

#: The final crops, as (factor on the zoom, degrees of turn).
_FINAL_VIEWS = ((0.94, 4), (1.06, -4), (1.06, 7), (0.94, -7), (1.0, 0))


class LandmarkPrediction(Prediction):
    """The landmarks of one image, in the pixels of the inferer's input. ``LandmarkInferer`` lists the items."""

    points = property(lambda self: self._plain("points", -1, 2))
    sigma = property(lambda self: self._plain("sigma", -1))
    radius95 = property(lambda self: self._plain("radius95", -1))
    doubt = property(lambda self: float(self._plain("doubt")))

    @property
    def corrections(self) -> Reorientation:
        cropped, turns, mirrored, inverted = self._plain("corrections", -1).tolist()
        return Reorientation(bool(cropped), turns, bool(mirrored), bool(inverted))


@dataclass(frozen=True)
class _Look:
    """One way of showing the film to the network, and what the network made of it."""

    view: View
    corrections: Reorientation
    estimates: np.ndarray
    doubt: float

    @property
    def points(self) -> np.ndarray:
        """In the film's pixels."""
        return self.view.inverse().move(self.estimates[:, :2])

    @property
    def cost(self) -> float:
        """The doubt, doubled for a turned, mirrored or inverted film, which must fit clearly better to be believed."""
        return self.doubt * (1 if replace(self.corrections, margins_cropped=False) == Reorientation() else 2)


def content_box(image: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The centre and extent of what is left when rows and columns of one flat colour are cut from the edges."""
    low, high = np.zeros(2, int), np.array(size_of(image))
    for _ in range(3):  # A title bar, once cut, can leave flat columns.
        before = high - low
        for axis in (1, 0):
            part = image[0, low[1] : high[1], low[0] : high[0]]
            busy = np.flatnonzero((part.amax(axis) - part.amin(axis) > 6).cpu().numpy())
            if len(busy):
                low[axis], high[axis] = low[axis] + busy[0], low[axis] + busy[-1] + 1
        if np.array_equal(before, high - low):
            break
    return (low + high - 1) / 2, high - low


class LandmarkInferer(CroppingInferer):
    """Look at the whole film, then at crops around the landmarks, and average those.

    If the network is unsure of the film as it is, every quarter turn, mirror and polarity is tried, and then parts of
    the image. The first that it is sure of wins.

    Args:
        image_size: the network's input, as (width, height).
        normalize: applied to each view before the network.
        zoom: a crop's side, in multiples of the landmarks' longer extent.
        views: how many crops are averaged, 1 to 5.
        search_above: the doubt above which the search starts; None never searches.
        int8: on a CPU, run the network's ResNet in 8 bits on ONNX Runtime.
        may_be_cut: points outside the image add nothing to the doubt, if they are at most a third. For a network that
            was trained on cut films.
        agree_within: no more crops are tried once their points lie, on average, within this share of a crop's side of
            their mean.

    Example:
        >>> from monai_dental.networks import DCeLR
        >>> from monai_dental.transforms import Standardize
        >>> net = DCeLR(3, backbone="resnet18", hidden_size=32, mlp_dim=32, num_heads=2).eval()
        >>> LandmarkInferer((64, 64), Standardize(), int8=False)(255 * torch.rand(1, 1, 90, 70), net)["points"].shape
        torch.Size([1, 3, 2])
    """

    most_views = len(_FINAL_VIEWS)

    def __init__(
        self,
        image_size: Sequence[int],
        normalize: Callable[[torch.Tensor], torch.Tensor],
        zoom: float = 1.3,
        views: int = 4,
        search_above: float | None = None,
        int8: bool = True,
        may_be_cut: bool = False,
        agree_within: float = 0.0,
    ) -> None:
        super().__init__(image_size, normalize, zoom, views, int8, agree_within)
        self.search_above = search_above
        self.may_be_cut = may_be_cut

    def __call__(self, inputs: torch.Tensor, network: Any, *args: Any, **kwargs: Any) -> LandmarkPrediction:
        """``inputs`` is one whole image (1, 1, H, W) with square pixels, from 0 to 255.

        Returns:
            A dictionary of tensors: ``points`` (1, K, 2); their uncalibrated ``sigma`` and calibrated ``radius95``
            (1, K); ``doubt`` (1,), which is minus the mean log of their support, near 0 on a lateral film and 1 to 3 on
            other images; and ``corrections`` (1, 4), the fields of ``Reorientation``.
        """
        image, network = only_image(inputs), self._runnable(network)
        best = self._find(network, image)
        looks, points = [best], best.points[None]
        for change in _FINAL_VIEWS[: self.views - 1]:
            looks.append(self._look(network, image, self._crop(best, *change), best.corrections))
            points = np.array([look.points for look in looks])
            scatter = np.linalg.norm(points - points.mean(axis=0), axis=-1).mean() * best.view.scale / max(self.size)
            if scatter < self.agree_within:
                break

        variance = np.mean([(look.estimates[:, 2:4] / look.view.scale) ** 2 for look in looks], axis=(0, 2))
        sigma = np.sqrt(variance + points.var(axis=0).mean(axis=1))
        sigma /= np.mean([look.estimates[:, 4] for look in looks], axis=0).clip(min=0.1)
        network = getattr(network, "module", network)
        scale = np.full(len(sigma), float(network.radius_scale))
        if anchors := getattr(network, "anchors", None):
            scale[anchors.anchored] *= float(anchors.radius_factor)
        doubt = np.mean([look.doubt for look in looks])
        found = {"points": points.mean(axis=0), "sigma": sigma, "radius95": scale * sigma}
        return LandmarkPrediction.of(**found, doubt=doubt, corrections=astuple(best.corrections))

    def _find(self, network: Any, image: torch.Tensor) -> _Look:
        """The first close look that is sure enough or, failing that, the least doubtful."""
        unpromising, closes = [], []
        for view, corrections in self._candidates(image):
            first = self._look(network, image, view, corrections)
            if self.search_above is not None and first.doubt > 2 * self.search_above:
                unpromising.append(first)
                continue
            closes.append(self._close_in(network, image, first))
            if self.search_above is None or closes[-1].cost <= self.search_above:
                return closes[-1]
        if unpromising:
            closes.append(self._close_in(network, image, min(unpromising, key=lambda look: look.cost)))
        return min(closes, key=lambda look: look.cost)

    def _candidates(self, image: torch.Tensor) -> Iterator[tuple[View, Reorientation]]:
        """Ways that the film may have been saved, the commonest first."""
        source = size_of(image)
        centre, extent = content_box(image)
        cropped = bool(extent.prod() < 0.7 * np.prod(source))

        def candidate(
            quarters: int, inverted: bool, mirrored: bool, at: np.ndarray, box: np.ndarray
        ) -> tuple[View, Reorientation]:
            turn = View.turn(source, 90 * quarters, mirrored)
            view = turn.then(View.fit(turn.size, self.size, turn.move(at), np.roll(box, quarters)))
            return view, Reorientation(cropped or box is not extent, quarters, mirrored, inverted)

        for quarters, inverted, mirrored in product((0, 1, 3, 2), (False, True), (False, True)):
            yield candidate(quarters, inverted, mirrored, centre, extent)
        # A screenshot's margins can hold toolbars and text, which are not flat.
        part = np.minimum(0.45 * extent.max(), extent)
        offsets = np.array(list(dict.fromkeys(product(*(np.array([0, -0.5, 0.5]) * slack for slack in extent - part)))))
        for mirrored, offset in product((False, True), offsets):
            yield candidate(0, False, mirrored, centre + offset, part)

    def _close_in(self, network: Any, image: torch.Tensor, look: _Look) -> _Look:
        """Crop around the landmarks; again, if what that shows would be cropped quite differently."""
        for _ in range(3):
            look = self._look(network, image, self._crop(look), look.corrections)
            if not self._differs(look.view, self._crop(look)):
                break
        return look

    def _crop(self, look: _Look, factor: float = 1.0, degrees: float = 0.0) -> View:
        """Around the landmarks, less a rare one with little support, which would keep its false place in view."""
        turn, support = View.turn(self.size, degrees), look.estimates[:, 4]
        stray = support < np.median(support) / 2
        points = look.estimates[~stray if stray.mean() <= 0.1 else slice(None), :2]
        around = View.around(turn.size, self.size, turn.move(points), self.zoom * factor)
        return look.view.then(turn).then(around)

    def _look(self, network: Any, image: torch.Tensor, view: View, corrections: Reorientation) -> _Look:
        shown = 255 - image if corrections.inverted else image
        estimates = run_on_view(network, shown, view, self.normalize).numpy()
        outside = is_outside(view.inverse().move(estimates[:, :2]), view.source)
        support = estimates[~outside if self.may_be_cut and outside.mean() <= 1 / 3 else slice(None), 4]
        return _Look(view, corrections, estimates, float(-np.log(support.clip(min=0.01)).mean()))
