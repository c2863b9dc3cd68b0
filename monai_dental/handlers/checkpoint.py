"""Saving a run so that it can be resumed, and saving its result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from ignite.engine import Engine, Events
from ignite.handlers import Checkpoint
from monai.handlers import CheckpointLoader

from monai_dental import ranks
from monai_dental.io.files import replacing


class ResumableCheckpoint:
    """Write the run's state to one file after each ``interval`` epochs, atomically; with ``resume``, start from it.

    It joins ignite's ``Checkpoint`` to MONAI's ``CheckpointLoader``, and adds the engine to the ``state`` of both.

    Example:
        >>> engine = Engine(lambda engine, batch: None)
        >>> ResumableCheckpoint("runs/checkpoint.pt", {"network": torch.nn.Linear(2, 2)}).attach(engine)
        >>> _ = engine.run([0], max_epochs=2)
        >>> sorted(torch.load("runs/checkpoint.pt", weights_only=True))
        ['network', 'trainer']
    """

    def __init__(self, path: str, state: Mapping[str, Any], resume: bool = False, interval: int = 1) -> None:
        self.path = Path(path)
        self.state = state
        self.resume = resume
        self.interval = interval

    def attach(self, engine: Engine) -> None:
        if self.resume:
            CheckpointLoader(str(self.path), self._with(engine), map_location="cpu").attach(engine)  # type: ignore[arg-type]
        if ranks.rank() == 0:
            engine.add_event_handler(Events.EPOCH_COMPLETED(every=self.interval), self)

    def __call__(self, engine: Engine) -> None:
        Checkpoint(self._with(engine), self._save)(engine)

    def _save(self, checkpoint: Mapping[str, Any], *_: Any) -> None:
        """With ignite's ``DiskSaver``, the old file goes before the new one is there, and all ranks must call."""
        with replacing(self.path) as temporary:
            torch.save(checkpoint, temporary)

    def _with(self, engine: Engine) -> Any:
        return {**self.state, "trainer": engine}


class WeightsSaver:
    """When training completes, write the network's weights as float16, which halves the file.

    Example:
        >>> WeightsSaver("model.pt", torch.nn.Linear(2, 2))(Engine(print))
        >>> torch.load("model.pt", weights_only=True)["weight"].dtype
        torch.float16
    """

    def __init__(self, path: str, network: torch.nn.Module) -> None:
        self.path = Path(path)
        self.network = network

    def attach(self, engine: Engine) -> None:
        if ranks.rank() == 0:
            engine.add_event_handler(Events.COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        def small(tensor: torch.Tensor) -> torch.Tensor:
            fits = tensor.is_floating_point() and tensor.abs().max() <= torch.finfo(torch.float16).max
            return tensor.to("cpu", torch.float16 if fits else tensor.dtype)

        with replacing(self.path) as temporary:
            torch.save({name: small(tensor) for name, tensor in self.network.state_dict().items()}, temporary)
