import numpy as np
import pytest
import torch

from monai_dental.inferers import LandmarkInferer


class Spots(torch.nn.Module):
    """Finds five spots by their grey levels. A decoy in view draws the last one away, with little support."""

    radius_scale = 1.0

    def forward(self, x):
        def find(level):
            return ((x[0, 0] - level).abs() < 1).nonzero().flip(1).float().median(0).values

        rows = [[*find(level), 1, 1, 1] for level in (40, 80, 120, 160) * 3 + (200,)]
        if (x > 245).sum() > 50:
            rows[-1] = [*find(250), 1, 1, 0.1]
        return torch.tensor([rows])


def test_a_stray_point_does_not_hold_the_crop_open():
    points = np.array([(150, 40), (250, 40), (150, 140), (250, 140), (200, 90), (30, 260)])
    image = torch.zeros(1, 1, 300, 300)
    for (x, y), level in zip(points, (40, 80, 120, 160, 200, 250), strict=True):
        image[..., y - 8 : y + 9, x - 8 : x + 9] = level
    found = LandmarkInferer((300, 300), lambda each: each)(image, Spots()).points
    assert np.abs(found[-5:] - points[:5]).max() < 2


@pytest.mark.parametrize(("jitter", "passes"), [(0, 3), (8, 5)])
def test_crops_stop_once_they_agree(jitter, passes):
    image, network, seen = torch.zeros(1, 1, 300, 300), Spots(), []
    for (x, y), level in zip([(50, 50), (250, 50), (50, 250), (250, 250), (150, 150)], range(40, 201, 40), strict=True):
        image[..., y - 8 : y + 9, x - 8 : x + 9] = level

    def shaken(module, inputs, output):
        seen.append(output)
        return output + torch.tensor([jitter * (len(seen) > 2) * (-1) ** len(seen), 0, 0, 0, 0])

    network.register_forward_hook(shaken)
    LandmarkInferer((300, 300), lambda each: each, agree_within=0.005)(image, network)
    assert len(seen) == passes
