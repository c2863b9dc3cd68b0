"""Calibrating ``radius95`` on images that the network was not trained on."""

from typing import Any

import numpy as np
from ignite.engine import Engine, Events
from monai.engines import Evaluator
from scipy.stats import binom

from monai_dental import ranks
from monai_dental.networks.nets.dcelr import UNCALIBRATED_SCALE, DCeLR
from monai_dental.transforms.view import as_array

#: With fewer validation films than this, the scale that the network began with keeps a share of its say.
_ENOUGH_FILMS = 15


def tolerance_limit(scores: np.ndarray, coverage: float = 0.95, confidence: float = 0.9) -> float:
    """A score that, with this confidence, holds at least the share ``coverage`` of new ones; at most the highest.

    The plain quantile of a few validation films would fall short of its coverage half of the time.
    """
    return float(np.sort(scores)[min(int(binom.ppf(confidence, len(scores), coverage)), len(scores) - 1)])


def radius_scales(ratios: np.ndarray, added: np.ndarray, before: float, checked: bool = True) -> tuple[float, float]:
    """The multiples of sigma that hold 95 % of the established landmarks, and of the added ones.

    Args:
        ratios: (films, K), each error over its sigma, or NaN.
        added: (K,), true for an anchored landmark. Its large errors must not widen the others' radii.
        before: the scale that the network began with.
        checked: False if some labels are a model's own points, which hide its errors. Those cannot narrow the radii.
    """
    old, new = (part[~np.isnan(part)] for part in (ratios[:, ~added], ratios[:, added]))
    say = 1 if before == UNCALIBRATED_SCALE else min(1, len(ratios) / _ENOUGH_FILMS)
    scale = tolerance_limit(old) if len(old) else before
    if say < 1 and len(old):  # A few films move it only as far as they surely contradict it.
        scale = float(np.clip(before, -tolerance_limit(-old, coverage=0.05), scale)) ** say * before ** (1 - say)
    if not checked:
        scale = max(scale, before)
    return scale, max(scale, tolerance_limit(new)) if len(new) else scale


def widening(before: np.ndarray, after: np.ndarray) -> float:
    """How many times wider the same films' sigmas have grown: the typical ones or the widest, and at least 1."""
    return max(1.0, *np.divide(*(np.quantile(each, (0.5, 0.75, 0.9)) for each in (after, before))).tolist())


class RadiusCalibrator:
    """When training completes, validate once more and set the network's ``radius_scale`` from that.

    The network's sigma is learned on training images, where it errs less than on new ones. The scale is the multiple
    of sigma that holds 95 % of points, as far as the validation films show. Anchored landmarks get one of their own.
    Fine-tuning on a few films widens sigma even as the errors fall. With too few validation films to show that, the
    radii keep the width that they had. Attach this between the handlers that load and save the weights.

    Example:
        >>> net = DCeLR(4, backbone="resnet18", hidden_size=32, num_heads=2)
        >>> handlers = [RadiusCalibrator(Evaluator("cpu", []), net)]
    """

    def __init__(self, evaluator: Evaluator, network: DCeLR) -> None:
        self.evaluator = evaluator
        self.network = network
        self._first_sigmas: np.ndarray | None = None

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self._look_first)
        engine.add_event_handler(Events.COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        errors, sigmas, evidence = self._validate(engine)
        anchors, before = getattr(self.network, "anchors", None), float(self.network.radius_scale)
        added = np.isin(range(errors.shape[1]), anchors.anchored if anchors else [])
        if self._first_sigmas is not None:
            before /= widening(self._first_sigmas[:, ~added], sigmas[:, ~added])
        scale, of_added = radius_scales(errors / sigmas, added, before, checked=not (evidence % 1).any())
        self.network.radius_scale.fill_(scale)
        if anchors:
            anchors.radius_factor.fill_(of_added / scale)

    def _look_first(self, engine: Engine) -> None:
        loader: Any = self.evaluator.data_loader
        if self.network.radius_scale != UNCALIBRATED_SCALE and len(loader.dataset) < _ENOUGH_FILMS:
            self._first_sigmas = self._validate(engine)[1]

    def _validate(self, engine: Engine) -> np.ndarray:
        """(3, films, K): each point's error, its sigma, and the weight of its label."""
        own = []

        def collect(evaluator: Engine) -> None:
            state: Any = evaluator.state
            prediction = state.output["pred"]
            errors = np.linalg.norm(prediction.points - as_array(state.output["label"])[0], axis=1)
            own.append(np.broadcast_arrays(errors, prediction.sigma, state.batch.get("evidence", 1)))

        with self.evaluator.add_event_handler(Events.ITERATION_COMPLETED, collect):
            self.evaluator.run(max(engine.state.epoch, 1))
        return np.array(ranks.gather(own)).swapaxes(0, 1)
