"""Learning a clinic's convention before the network's weights."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from ignite.engine import Engine, Events
from monai.networks import eval_mode

from monai_dental.inferers.landmarks import LandmarkInferer
from monai_dental.networks.nets.dcelr import DCeLR
from monai_dental.transforms.view import as_array

#: More films than this would hardly change the offsets.
_ENOUGH_FILMS = 40


class ConventionFitter:
    """Fit the network's convention to the training labels, before training and again after it.

    Training can remove an error that the first fit took for a convention, as when batch norm adapts to a new device.
    Attach it after whatever loads weights, and before whatever calibrates or saves them.

    Args:
        load: makes a case into a whole film that faces right, and its points.

    Example:
        >>> from monai_dental.transforms import Standardize
        >>> net = DCeLR(3, backbone="resnet18", hidden_size=32, num_heads=2)
        >>> handlers = [ConventionFitter(net, [], dict, LandmarkInferer((64, 64), Standardize()))]
    """

    def __init__(
        self, network: DCeLR, cases: Sequence[Mapping[str, Any]], load: Callable[..., Any], inferer: LandmarkInferer
    ) -> None:
        self.network = getattr(network, "module", network)
        self.cases = cases
        self.load = load
        self.inferer = inferer

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED(event_filter=lambda engine, _: engine.state.epoch == 0), self)
        engine.add_event_handler(Events.COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        rows = []
        with eval_mode(self.network):
            for film in map(self.load, self.cases[:: 1 + (len(self.cases) - 1) // _ENOUGH_FILMS]):
                found = self.inferer(film["image"][None].to(self.network.radius_scale.device), self.network).points
                rows.append((found @ [1, 1j], as_array(film["label"]) @ [1, 1j], as_array(film["evidence"])))
        found, labels, evidence = (torch.from_numpy(np.array(each)) for each in zip(*rows, strict=True))
        if anchors := self.network.anchors:
            evidence[:, anchors.anchored] = 0
        self.network.convention.fit(found, labels, evidence)
