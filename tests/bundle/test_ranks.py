"""Two processes under torchrun, against one."""

import json
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.bundle import run

from monai_dental import ranks
from monai_dental.io.teeth.masks import write_mask
from tests.bundle.tiny import CEPH, TEETH
from tests.generated import toy_mask, write_shapes

TWO_GPUS = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")


@given(st.integers(1, 20), st.integers(1, 5))
def test_the_ranks_parts_cover_everything(count, size):
    def on_each(work):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WORLD_SIZE", str(size))
            return [(patch.setenv("RANK", str(rank)), list(work()))[1] for rank in range(size)]

    assert sorted(each for part in on_each(lambda: ranks.share(range(count))) for each in part) == list(range(count))
    assert all(on_each(lambda: ranks.validation_share(count)))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=TWO_GPUS)])
def test_two_ranks_train_one_model_and_score_as_one_process(device, command, tmp_path):
    films, photos = tmp_path / "films", tmp_path / "photos"
    write_shapes(films / "train", 11, seed=0)
    write_shapes(films / "valid", 3, seed=1)
    for index in range(5):
        write_mask(mask := toy_mask(missing=[index + 1]), photos / f"{index}.mask.png")
        PIL.Image.fromarray(200 * (mask > 0).astype("uint8")).save(photos / f"{index}.png")
    ceph = CEPH | {"batch_size": 2, "loss_def#finetune": "rle"}
    teeth = TEETH | {"network_def#encoder#name": "test_resnet", "batch_size": 2}
    where = ["--device", "cpu"] if device == "cpu" else []

    def training(task, data, settings):
        options = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        return ["train", task, data, "-o", tmp_path / task, "--epochs", 2, *options, *where]

    def scoring(folder):
        return [
            [
                "evaluate",
                "teeth",
                photos,
                "--split",
                "all",
                "--bundle",
                tmp_path / "teeth",
                "-o",
                folder / "scores.json",
                *where,
            ],
            [
                "ceph",
                films / "valid",
                "-o",
                folder,
                "--bundle",
                tmp_path / "ceph",
                "--force",
                "--formats",
                "json,csv",
                *where,
            ],
        ]

    commands = [training("ceph", films, ceph), training("teeth", photos, teeth), *scoring(tmp_path / "two")]
    script = Path(__file__).with_name("on_each_rank.py"), json.dumps([list(map(str, each)) for each in commands])
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", *script], check=True, timeout=300)

    for task in ("ceph", "teeth"):
        first, second = (
            torch.load(tmp_path / task / "runs" / f"rank{rank}.pt", "cpu", weights_only=True) for rank in (0, 1)
        )
        torch.testing.assert_close(first, second, rtol=0, atol=0)
    for arguments in scoring(tmp_path / "one"):
        command(*arguments)
    for name in ("scores.json", "summary.csv", "00.json", "01.json", "02.json"):
        assert (tmp_path / "one" / name).read_text() == (tmp_path / "two" / name).read_text()

    # Three validation films do not divide evenly. The saved weights are rounded, so the figures may differ a little.
    configs = [str(tmp_path / "ceph" / "configs" / name) for name in ("train.json", "evaluate.json")]
    folders = {"bundle_root": str(tmp_path / "ceph"), "dataset_dir": str(films), "output_dir": str(tmp_path / "one")}
    run(config_file=configs, logging_file=False, **folders)
    alone = dict(line.split(",") for line in (tmp_path / "one" / "metrics.csv").read_text().split())
    shared = json.loads((tmp_path / "ceph" / "configs" / "metadata.json").read_text())["eval_metrics"]
    assert shared["val_mre_mm"] == pytest.approx(float(alone["val_mre_mm"]), rel=0.005)
