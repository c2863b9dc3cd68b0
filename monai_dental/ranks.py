"""Sharing work between the processes that ``torchrun`` starts. All of it also works in a lone process."""

import atexit
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

T = TypeVar("T")


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def default_device() -> str:
    """This process's CUDA GPU, if there is one. Apple's MPS is not used: it lacks float64, which points are in."""
    if not torch.cuda.is_available():
        return "cpu"
    return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"


def default_workers(device: str | torch.device) -> int:
    """How many processes prepare samples. On a CPU they would only take cores from the network."""
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return 0 if torch.device(device).type == "cpu" else min(max(cores - 1, 0), 12)


def own_device(device: str) -> str:
    """Among several ranks, a bare ``cuda`` stands for this one's GPU. PyTorch would give all of them the first."""
    return default_device() if device == "cuda" and world_size() > 1 and torch.cuda.is_available() else device


def join(device: str = "cpu") -> None:
    """Connect to the other ranks, to exchange what lives on this device."""
    if world_size() > 1 and not dist.is_initialized():
        if on_gpu := torch.device(device).type == "cuda":
            torch.cuda.set_device(own_device(str(device)))
        # Windows has no NCCL, and NCCL refuses two ranks on one GPU.
        one_each = on_gpu and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) <= torch.cuda.device_count()
        backend = "nccl" if one_each and dist.is_nccl_available() else "gloo"
        # One rank's share of a large batch can take far longer than another's.
        dist.init_process_group(backend, timeout=timedelta(hours=24))
        atexit.register(dist.destroy_process_group)


def share(items: Sequence[T]) -> Sequence[T]:
    """This rank's part. Together the parts hold each item once."""
    return items[rank() :: world_size()]


def gather(own: Sequence[T]) -> list[T]:
    """On every rank, one outcome for each item that ``share`` dealt out, in the items' order."""
    if world_size() == 1:
        return list(own)
    join()
    parts: list[Any] = [None] * world_size()
    dist.all_gather_object(parts, list(own))
    return [part[index] for index in range(max(map(len, parts))) for part in parts if index < len(part)]


def validation_share(count: int) -> Sequence[int]:
    """The indices that this rank validates. None is repeated to even the parts out, which would bias the metrics.

    An evaluator without images would leave the others waiting, so with fewer images than ranks, all take them all.
    """
    return range(count) if count < world_size() else share(range(count))


def synchronised(module: torch.nn.Module) -> torch.nn.Module:
    """The module, with its gradients averaged over the ranks. Its parameters stay the same objects."""
    if not dist.is_initialized() or not any(each.requires_grad for each in module.parameters()):
        return module
    return DistributedDataParallel(module, find_unused_parameters=True)  # Some ablations leave layers unused.
