"""Fitting the landmarks that fine-tuning adds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from ignite.engine import Engine, Events

from monai_dental.analysis.measurements import faces_left
from monai_dental.networks.nets.dcelr import DCeLR


class AnchorFitter:
    """Before training, fit the network's anchors to the training labels. Attach it after whatever loads weights.

    Example:
        >>> net = DCeLR(4, backbone="resnet18", hidden_size=32, num_heads=2, dense_coarse=True, anchored=[3])
        >>> cases = [{"label": np.array([[0, 0], [9, 0], [9, 9], [5, 5.0]])}]
        >>> AnchorFitter(net, cases, ["S", "N", "Me", "Ar"])(Engine(print))
        >>> bool(net.anchors.weights.any())
        True
    """

    def __init__(self, network: DCeLR, cases: Sequence[Mapping[str, Any]], landmarks: Sequence[str]) -> None:
        self.network = network
        self.cases = cases
        self.landmarks = landmarks

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self)

    def __call__(self, engine: Engine) -> None:
        if self.network.anchors is not None:
            labels = [(case["label"] * case.get("spacing", 1)) @ [1, 1j] for case in self.cases]
            labels = [
                -each.conj() if faces_left(dict(zip(self.landmarks, each, strict=True))) else each for each in labels
            ]
            self.network.anchors.fit(torch.from_numpy(np.array(labels)))
