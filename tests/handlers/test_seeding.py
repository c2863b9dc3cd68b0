from types import SimpleNamespace

from ignite.distributed import DistributedProxySampler
from monai.data import DataLoader, Dataset
from monai.transforms import Compose, RandGaussianNoise
from torch import zeros
from torch.utils.data import RandomSampler

from monai_dental.handlers import EpochSeeder


def test_a_loaders_workers_draw_anew_for_each_rank_and_epoch(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")

    def drawn(rank, epoch):
        monkeypatch.setenv("RANK", str(rank))
        noise = Compose([RandGaussianNoise(prob=1)])
        sampler = DistributedProxySampler(RandomSampler(range(2)), 2, rank)  # It seeds PyTorch alike on every rank.
        loader = DataLoader(Dataset([zeros(1)] * 2, noise), num_workers=1, sampler=sampler)
        EpochSeeder(noise, seed=0)(SimpleNamespace(state=SimpleNamespace(epoch=epoch)))
        return next(iter(loader)).item()

    first, *others = (drawn(*each) for each in ((0, 1), (1, 1), (0, 2)))
    assert (len({first, *others}), drawn(0, 1)) == (3, first)
