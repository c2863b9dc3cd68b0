import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from monai_dental.transforms import RandBlend
from monai_dental.transforms.blend import blend

WIDTH, HEIGHT = 150, 120
PLACES = np.array([(x, y) for x in (35, 75, 115) for y in (30, 60, 90)])


def spots(seed):
    """A sample with a Gaussian spot at each point, in a channel of its own."""
    rng = np.random.default_rng(seed)
    points = PLACES + rng.uniform(-5, 5, 2) + rng.uniform(-4, 4, PLACES.shape)
    ys, xs = np.indices((HEIGHT, WIDTH))
    image = np.exp(-((xs - points[:, 0, None, None]) ** 2 + (ys - points[:, 1, None, None]) ** 2) / 8)
    return {"image": torch.tensor(image).float(), "label": torch.tensor(points).float()}


@given(st.integers(0, 9999), st.floats(0, 1))
def test_the_points_stay_on_their_spots(seed, share):
    blended = blend(spots(seed), spots(seed + 1), torch.full((2, 2), share))
    weights = blended["image"].numpy()
    centres = np.einsum("khw,chw->kc", weights, np.indices((HEIGHT, WIDTH))[::-1]) / weights.sum((1, 2))[:, None]
    errors = np.abs(centres - blended["label"].numpy())  # Bending also moves a spot's centroid off its peak a little.
    assert errors.mean() < 0.17
    assert errors.max() < 0.6


def test_each_part_shows_its_share_of_the_other():
    sample, other = spots(0), spots(1)
    sample["image"][:], other["image"][:] = 0, 10
    row = blend(sample, other, torch.tensor([[0.0, 0, 1, 1]]))["image"][0, HEIGHT // 2]
    assert row[[30, 120]].tolist() == pytest.approx([0, 10], abs=0.01)


def test_a_point_that_either_lacks_is_missing_and_too_few_leave_the_sample_alone():
    sample, other = spots(0), spots(1)
    sample["label"][0] = other["label"][4] = torch.nan
    blended = blend(sample, other, torch.ones(2, 2))
    assert blended["label"].isnan().any(1).nonzero().ravel().tolist() == [0, 4]
    assert blended["image"].isfinite().all()
    other["label"][:5] = torch.nan
    assert blend(sample, other, torch.ones(2, 2)) is sample


@pytest.mark.parametrize(("prob", "size", "changed"), [(0, 3, False), (1, 1, False), (1, 3, True)])
def test_a_batch_is_blended_with_the_given_probability(prob, size, changed):
    batch = [spots(seed) for seed in range(size)]
    images = RandBlend(prob)(batch)["image"]
    assert [not torch.equal(image, each["image"]) for image, each in zip(images, batch, strict=True)] == [
        changed
    ] * size
