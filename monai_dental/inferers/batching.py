"""Joining the passes of several threads into batches."""

from concurrent.futures import Future
from queue import SimpleQueue
from threading import Lock
from typing import Any

import torch
from torch import nn


class Batching:
    """A network that threads may call at once, each with one input of the same size.

    Whoever finds it idle runs all that is waiting. So batches grow while the device is busy, and nobody waits for one
    to fill.
    """

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self._waiting = SimpleQueue[tuple[torch.Tensor, Future[torch.Tensor]]]()
        self._running = Lock()

    def __call__(self, x: torch.Tensor) -> Any:
        self._waiting.put((x, answer := Future[torch.Tensor]()))
        with self._running:
            if not answer.done():
                inputs, answers = zip(*(self._waiting.get() for _ in range(self._waiting.qsize())), strict=True)
                try:
                    for each, output in zip(answers, self.module(torch.cat(inputs)).split(1), strict=True):
                        each.set_result(output)
                except Exception as error:  # Every caller in the batch has to hear of it.
                    for each in answers:
                        each.set_exception(error)
        return answer.result()
