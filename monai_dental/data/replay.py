"""Keeping a GPU busy when augmentation is slower than the network."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from monai.data import DataLoader
from monai.transforms import Randomizable

Batch = dict[str, torch.Tensor]


class ReplayLoader(DataLoader):
    """A ``DataLoader`` that trains on each augmented sample several times, as in Choi et al.'s data echoing (2019).

    The latest samples stay on the device. Each new batch is followed by others, drawn from those at random.

    Args:
        repeats: how many batches each new one makes. With 1, this is MONAI's own loader.
        keep: how many samples stay. They are dictionaries, of which only the tensors are kept, each in one shape.
        device: where they stay.
        vary: changes each batch that is drawn from them, such as ``RandVaryBatchd``.

    Example:
        >>> loader = ReplayLoader([{"image": torch.rand(2)} for _ in range(8)], batch_size=4, repeats=3)
        >>> len(loader), len(list(loader))
        (6, 6)
    """

    def __init__(
        self,
        dataset: Any,
        repeats: int = 1,
        keep: int = 2048,
        device: str | torch.device = "cpu",
        vary: Callable[[Batch], Batch] = dict,
        **kwargs: Any,
    ) -> None:
        super().__init__(dataset, **kwargs)
        if repeats < 1 or keep < (self.batch_size or 1):
            raise ValueError(f"repeats must be at least 1 and keep must hold a batch, got {repeats} and {keep}.")
        self.repeats, self.keep, self.device, self.vary = repeats, keep, device, vary
        self._kept: Batch = {}
        self._seen = 0

    def __len__(self) -> int:
        return super().__len__() * self.repeats

    def __iter__(self) -> Any:
        return super().__iter__() if self.repeats == 1 else self._replayed(super().__iter__())

    def _replayed(self, batches: Iterator[dict[str, Any]]) -> Iterator[Batch]:
        if isinstance(self.vary, Randomizable):
            self.vary.set_random_state(int(torch.randint(2**31, ())))
        for batch in batches:
            new = {key: each.to(self.device, non_blocking=True) for key, each in batch.items() if torch.is_tensor(each)}
            count = self._store(new)
            yield new
            for _ in range(self.repeats - 1):
                chosen = torch.randperm(min(self._seen, self.keep), device=self.device)[:count]
                yield self.vary({key: each[chosen] for key, each in self._kept.items()})

    def _store(self, batch: Batch) -> int:
        """Put a batch in place of the oldest samples, and return its size."""
        count = len(next(iter(batch.values())))
        places = torch.arange(self._seen, self._seen + count, device=self.device) % self.keep
        for key, each in batch.items():
            if key not in self._kept:
                self._kept[key] = each.new_empty((self.keep, *each.shape[1:]))
            self._kept[key][places] = each
        self._seen += count
        return count
