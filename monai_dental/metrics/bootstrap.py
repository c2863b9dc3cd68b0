"""Bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95 % interval."""

    value: float
    low: float
    high: float


def bootstrap(
    rows: torch.Tensor, statistic: Callable[[torch.Tensor], torch.Tensor], patients: Sequence[str], rounds: int = 1000
) -> Estimate:
    """A statistic of ``rows``, one for each image, with a percentile interval from resampling whole patients."""
    groups = [np.flatnonzero(np.array(patients) == patient) for patient in sorted(set(patients))]
    draws = np.random.default_rng(0).integers(len(groups), size=(rounds, len(groups)))
    values = torch.stack([statistic(rows[np.concatenate([groups[index] for index in draw])]) for draw in draws])
    low, high = values.double().nanquantile(torch.tensor([0.025, 0.975], dtype=torch.float64)).tolist()
    return Estimate(float(statistic(rows)), low, high)
