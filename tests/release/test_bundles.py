"""The tiny bundles that each release fine-tuned, against what that release found with them."""

import shutil
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import PIL.Image
import pytest
import torch
from monai import bundle as stock

from monai_dental import CephModel, TeethModel, train
from tests.release.programs import run
from tests.release.values import ANALYSED, RELEASES, differences, lenient, read_json

pytestmark = pytest.mark.usefixtures("folder")
each_release = pytest.mark.parametrize("release", RELEASES)
each_task = pytest.mark.parametrize("task", ["ceph", "teeth"])
FLOATS = ("--no-int8", "--device", "cpu")


def weights(bundle):
    return torch.load(Path(bundle, "models", "model.pt"), weights_only=True)


def assert_as_released(task, output):
    found, released = (read_json(Path(each, "00.json")) for each in (output, f"predictions/{task}"))
    assert differences(found, released, within=0.02, free={*ANALYSED, "teeth"}) == []
    if task == "teeth":
        assert differences(found["teeth"], released["teeth"], within=3) == []
        masks = [np.array(PIL.Image.open(Path(each, "00.mask.png"))) for each in (output, "predictions/teeth")]
        assert (masks[0] != masks[1]).sum() <= 10 < 1000 < np.count_nonzero(masks[1])


def distance_from_release(task, bundle):
    """The largest move of a landmark in pixels, or the percentage of pixels that changed between tooth and none."""
    model = (CephModel if task == "ceph" else TeethModel)(lenient(Path(bundle)), "cpu", int8=False)
    result = model.predict(f"inputs/{task}/00.png", force=True)
    if task == "teeth":
        return 100 * np.mean((result.mask > 0) != (np.array(PIL.Image.open("predictions/teeth/00.mask.png")) > 0))
    released = [(each["x"], each["y"]) for each in read_json("predictions/ceph/00.json")["landmarks"]]
    return np.abs(np.subtract([(each.x, each.y) for each in result.landmarks], released)).max()


@each_release
@each_task
def test_it_predicts_and_scores_as_it_did_and_then_runs_under_monais_runner(task):
    bundle, data = lenient(Path("bundles", task)), Path("inputs", task)
    formats, spacing = (["json"], ("--spacing", 1.5)) if task == "ceph" else (["json", "mask"], ())
    options = ("--bundle", bundle, *FLOATS)
    assert run(task, data / "00.png", "-o", "ours", "--force", "--formats", ",".join(formats), *options) == 0
    assert_as_released(task, "ours")

    assert run("evaluate", task, data, "--fast", "-o", "figures.json", *spacing, *options) == 0
    released = read_json(f"predictions/{task}/figures.json")
    afresh = {"warnings", "measurement", "median_half_width"}  # Each version calibrates its intervals.
    assert differences(read_json("figures.json"), released, within=0.01, free=afresh) == []
    assert released["summary"]["mre_mm" if task == "ceph" else "miou"]["value"] > 0.25

    folders = {"bundle_root": str(bundle), "dataset_dir": str(data / "00.png"), "output_dir": "stock"}
    settings = {"force": True, "int8": False, "device": "cpu", "formats": formats, "logging_file": False}
    stock.run(config_file=str(bundle / "configs" / "inference.json"), **folders, **settings)
    assert_as_released(task, "stock")


@each_release
@each_task
def test_it_is_fine_tuned_again(task):
    settings = {"epochs": 1, "learning_rate": 1e-5}
    figures = train(task, f"inputs/{task}", "again", bundle=f"bundles/{task}", fine_tune=True, settings=settings)
    metadata, before = (read_json(f"{each}/configs/metadata.json") for each in ("again", f"bundles/{task}"))
    assert metadata["eval_metrics"] == figures
    assert metadata["eval_metrics_before"] == pytest.approx(before["eval_metrics"], abs=0.02)
    assert metadata["version"] != before["version"]
    assert distance_from_release(task, "again") < 1.5


@pytest.mark.parametrize(("release", "task"), [("0.1.0", "ceph"), ("0.1.0", "teeth"), ("0.2.0", "teeth")])
def test_its_run_is_resumed(task):
    """The checkpoint is that of the last epoch but one, and the release's weights are those after the last."""
    bundle = Path("bundles", task)
    released = weights(bundle)
    shutil.rmtree(bundle / "models")
    train(task, Path("inputs", task), bundle, resume=True, device="cpu")
    counts = [name for name in released if name.endswith("num_batches_tracked")]
    assert {int(weights(bundle)[name] - released[name]) for name in counts[:3]} == {0}
    assert distance_from_release(task, bundle) < 0.5


@pytest.mark.parametrize(("release", "task"), [("0.1.0", "ceph"), ("0.2.0", "teeth")])
def test_it_is_exported(task, monkeypatch):
    """ONNX's exporter takes many seconds, and gets the same network and metadata as TorchScript's."""
    monkeypatch.setattr(torch.onnx, "export", MagicMock(return_value=MagicMock(save=lambda path, **_: path.touch())))
    assert run("export", task, "-o", "out", "--bundle", f"bundles/{task}") == 0
    formats = read_json("out/model.json")["network_data_format"]
    image, output = formats["inputs"]["image"], formats["outputs"]["pred"]
    assert all((image["orientation"], image["normalization"], output["description"]))
    network = torch.jit.load("out/model.ts")
    assert network(torch.zeros(1, image["num_channels"], *image["spatial_shape"])).shape[1] == output["num_channels"]
    assert all(
        torch.equal(each.float(), network.state_dict()[name].float())
        for name, each in weights(f"bundles/{task}").items()
    )
