"""Choosing and naming the device. GPUs are simulated here."""

from unittest.mock import MagicMock

import pytest
import torch
from torch.overrides import TorchFunctionMode

from monai_dental import InputError, ranks
from monai_dental.bundle.locate import choose_device
from monai_dental.cli.options import describe_device


class Gpu(TorchFunctionMode):
    """Makes tensors on the CPU whatever is asked for. Without kernels, it can do nothing else."""

    def __init__(self, kernels):
        self.kernels, self.asked = kernels, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if kwargs and "device" in kwargs:
            self.asked.append(kwargs.pop("device"))
        if not self.kernels and function is not torch.empty:
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore lines")
        return function(*args, **(kwargs or {}))


@pytest.fixture
def second_of_two(monkeypatch):
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


def test_a_gpu_without_kernels_is_refused(second_of_two):
    with Gpu(kernels=False), pytest.raises(InputError, match=r"cuda:1 cannot be used: .*no kernel image.*; .*cpu"):
        choose_device(None)


def test_a_device_that_cannot_compute_is_refused():
    with pytest.raises(InputError, match="meta cannot be used"):
        choose_device("meta")


def test_each_rank_takes_its_own_gpu_unless_one_is_named(second_of_two):
    with Gpu(kernels=True) as gpu:
        for device in (None, "cuda", torch.device("cuda"), "cuda:0", "cpu"):
            choose_device(device)
    assert gpu.asked == ["cuda:1", "cuda:1", "cuda:1", "cuda:0", "cpu"]


@pytest.mark.parametrize(
    ("device", "has_nccl", "count", "backend"),
    [("cuda", True, 2, "nccl"), ("cuda", True, 3, "gloo"), ("cuda", False, 2, "gloo"), ("cpu", True, 2, "gloo")],
)
def test_nccl_is_used_only_where_it_can_be(device, has_nccl, count, backend, second_of_two, monkeypatch):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(count))
    dist = MagicMock(is_initialized=lambda: False, is_nccl_available=lambda: has_nccl)
    monkeypatch.setattr(ranks, "dist", dist)
    monkeypatch.setattr(torch.cuda, "set_device", (chosen := []).append)
    ranks.join(device)
    assert (dist.init_process_group.call_args.args, chosen) == ((backend,), ["cuda:1"] * (device == "cuda"))


def test_a_gpu_is_named_with_its_model(monkeypatch):
    monkeypatch.setattr("monai_dental.bundle.locate.choose_device", torch.device)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "A card")
    assert describe_device("cuda:1") == "cuda:1, A card"


def test_apples_gpu_is_said_not_to_be_used(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert describe_device(None) == "cpu, as Apple's GPU (MPS) is not supported"


def test_a_run_names_its_device_once_and_not_among_the_failures(command, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for arguments, line in (
        (("teeth", tmp_path / "none.png"), "Device: cpu, as PyTorch sees no GPU"),
        (("train", "ceph", tmp_path / "none", "--set", "pretrained=false", "--device", "cpu"), "Device: cpu"),
    ):
        _, output, errors = command(*arguments, "-o", tmp_path / arguments[0])
        assert ([each for each in output.splitlines() if "Device" in each], errors.count("\n")) == ([line], 1)
