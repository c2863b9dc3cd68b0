"""Handlers that shape a training run."""

import torch
from ignite.engine import Engine, Events
from monai.engines import IterationEvents, SupervisedTrainer
from monai.transforms import Compose

from monai_dental import ranks


class GradientClipper:
    """Clip the norm of the gradients before each optimiser step.

    Example:
        >>> handlers = [GradientClipper(max_norm=5)]
    """

    def __init__(self, max_norm: float) -> None:
        self.max_norm = max_norm

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(IterationEvents.BACKWARD_COMPLETED, self)

    def __call__(self, engine: SupervisedTrainer) -> None:
        if engine.amp and engine.scaler is not None:
            engine.scaler.unscale_(engine.optimizer)
        parameters = [parameter for group in engine.optimizer.param_groups for parameter in group["params"]]
        torch.nn.utils.clip_grad_norm_(parameters, self.max_norm)


class EpochSeeder:
    """Seed each epoch by its number and the rank, so that neither a resumed run nor a rank repeats augmentations.

    Example:
        >>> handlers = [EpochSeeder(Compose(), seed=0)]
    """

    def __init__(self, transform: Compose, seed: int) -> None:
        self.transform = transform
        self.seed = seed

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_STARTED, self)

    def __call__(self, engine: Engine) -> None:
        seed = (self.seed * 100_003 + engine.state.epoch + 7919 * ranks.rank()) % 2**32
        torch.manual_seed(seed)  # A loader's workers draw their seeds from this, and seed the transform again.
        self.transform.set_random_state(seed)


class BufferSync:
    """Give every rank the first one's batch norm statistics after each epoch, before anything validates or saves.

    Example:
        >>> handlers = [BufferSync(torch.nn.BatchNorm2d(4))]
    """

    def __init__(self, network: torch.nn.Module) -> None:
        self.network = network

    def attach(self, engine: Engine) -> None:
        if ranks.world_size() > 1:
            engine.add_event_handler(Events.EPOCH_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        for buffer in self.network.buffers():
            torch.distributed.broadcast(buffer, 0)
