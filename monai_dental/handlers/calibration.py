"""Calibrating ``radius95`` on images that the network was not trained on."""

import numpy as np
from ignite.engine import Engine, Events
from monai.engines import Evaluator
from scipy.stats import binom

from monai_dental import ranks
from monai_dental.networks.nets.dcelr import UNCALIBRATED_SCALE, DCeLR

#: With fewer validation films than this, the scale that the network began with keeps a share of its say.
_ENOUGH_FILMS = 15


def tolerance_limit(scores: np.ndarray, coverage: float = 0.95, confidence: float = 0.9) -> float:
    """A score that, with this confidence, holds at least the share ``coverage`` of new ones; at most the highest.

    The plain quantile of a few validation films would fall short of its coverage half of the time.
    """
    return float(np.sort(scores)[min(int(binom.ppf(confidence, len(scores), coverage)), len(scores) - 1)])


def radius_scales(ratios: np.ndarray, added: np.ndarray, before: float) -> tuple[float, float]:
    """The multiples of sigma that hold 95 % of the established landmarks, and of the added ones.

    Args:
        ratios: (films, K), each error over its sigma, or NaN.
        added: (K,), true for an anchored landmark. Its large errors must not widen the others' radii.
        before: the scale that the network began with.
    """
    old, new = (part[~np.isnan(part)] for part in (ratios[:, ~added], ratios[:, added]))
    say = 1 if before == UNCALIBRATED_SCALE else min(1, len(ratios) / _ENOUGH_FILMS)
    scale = tolerance_limit(old) ** say * before ** (1 - say) if len(old) else before
    return scale, max(scale, tolerance_limit(new)) if len(new) else scale


class RadiusCalibrator:
    """When training completes, validate once more and set the network's ``radius_scale`` from that.

    The network's sigma is learned on training images, where it errs less than on new ones. The scale is the multiple
    of sigma that holds 95 % of points, as far as the validation films show. Anchored landmarks get one of their own.
    Attach this before the handler that saves the weights.

    Example:
        >>> net = DCeLR(4, backbone="resnet18", hidden_size=32, num_heads=2)
        >>> handlers = [RadiusCalibrator(Evaluator("cpu", []), net)]
    """

    def __init__(self, evaluator: Evaluator, network: DCeLR) -> None:
        self.evaluator = evaluator
        self.network = network

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        own: list[np.ndarray] = []

        def collect(evaluator: Engine) -> None:
            output: dict = evaluator.state.output  # type: ignore[assignment]
            errors = np.linalg.norm(output["pred"].points - np.asarray(output["label"].cpu())[0], axis=1)
            own.append(errors / output["pred"].sigma)

        with self.evaluator.add_event_handler(Events.ITERATION_COMPLETED, collect):
            self.evaluator.run(engine.state.epoch)
        ratios, anchors = np.array(ranks.gather(own)), getattr(self.network, "anchors", None)
        added = np.isin(range(ratios.shape[1]), anchors.anchored if anchors else [])
        scale, of_added = radius_scales(ratios, added, float(self.network.radius_scale))
        self.network.radius_scale.fill_(scale)
        if anchors:
            anchors.radius_factor.fill_(of_added / scale)
