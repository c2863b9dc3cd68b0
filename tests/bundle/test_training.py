"""Tiny versions of each preset, trained through the bundles' own configs on generated images."""

import json
import re

import numpy as np
import pytest
import torch

from monai_dental import CephModel, InputError, TeethModel, evaluate, train
from monai_dental.anatomy.teeth import Jaw
from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.handlers import EpochSeeder
from monai_dental.io.files import file_digest
from tests.bundle.tiny import CEPH, TEETH
from tests.generated import positions, write_shapes, write_teeth3ds


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    return folder, write_shapes(folder / "train", 44, seed=0), write_shapes(folder / "test", 8, seed=1)


@pytest.mark.parametrize(("preset", "epochs"), [(None, 15), ("paper", 50)])
def test_a_tiny_landmark_model_beats_the_mean_shape(preset, epochs, shapes, tmp_path):
    folder, seen, unseen = shapes
    metrics = train("ceph", folder, tmp_path, preset=preset, settings=CEPH | {"epochs": epochs, "learning_rate": 0.004})
    model = CephModel(tmp_path)
    model._inferer.search_above = None  # The shape looks much the same every way round.
    found = [positions(model.predict(path, force=True)) for path in sorted((folder / "test").glob("*.png"))]
    error, guess = (np.linalg.norm(points - unseen, axis=-1).mean() for points in (np.array(found), seen.mean(axis=0)))
    assert error < guess / 3
    assert metrics["val_mre_mm"] < 1.5 * guess / 3
    assert model._network.radius_scale != 4
    assert list((tmp_path / "runs").glob("events.out.tfevents.*"))
    metadata = json.loads((tmp_path / "configs" / "metadata.json").read_text())
    assert (metadata["eval_metrics"], metadata["network_data_format"]["outputs"]["pred"]["num_channels"]) == (
        metrics,
        4,
    )


def test_a_resumed_run_ends_as_an_unbroken_one(shapes, tmp_path, monkeypatch):
    settings, seed_epoch = CEPH | {"epochs": 3}, EpochSeeder.__call__

    def interrupt(self, engine):
        if engine.state.epoch == 2:
            raise KeyboardInterrupt
        seed_epoch(self, engine)

    train("ceph", shapes[0], tmp_path / "whole", settings=settings, device="cpu")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(EpochSeeder, "__call__", interrupt)
        train("ceph", shapes[0], tmp_path / "broken", settings=settings, device="cpu")
    with pytest.raises(InputError, match="`resume`"):
        train("ceph", shapes[0], tmp_path / "broken", settings=settings)
    train("ceph", shapes[0], tmp_path / "broken", resume=True, device="cpu")
    whole, broken = (
        torch.load(tmp_path / name / "models" / "model.pt", weights_only=True) for name in ("whole", "broken")
    )
    assert all(torch.equal(whole[name], broken[name]) for name in whole)
    assert whole["dense_head.weight"].dtype == torch.float16


def test_cross_validation_and_fine_tuning_from_the_command(command, shapes, tmp_path):
    options = [f"--set={key}={json.dumps(value)}" for key, value in CEPH.items()]
    status, output, _ = command("train", "ceph", shapes[0], "-o", tmp_path, "--folds", 2, "--epochs", 1, *options)
    assert status == 0
    assert "mean of the folds: " in output
    tuning = ("--bundle", tmp_path / "fold1", "--fine-tune", "--epochs", 1, "--set", "learning_rate=1e-12")
    status, output, _ = command("train", "ceph", shapes[0], "-o", tmp_path / "tuned", *tuning)
    assert status == 0
    assert len(re.findall(r"(Before fine-tuning|tuned): val_sdr_2mm", output)) == 2
    models = [
        CephModel(tmp_path / name).predict(shapes[0] / "test/00.png", force=True).model for name in ("fold0", "tuned")
    ]
    assert [model.name for model in models] == ["fold0", "tuned"]
    assert models[1].version == f"0.1.0+{file_digest(tmp_path / 'tuned/models/model.pt')[:10]}" != models[0].version
    parents, own = (
        set((tmp_path / name / "docs/training_images.txt").read_text().split()) for name in ("fold1", "tuned")
    )
    assert len(parents) == 22
    assert parents <= own
    first, second, tuned = (
        CephModel(tmp_path / name)._network.dense_head.weight for name in ("fold0", "fold1", "tuned")
    )
    assert torch.allclose(tuned, second, atol=1e-6)
    assert not torch.allclose(tuned, first, atol=1e-6)


def test_fine_tuning_keeps_known_landmarks_and_learns_a_new_one(shapes, tmp_path):
    folder, seen, unseen = shapes
    first = CEPH | {"landmarks": ["Me", "S", "N"], "epochs": 12, "learning_rate": 0.004}
    train("ceph", folder, tmp_path / "three", settings=first)
    for name, settings in (("still", {"epochs": 1, "learning_rate": 1e-12}), ("four", {"epochs": 2})):
        settings |= {"landmarks": CEPH["landmarks"]}
        train("ceph", folder, tmp_path / name, bundle=tmp_path / "three", fine_tune=True, settings=settings)
    three, still, four = (CephModel(tmp_path / name) for name in ("three", "still", "four"))
    assert torch.allclose(still._network.finetune.content[:3], three._network.finetune.content[[1, 2, 0]], atol=1e-6)
    assert torch.jit.script(four._network)(torch.zeros(1, 1, 64, 64)).shape == (1, 4, 5)
    four._inferer.search_above = None
    found = [positions(four.predict(path, force=True))[3] for path in sorted((folder / "test").glob("*.png"))]
    error, guess = (np.linalg.norm(points - unseen[:, 3], axis=1).mean() for points in (found, seen[:, 3].mean(axis=0)))
    assert error < guess / 3


def test_wrong_training_input_is_named_and_harms_nothing(command, shapes, tmp_path):
    (tmp_path / "full" / "runs").mkdir(parents=True)
    (tmp_path / "full" / "notes.txt").write_text("mine")
    for arguments, cause in (
        ((shapes[0], "-o", tmp_path / "full"), "not empty"),
        ((shapes[0], "-o", tmp_path / "a", "--set", "epoch=3"), "no setting 'epoch'"),
        ((tmp_path / "full", "-o", tmp_path / "b", "--set", "pretrained=false"), "found no image"),
    ):
        status, _, errors = command("train", "ceph", *arguments)
        assert status == 1
        assert cause in errors
    assert {path.name for path in (tmp_path / "full").iterdir()} == {"notes.txt", "runs"}


RESNET = {"network_def#encoder#name": "test_resnet", "network_def#skip_width": 16}
VIT = {
    "network_def#encoder#vision_cfg": {"image_size": 96, "patch_size": 8, "width": 48, "head_width": 16, "layers": 1},
    **{"network_def#msa_blocks": 1, "network_def#naive_upscalers": 1},
}


@pytest.mark.parametrize(
    ("preset", "changes", "least"),
    [
        (None, RESNET | {"samples_per_epoch": 300, "repeats": 3}, 0.35),
        ("paper", VIT | {"samples_per_epoch": 500, "repeats": 5}, 0.25),
    ],
    ids=["default", "paper"],
)
def test_a_tiny_teeth_model_learns(preset, changes, least, command, tmp_path):
    for patient in "ab":
        write_teeth3ds(tmp_path / "scans" / f"{patient}_upper.obj", Jaw.UPPER)
    views = ("--views", 16, "--size", 112, "--look", "mouth", "--tilt", 10, "--roll", 5)
    assert command("render", tmp_path / "scans", "-o", tmp_path / "data", *views)[0] == 0
    # So short a run cannot also learn which way is up, so it sees only upright arches.
    augment = read_config(find_bundle("teeth"), "train")["train"]["augment"]
    upright = {"train#augment": [each for each in augment if not each["_target_"].endswith("RandTurnArchd")]}
    settings = TEETH | changes | upright | {"epochs": 1}
    metrics = train("teeth", tmp_path / "data", tmp_path / "bundle", preset=preset, settings=settings)
    scored = evaluate(TeethModel(tmp_path / "bundle", "cpu"), tmp_path / "data").summary["miou"].value
    assert scored > least
    assert metrics["val_miou"] == pytest.approx(scored, abs=0.005)
