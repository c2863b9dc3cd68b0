from copy import deepcopy

import pytest
import torch
from torch import nn

from monai_dental.optimizers import Muon, orthogonalised


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(8, 32, 3), nn.ReLU(), nn.Conv2d(32, 2, 1)).to(memory_format=torch.channels_last)


def step(net, optimizer):
    images = torch.randn(8, 8, 6, 6, generator=torch.Generator().manual_seed(1))

    def loss():
        optimizer.zero_grad()
        (value := (net(images) - images[:, :2, 1:-1, 1:-1]).square().mean()).backward()
        return value

    return optimizer.step(loss).item()


@pytest.mark.parametrize("shape", [(32, 90), (90, 32)])
def test_singular_values_come_near_one_and_the_directions_stay(shape):
    matrix = 1e-4 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    turned = left.T @ orthogonalised(matrix) @ right.T
    assert (turned.diag() - 1).abs().max() < 0.35
    assert (turned - turned.diag().diag()).abs().max() < 1e-3


def test_a_gradient_of_rank_one_or_of_nothing_gives_a_bounded_step():
    assert torch.linalg.matrix_norm(orthogonalised(torch.ones(256, 2304)), 2) < 1.35
    assert not orthogonalised(torch.zeros(32, 32)).any()


def test_small_parameters_step_as_under_adamw_and_kernels_do_not():
    ours, theirs = network(), network()
    step(ours, Muon(ours.parameters(), 0.01))
    step(theirs, torch.optim.AdamW(theirs.parameters(), 0.01))
    same = [torch.allclose(*pair, atol=1e-6) for pair in zip(ours.parameters(), theirs.parameters(), strict=True)]
    assert same == [False, True, True, True]


def test_it_learns_and_goes_on_from_a_checkpoint():
    net = network()
    optimizer = Muon(net.parameters(), 0.02)
    losses = [step(net, optimizer) for _ in range(40)]
    assert losses[-1] < losses[0] / 5
    resumed = Muon((copy := deepcopy(net)).parameters(), 1.0)
    resumed.load_state_dict(deepcopy(optimizer.state_dict()))
    assert [step(copy, resumed) for _ in range(3)] == [step(net, optimizer) for _ in range(3)]
