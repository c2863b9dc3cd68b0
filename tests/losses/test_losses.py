import math

import pytest
import torch
from torch.nn import functional as F

from monai_dental.losses import DCeLRLoss, RLELoss, TeethSEGLoss
from monai_dental.losses.rle import RealNVP
from monai_dental.networks.nets.teethseg import TURNED


def test_the_flow_is_a_density():
    torch.manual_seed(0)
    flow = RealNVP()
    for parameter in flow.parameters():
        torch.nn.init.normal_(parameter, std=0.08)
    steps = torch.arange(-10, 10, 0.1)
    with torch.no_grad():
        assert flow(torch.cartesian_prod(steps, steps)).exp().sum().item() * 0.01 == pytest.approx(1, abs=0.01)


def test_rle_is_laplace_plus_the_flow():
    estimate, truth, error = torch.tensor([0.0, 0.0, 0.5, 2.0]), torch.tensor([1.0, -1.0]), torch.tensor([2.0, -0.5])
    laplace = math.log(1) + 2 + math.log(4) + 0.5
    assert RLELoss(flow=False)(estimate, truth).item() == pytest.approx(laplace)
    loss = RLELoss()
    assert loss(estimate, truth).item() == pytest.approx(laplace + math.log(0.5 * 2) - loss.flow(error).item())


def test_a_missing_point_counts_for_nothing():
    outputs = {"size": torch.tensor([64.0, 64]), "heatmap": torch.randn(1, 1, 4, 4), "dense": torch.randn(1, 3, 8, 8)}
    outputs |= {"coarse": torch.rand(1, 3, 4) + 0.1, "fine": torch.rand(2, 1, 1, 3, 4) + 0.1}
    truth, loss = torch.rand(1, 3, 2) * 64, DCeLRLoss()
    truth[0, 2] = torch.nan
    fewer = outputs | {
        "dense": outputs["dense"][:, :2],
        "coarse": outputs["coarse"][:, :2],
        "fine": outputs["fine"][..., :2, :],
    }
    assert torch.allclose(loss(outputs, truth), loss(fewer, truth[:, :2]))


@pytest.mark.parametrize("side", [8, 4])
def test_the_two_part_loss_is_equations_3_and_4(side):
    logits, targets = torch.randn(2, 23, side, side), torch.zeros(2, 3, 8, 8)
    targets[:, 0] = positions = torch.randint(17, (2, 8, 8))
    full = F.interpolate(logits, (8, 8))
    teeth = F.cross_entropy(full[:, 2:18], positions - 1, ignore_index=-1)
    foreground = F.cross_entropy(full[:, :2], (positions > 0).long())
    loss = TeethSEGLoss(contact_weight=0, view_weight=0)
    assert torch.allclose(loss(logits, targets), teeth + foreground)
    targets[:, 2] = TURNED
    assert torch.allclose(loss(logits, targets), foreground)
