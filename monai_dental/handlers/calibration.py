"""Calibrating ``radius95`` on images that the network was not trained on."""

import numpy as np
from ignite.engine import Engine, Events
from monai.engines import Evaluator
from scipy.stats import binom

from monai_dental import ranks
from monai_dental.networks.nets.dcelr import DCeLR


def tolerance_limit(scores: np.ndarray, coverage: float = 0.95, confidence: float = 0.9) -> float:
    """A score that, with this confidence, holds at least the share ``coverage`` of new ones; at most the highest.

    The plain quantile of a few validation films would fall short of its coverage half of the time.
    """
    return float(np.sort(scores)[min(int(binom.ppf(confidence, len(scores), coverage)), len(scores) - 1)])


class RadiusCalibrator:
    """When training completes, validate once more and set the network's ``radius_scale`` from that.

    The network's sigma is learned on training images, where it errs less than on new ones. The scale is the multiple
    of sigma that holds 95 % of points, as far as the validation films show.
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
        ratios: list[float] = []

        def collect(evaluator: Engine) -> None:
            output: dict = evaluator.state.output  # type: ignore[assignment]
            errors = np.linalg.norm(output["pred"].points - np.asarray(output["label"].cpu())[0], axis=1)
            ratios.extend((errors / output["pred"].sigma)[~np.isnan(errors)])

        with self.evaluator.add_event_handler(Events.ITERATION_COMPLETED, collect):
            self.evaluator.run(engine.state.epoch)
        self.network.radius_scale.fill_(tolerance_limit(np.array(ranks.gather(ratios))))
