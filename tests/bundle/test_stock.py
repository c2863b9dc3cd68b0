"""Both bundles under MONAI's own tools."""

import json
import logging
import os
import shutil
import subprocess
import sys
from inspect import ismodule

import numpy as np
import pytest
import torch
from monai.bundle import ConfigExpression, ckpt_export, load, run, verify_metadata, verify_net_in_out

from monai_dental import CephModel, TeethModel, read_result
from monai_dental.bundle import BUNDLE_DIR
from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.bundle.writing import SHARED_SETTINGS, network_config
from monai_dental.inferers.int8 import load_onnxruntime
from monai_dental.io.teeth.masks import read_mask
from monai_dental.transforms.view import View, size_of
from tests.bundle.tiny import TEETH
from tests.generated import positions, write_shapes
from tests.release.values import FIXTURES

both = pytest.mark.parametrize("task", ["ceph", "teeth"])


def files(task, bundle=None):
    configs = find_bundle(task, bundle) / "configs"
    return {"meta_file": str(configs / "metadata.json"), "config_file": str(configs / "inference.json")}


@both
def test_verify_metadata(task, shared):
    verify_metadata(files(task)["meta_file"], str(shared / "formats" / "meta_schema_20240725.json"))
    assert read_config(find_bundle(task), "metadata")["eval_metrics"]


@both
def test_verify_net_in_out_and_ckpt_export(task, tmp_path, request):
    model = request.getfixturevalue(task)
    verify_net_in_out("network_def", **files(task, model.root))
    ckpt_export(
        "network_def", str(tmp_path / "model.ts"), str(model.root / "models" / "model.pt"), **files(task, model.root)
    )
    image = torch.randn(1, 1 if task == "ceph" else 3, 192, 160)
    with torch.no_grad():
        assert torch.allclose(torch.jit.load(tmp_path / "model.ts")(image), model._network(image), atol=1e-2)


@both
def test_the_exported_networks_agree_with_the_bundle(task, command, tmp_path, request):
    model = request.getfixturevalue(task)
    assert command("export", task, "-o", tmp_path, "--bundle", model.root)[0] == 0
    session = load_onnxruntime().InferenceSession(tmp_path / "model.onnx")
    (demo,) = (model.root / "docs").glob("*.jpg")
    sample = model._preprocessing({"image": demo})["image"].float()
    image = model._inferer.normalize(View.fit(size_of(sample), model._inferer.size).resample(sample))[None]
    with torch.no_grad():
        expected = model._network(image)
        assert torch.allclose(torch.jit.load(tmp_path / "model.ts")(image), expected, atol=1e-2)
    assert np.allclose(session.run(["pred"], {"image": image.numpy()})[0], expected, atol=1e-2)
    metadata = json.loads((tmp_path / "model.json").read_text())
    assert json.loads(session.get_modelmeta().custom_metadata_map["metadata.json"]) == metadata
    assert {"orientation", "normalization"} <= metadata["network_data_format"]["inputs"]["image"].keys()
    assert b"monai_dental/networks" not in (tmp_path / "model.onnx").read_bytes()


@both
@pytest.mark.parametrize("config", ["train", "inference"])
def test_no_config_imports_a_module_with_from(task, config):
    """MONAI reads that as an attribute, which is there only if something else has imported the module."""
    for statement in read_config(find_bundle(task), config)["imports"]:
        assert statement.startswith("$import") or not ismodule(ConfigExpression(statement).evaluate())


@both
def test_training_and_inference_define_one_model(task):
    training, inference = (read_config(find_bundle(task), name) for name in ("train", "inference"))
    assert [training.get(key) for key in SHARED_SETTINGS] == [inference.get(key) for key in SHARED_SETTINGS]
    assert (find_bundle(task) / "models" / "model.pt").stat().st_size < 50e6


@pytest.mark.parametrize(("task", "example"), [("ceph", "film"), ("teeth", "arch")])
def test_the_stock_run_the_command_and_the_api_agree(task, example, command, tmp_path, request):
    model, image = request.getfixturevalue(task), request.getfixturevalue(example)
    options = {"config_file": "configs/inference.json", "dataset_dir": image.parent, "output_dir": tmp_path / "stock"}
    stock = [sys.executable, "-m", "monai.bundle", "run", *(f"--{key}={value}" for key, value in options.items())]
    subprocess.run(stock, check=True, cwd=model.root, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert command(task, image, "-o", tmp_path / "command", "--device", "cpu", "--bundle", model.root)[0] == 0
    expected = model.predict(image)
    for folder in ("stock", "command"):
        stem = tmp_path / folder / image.stem
        if task == "ceph":
            assert np.abs(positions(read_result(f"{stem}.json")) - positions(expected)).max() < 0.1
        else:
            assert np.array_equal(read_mask(stem.with_suffix(".mask.png")), expected.mask)
            assert read_result(f"{stem}.json") == expected


def test_the_stock_evaluation_agrees_with_ours(ceph, command, shared, tmp_path):
    isbi, configs = shared / "isbi2015", ceph.root / "configs"
    labels = [str(isbi / rater / "151.txt") for rater in ("400_junior", "400_senior")]
    (tmp_path / "datalist.json").write_text(
        json.dumps({"test": [{"image": str(isbi / "images" / "151.jpg"), "label": labels}]})
    )
    folders = {"bundle_root": str(ceph.root), "dataset_dir": str(tmp_path), "output_dir": str(tmp_path)}
    run(
        config_file=[str(configs / "train.json"), str(configs / "evaluate.json")],
        logging_file=False,
        int8=False,
        **folders,
    )
    assert (
        command("evaluate", "ceph", tmp_path, "--bundle", ceph.root, "--no-int8", "-o", tmp_path / "ours.json")[0] == 0
    )
    stock = dict(line.split(",") for line in (tmp_path / "metrics.csv").read_text().split())
    ours = json.loads((tmp_path / "ours.json").read_text())["summary"]["mre_mm"]["value"]
    assert float(stock["val_mre_mm"]) == pytest.approx(ours, abs=0.005)


def test_stock_fine_tuning_leaves_a_bundle_that_stock_inference_runs_past_a_bad_file(ceph, film, tmp_path, caplog):
    write_shapes(tmp_path / "data", 3, seed=0)
    configs, new = ceph.root / "configs", tmp_path / "our_clinic"
    settings = {"epochs": 1, "learning_rate": 1e-9, "image_size": [128, 128], "quiet": True, "logging_file": False}
    with caplog.at_level(logging.WARNING):
        run(
            config_file=[str(configs / "train.json"), str(configs / "fine_tune.json")],
            **{"bundle_root": str(new), "dataset_dir": str(tmp_path / "data")},
            initial_weights=str(ceph.root / "models" / "model.pt"),
            **settings,
        )
    assert "no validation image has a known pixel size" in caplog.text
    assert "Lindner" in (new / "docs" / "README.md").read_text()
    assert "Lindner" in read_config(new, "metadata")["data_source"]
    assert read_config(new, "train")["dataset_dir"] == "data"
    assert CephModel(new)._inferer.size == (128, 128)

    (tmp_path / "films").mkdir()
    (tmp_path / "films" / "a.jpg").write_bytes(film.read_bytes()[:3000])
    shutil.copy(film, tmp_path / "films" / "b.jpg")
    folders = {"bundle_root": str(new), "dataset_dir": str(tmp_path / "films"), "output_dir": str(tmp_path / "out")}
    run(
        config_file=str(new / "configs" / "inference.json"), force=True, formats=["json"], logging_file=False, **folders
    )
    assert "a.jpg" in caplog.text
    assert read_result(tmp_path / "out" / "b.json").model.name == "our_clinic"


def test_stock_training_leaves_a_bundle_with_the_overrides_that_define_its_network(tmp_path):
    settings = TEETH | {"network_def#encoder#name": "test_resnet", "epochs": 1, "quiet": True, "logging_file": False}
    folders = {"bundle_root": str(tmp_path), "dataset_dir": str(FIXTURES / "inputs" / "teeth")}
    run(config_file=str(find_bundle("teeth") / "configs" / "train.json"), **folders, **settings)
    network, metadata = read_config(tmp_path, "inference")["network_def"], read_config(tmp_path, "metadata")
    assert (network["hidden_size"], network["encoder"]["name"]) == (64, "test_resnet")
    assert (list(metadata["eval_metrics"]), "untrained" in metadata["version"]) == (["val_miou"], False)
    result = TeethModel(tmp_path, fast=True).predict(FIXTURES / "inputs" / "teeth" / "00.png", force=True)
    assert result.model.version == metadata["version"]


def test_a_shipped_bundle_goes_by_its_name(command, film, tmp_path):
    assert find_bundle("teeth", "teeth_segmentation") == find_bundle("teeth")
    assert (
        "is not ceph_tracing or ceph_landmarks"
        in command("ceph", film, "-o", tmp_path, "--bundle", "teeth_segmentation")[2]
    )


@pytest.mark.parametrize("name", ["ceph_tracing", "ceph_landmarks", "teeth_segmentation"])
def test_monai_loads_each_shipped_network_with_its_weights(name):
    network = load(name, bundle_dir=BUNDLE_DIR, workflow_type="infer")
    weights = torch.load(BUNDLE_DIR / name / "models" / "model.pt", weights_only=True)
    for key, each in network.state_dict().items():
        expected = torch.zeros(each.shape) if key.startswith("convention.") else weights[key].float()
        assert torch.equal(each.float().cpu(), expected), key
    assert read_config(BUNDLE_DIR / name, "infer") == network_config(BUNDLE_DIR / name)
