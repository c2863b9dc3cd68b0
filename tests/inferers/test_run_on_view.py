import torch
from monai.transforms import NormalizeIntensity

from monai_dental.inferers.views import run_on_view
from monai_dental.transforms.view import View


def test_normalising_in_place_leaves_the_callers_image_alone():
    image = 255 * torch.rand(3, 8, 8)
    before = image.clone()
    output = run_on_view(torch.nn.Identity(), image, View.identity((8, 8)), NormalizeIntensity(channel_wise=True))
    assert torch.equal(image, before)
    assert abs(output.mean()) < 1e-4
