import json
import re
import shutil

import pytest

import monai_dental
from tests.release.values import FIXTURES, as_released, differences, plain, read_json


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a copy of what the release wrote, and names files from there."""
    shutil.copytree(FIXTURES, tmp_path / "user", ignore=shutil.ignore_patterns("values"))
    monkeypatch.chdir(tmp_path / "user")
    return tmp_path / "user"


@pytest.fixture
def lenient(folder):
    """The tiny landmark model doubts every image, and ``evaluate`` cannot force it."""
    config = read_json(path := folder / "bundles" / "ceph" / "configs" / "inference.json")
    config["postprocessing"]["refuse_above"], config["inferer"]["search_above"] = 99, None
    path.write_text(json.dumps(config))


@pytest.fixture
def pinned(request):
    """Compare a test's values with those that it had on the release."""

    def compare(values, **options):
        name = re.sub(r"\W+", "_", request.node.name.removeprefix("test_")).strip("_")
        found = plain(values)
        assert found
        changes = list(differences(found, as_released(name, found), **options))
        assert not changes, "\n".join(changes)

    return compare


@pytest.fixture(scope="session")
def shipped():
    kinds = {"ceph": monai_dental.CephModel, "teeth": monai_dental.TeethModel}
    return {task: kind(None, "cpu", fast=True, int8=False) for task, kind in kinds.items()}
