from types import SimpleNamespace

import numpy as np
import pytest
import torch
from ignite.engine import Engine

from monai_dental.handlers import ConventionFitter
from monai_dental.networks import DCeLR

FACE = np.array([[0, 0], [100, 0], [100, 100], [0, 100.0]])


@pytest.mark.parametrize(("epoch", "while_training"), [(0, -4), (1, 0)], ids=["fresh", "resumed"])
def test_an_error_that_training_removes_does_not_stay_in_the_convention(epoch, while_training):
    network, error, seen = DCeLR(4, backbone="resnet18", hidden_size=32, num_heads=2), np.array([4.0, 0]), []

    def offsets():
        return network.convention(torch.tensor(FACE).float()[None])[0].numpy()

    def train(*_):
        seen.append(offsets()[0, 0])
        error[:] = 0

    films = [{"image": torch.zeros(1), "label": FACE, "evidence": np.ones(4)}] * 8
    engine = Engine(train)
    engine.load_state_dict({"epoch": epoch, "epoch_length": 1, "max_epochs": 2})
    ConventionFitter(network, films, dict, lambda *_: SimpleNamespace(points=FACE + error + offsets())).attach(engine)
    engine.run([0])
    assert seen[0] == pytest.approx(while_training, abs=0.1)
    assert offsets() == pytest.approx(0, abs=0.1)
