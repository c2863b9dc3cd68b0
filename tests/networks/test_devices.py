"""A tensor made on the wrong device fails on ``meta`` as it would on a GPU."""

import pytest
import torch

from monai_dental.losses import DCeLRLoss, TeethSEGLoss
from monai_dental.networks import DCeLR, TeethSEG, TimmEncoder
from tests.needs import GPU

DEVICES = ["meta", GPU]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("options", [{}, {"dense_coarse": True, "patch_size": 3, "denoising": [1]}])
def test_landmarks(device, options):
    network = DCeLR(3, backbone="test_resnet", hidden_size=16, num_heads=2, **options).to(device)
    truth = torch.rand(2, 3, 2, device=device)
    assert DCeLRLoss().to(device)(network(torch.rand(2, 1, 64, 64, device=device), truth), truth).device.type == device


@pytest.mark.parametrize("device", DEVICES)
def test_teeth(device):
    network = TeethSEG(TimmEncoder("test_resnet", [1, 2, 3]), 16, 16, 2, 1, 2, 1, skip_width=8, five_views=True).to(
        device
    )
    image = torch.rand(2, 3, 64, 64, device=device)
    targets = torch.zeros(2, 5, 64, 64, device=device)
    assert TeethSEGLoss(dice_weight=1)(network(image), targets).device.type == device
