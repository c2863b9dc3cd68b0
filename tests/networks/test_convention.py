import numpy as np
import pytest
import torch

from monai_dental.losses import DCeLRLoss
from monai_dental.networks import DCeLR
from monai_dental.networks.blocks.convention import Convention


def films(rng, count, face, offsets):
    """Faces of any size and turn, in mm, and their labels by a rater with these offsets and 0.5 mm of noise."""
    scales = rng.uniform(2, 9, (count, 1)) * np.exp(1j * rng.uniform(-0.3, 0.3, (count, 1)))
    found = scales * face + rng.uniform(0, 900, (count, 1))
    noise = rng.normal(0, 0.5, (count, len(face), 2)) @ [1, 1j]
    return torch.tensor(found), torch.tensor(found + scales * (offsets + noise)), torch.tensor(scales)


def in_mm(convention, found, scales):
    return (torch.view_as_complex(convention(torch.view_as_real(found))) / scales).numpy()


@pytest.mark.parametrize("seed", range(5))
def test_a_few_labels_move_the_points_that_a_clinic_means_elsewhere_and_leave_the_rest(seed):
    rng = np.random.default_rng(seed)
    face, offsets = rng.normal(0, 35, (19, 2)) @ [1, 1j], np.array([6j, 3 - 2j] + 17 * [0])
    found, labels, _ = films(rng, 8, face, offsets)
    labels[0, 5] += 400  # A slip of the hand.
    labels[:, 6] = labels[1, 0] = torch.nan
    (convention := Convention(19)).fit(found, labels, torch.ones(8, 19))

    new, _, scales = films(rng, 3, face, offsets)
    learnt = in_mm(convention, new, scales)
    assert np.abs(learnt - offsets).max() < 0.7
    assert not learnt[:, 6].any()


def test_a_second_fit_adds_only_what_the_first_left():
    rng = np.random.default_rng(0)
    face, offsets = rng.normal(0, 35, (19, 2)) @ [1, 1j], np.array([6j] + 18 * [0])
    found, labels, scales = films(rng, 8, face, offsets)
    convention = Convention(19)
    for _ in range(2):
        convention.fit(found + scales * torch.tensor(in_mm(convention, found, scales)), labels, torch.ones(8, 19))
    assert np.abs(in_mm(convention, found, scales) - offsets).max() < 0.7


def test_the_offsets_move_the_points_and_cost_the_network_no_loss():
    torch.manual_seed(0)
    network = DCeLR(3, backbone="test_resnet", hidden_size=16, num_heads=2, dense_coarse=True, patch_size=3).eval()
    images, truth, loss = torch.rand(2, 1, 64, 64), 64 * torch.rand(2, 3, 2), DCeLRLoss()
    before = network(images, truth)
    network.convention.face.normal_()
    network.convention.offsets.normal_()
    after = network(images, truth)
    moved = after["points"][..., :2] - before["points"][..., :2]
    assert moved.abs().max() > 1
    assert loss(after, truth + moved).item() == pytest.approx(loss(before, truth).item(), rel=1e-4)


def test_weights_without_a_convention_have_none():
    convention = Convention(3)
    convention.offsets.normal_()
    convention.load_state_dict({})
    assert not convention.offsets.any()
