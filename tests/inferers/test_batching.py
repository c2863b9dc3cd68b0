import time
from functools import partial

import numpy as np
import PIL.Image
import pytest
import torch

from monai_dental import CephModel, ranks, read_result
from monai_dental.cli import options
from monai_dental.cli.ahead import ahead
from monai_dental.inferers.batching import Batching
from tests.generated import positions


def test_waiting_threads_share_a_batch_and_each_gets_its_own_answer():
    sizes = []

    def network(x):
        sizes.append(len(x))
        time.sleep(0.1)
        return 2 * x

    batching = Batching(network)
    jobs = [partial(batching, torch.tensor([[index]])) for index in range(12)]
    assert [each().item() for each in ahead(jobs, 4)] == list(range(0, 24, 2))
    assert (sum(sizes), 1 < max(sizes) <= 4) == (12, True)


def test_a_failed_batch_reaches_every_caller():
    def network(_):
        time.sleep(0.05)
        raise RuntimeError("out of memory")

    for job in ahead([partial(Batching(network), torch.zeros(1))] * 4, 4):
        with pytest.raises(RuntimeError, match="out of memory"):
            job()


def test_a_command_that_works_ahead_gives_the_same_results(command, film, tmp_path, monkeypatch):
    (folder := tmp_path / "films").mkdir()
    for index in range(3):
        PIL.Image.open(film).rotate(3 * index).save(folder / f"{index}.png")
    (folder / "1a.png").write_text("no picture")
    model = CephModel(device="cpu", fast=True, int8=False)
    alone = [positions(model.predict(folder / f"{index}.png")) for index in range(3)]
    model.at_once = 4
    monkeypatch.setattr(options, "load_model", lambda *_: model)
    status, printed, errors = command("ceph", folder, "-o", tmp_path / "out", "--formats", "json")
    assert (status, printed.startswith("3 done, 1 failed"), "1a.png" in errors) == (1, True, True)
    together = [positions(read_result(tmp_path / "out" / f"{index}.json")) for index in range(3)]
    assert np.allclose(together, alone, atol=0.05)


def test_a_gpu_gets_the_spare_cores_as_workers(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 16)
    assert [ranks.default_workers(device) for device in ("cpu", "cuda:1")] == [0, 12]
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    assert ranks.default_workers("cuda") == 3
