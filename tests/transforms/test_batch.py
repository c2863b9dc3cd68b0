import pytest
import torch

from monai_dental.networks.blocks.positions import cell_centres
from monai_dental.transforms import RandVaryBatchd
from tests.needs import GPU


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("seed", range(3))
def test_each_point_stays_on_its_spot_in_the_image_and_the_mask(device, seed):
    torch.manual_seed(seed)
    size = torch.tensor([96, 64], device=device)
    points = (0.25 + 0.5 * torch.rand(8, 1, 2, device=device)) * size
    pixels = cell_centres(torch.empty(64, 96, device=device)) * size - 0.5
    spots = (-((pixels - points) ** 2).sum(-1) / 18).exp().view(8, 1, 64, 96)
    places = pixels.T.reshape(1, 2, 64, 96).expand(8, -1, -1, -1).round().byte()  # Each pixel holds its own x and y.

    transform = RandVaryBatchd("points", "mask").set_random_state(seed)
    varied = transform({"image": spots, "mask": places, "points": points})

    assert (varied["points"] - points).norm(dim=-1).mean() > 1
    weights = (varied["image"] - varied["image"].amax((2, 3), keepdim=True) / 3).relu()
    centres = weights.flatten(2) @ pixels / weights.sum((2, 3))[..., None]
    assert torch.allclose(centres, varied["points"], atol=0.4)
    x, y = varied["points"][:, 0].round().long().T
    under = varied["mask"][torch.arange(8), :, y, x]
    assert (under - points[:, 0].round()).abs().max() <= 1


def test_missing_points_stay_missing_and_images_stay_standard():
    images = torch.stack([torch.linspace(-1.7, 1.7, 32).expand(3, 32, 32), torch.zeros(3, 32, 32)])
    varied = RandVaryBatchd("label")({"image": images, "label": torch.tensor([[[9, 9], [torch.nan] * 2]] * 2)})
    assert varied["label"].isnan().any(-1).tolist() == [[False, True]] * 2
    assert varied["image"].mean((1, 2, 3)).tolist() == pytest.approx([0, 0], abs=1e-4)
    assert varied["image"].std((1, 2, 3)).tolist() == pytest.approx([1, 0], abs=0.15)
