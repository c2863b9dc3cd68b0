"""Rewriting the configs of a bundle from 0.1.0. ``tests/release`` checks that it then works as it did."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from monai.bundle import ConfigParser

from monai_dental import train
from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.bundle.migration import ORIGINALS, RENAMES, migrated
from tests.release.values import FIXTURES, edit_json


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURES / "bundles" / "ceph", tmp_path / "old", ignore=shutil.ignore_patterns("runs"))


def files(root, pattern="**/*"):
    return {path.relative_to(root): path.read_bytes() for path in root.glob(pattern) if path.is_file()}


def old_names(root):
    return {name for name in RENAMES for text in files(root, "configs/*.json").values() if f'{name}"'.encode() in text}


def test_the_stored_bundles_are_as_the_release_left_them():
    """A test that opens one without copying it first would migrate it."""
    for root in (*FIXTURES.glob("bundles/*"), *FIXTURES.glob("workspaces/*/models/v1")):
        assert old_names(root) == set(RENAMES), root


def test_configs_are_rewritten_once_and_their_originals_kept(old):
    with edit_json(old / "configs" / "inference.json") as config:
        config["postprocessing"]["refuse_above"] = 0.7
    (old / "configs" / "notes.json").write_text("not JSON")
    before = files(old)
    after = files(find_bundle("ceph", old))
    changed = {path for path in before if before[path] != after[path]}
    assert {path.stem for path in changed} == {"inference", "train", "paper", "multi_gpu", "metadata"}
    assert sorted(files(old / ORIGINALS).values()) == sorted(before[path] for path in changed)
    assert old_names(old) == set()
    assert json.loads(after[Path("configs/inference.json")])["postprocessing"]["refuse_above"] == 0.7
    assert files(find_bundle("ceph", old)) == after


def test_todays_configs_need_no_migration(repository):
    paths = list(repository.glob("bundles/*/configs/*.json"))
    assert len(paths) > 20
    assert [
        path for path in paths if migrated(json.loads(path.read_text()), path) != json.loads(path.read_text())
    ] == []


@pytest.mark.parametrize("step", range(10))
def test_a_kill_at_any_step_loses_nothing(step, old, tmp_path, monkeypatch):
    before, whole, steps = files(old), find_bundle("ceph", shutil.copytree(old, tmp_path / "whole")), iter(range(10))

    def stop_or_sync(_):
        if next(steps) == step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", stop_or_sync)
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # A killed process tidies nothing away.
        find_bundle("ceph", old)
    kept = files(old / ORIGINALS, "*.json").values()
    for path, original in before.items():
        now = (old / path).read_bytes()
        assert now == original or (now == (whole / path).read_bytes() and original in kept), path
    assert files(find_bundle("ceph", old), "*/*.json") == files(whole, "*/*.json")


def test_a_read_only_bundle_is_left_alone_and_its_offspring_is_up_to_date(old, tmp_path, monkeypatch):
    before, mkdir = files(old), Path.mkdir

    def refuse(path, *arguments, **options):  # Permissions would not stop root.
        if old in path.parents:
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", refuse)
    new = tmp_path / "new"
    figures = train("ceph", FIXTURES / "inputs" / "ceph", new, bundle=old, fine_tune=True, settings={"epochs": 1})
    assert figures["val_mre_mm"] < 2
    assert (files(old), old_names(new)) == (before, set())


@pytest.mark.parametrize("overlay", ["paper", "multi_gpu"])
def test_the_overlays_build_their_loader(overlay, old, monkeypatch):
    """Five of the six films are for training, and the first of two ranks gets three."""
    monkeypatch.setenv("WORLD_SIZE", "2")
    parser = ConfigParser(read_config(old, "train"))
    parser.update(
        read_config(old, overlay) | {"dataset_dir": str(FIXTURES / "inputs" / "ceph"), "image_size": [32, 32]}
    )
    batches = [batch["image"] for batch in parser.get_parsed_content("train#dataloader")]
    assert (sum(map(len, batches)), batches[0].shape[1:]) == (3 if overlay == "multi_gpu" else 5, (1, 32, 32))


def test_a_loader_outside_a_list_becomes_one_component():
    config = {"load": {"_target_": "monai_dental.transforms.LoadDentalImaged", "channels": 1}}
    load = ConfigParser(migrated(config, Path("mine.json"))).get_parsed_content("load")
    sample = load({"image": FIXTURES / "inputs" / "ceph" / "00.png", "spacing": 2})
    assert (sample["image"].shape, sample["spacing"].tolist()) == ((1, 120, 120), [2, 2])
