"""Calibrating ``radius95`` on images that the network was not trained on."""

import math

import numpy as np
from ignite.engine import Engine, Events
from monai.engines import Evaluator

from monai_dental.networks.nets.dcelr import DCeLR


def conformal_quantile(scores: np.ndarray, coverage: float = 0.95) -> float:
    """The score that a new one stays within with at least this probability; the highest, if there are too few."""
    return float(np.sort(scores)[min(math.ceil((len(scores) + 1) * coverage), len(scores)) - 1])


class RadiusCalibrator:
    """When training completes, validate once more and set the network's ``radius_scale`` from that.

    The network's sigma is learned on training images, where it errs less than on new ones. The scale is the multiple
    of sigma that holds 95 % of the validation points. Attach this before the handler that saves the weights.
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
            errors = np.linalg.norm(output["pred"].points - output["label"][0].cpu().numpy(), axis=1)
            ratios.extend((errors / output["pred"].sigma)[~np.isnan(errors)])

        with self.evaluator.add_event_handler(Events.ITERATION_COMPLETED, collect):
            self.evaluator.run(engine.state.epoch)
        self.network.radius_scale.fill_(conformal_quantile(np.array(ratios)))
