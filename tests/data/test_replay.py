import pytest
import torch

from monai_dental.data import ReplayLoader
from monai_dental.transforms import RandVaryBatchd
from tests.needs import GPU

SAMPLES = [{"image": torch.full((2,), index), "label": torch.tensor(-index), "name": "a"} for index in range(23)]


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_each_new_batch_is_followed_by_draws_from_the_latest_samples(device):
    torch.manual_seed(0)
    loader, seen, older = ReplayLoader(SAMPLES, repeats=3, keep=10, device=device, batch_size=4), [], 0
    for _ in range(2):
        batches = list(loader)
        assert len(batches) == len(loader) == 18
        for index, batch in enumerate(batches):
            drawn = batch["image"][:, 0].tolist()
            assert (batch["label"].device.type, (-batch["label"]).tolist()) == (device, drawn)
            if index % 3 == 0:
                seen += drawn
            assert len(set(drawn)) == len(drawn) > 2
            assert set(drawn) <= set(seen[-10:])
            older += len(set(drawn) - set(seen[-4:]))
    assert (seen, older > 20) == (2 * list(range(23)), True)


def test_without_repeats_it_is_monais_loader():
    assert [batch["name"] for batch in ReplayLoader(SAMPLES[:3], batch_size=2)] == [["a", "a"], ["a"]]


@pytest.mark.parametrize("options", [{"repeats": 0}, {"repeats": 2, "keep": 3}])
def test_settings_that_cannot_work_are_refused(options):
    with pytest.raises(ValueError, match="repeats must be at least 1 and keep must hold a batch"):
        ReplayLoader(SAMPLES, batch_size=4, **options)


def test_drawn_batches_vary_and_follow_the_seed():
    def images(seed):
        torch.manual_seed(seed)
        samples = [{"image": torch.arange(64.0).view(1, 8, 8)}]
        return [each["image"].tolist() for each in ReplayLoader(samples, repeats=3, keep=1, vary=RandVaryBatchd())]

    new, second, third = images(0)
    assert new != second != third
    assert images(0) == [new, second, third] != images(1)
