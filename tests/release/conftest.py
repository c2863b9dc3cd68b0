import shutil

import pytest

from tests.release.values import FIXTURES, RELEASES, files_with_paths


@pytest.fixture
def release():
    """A test's own parameter of this name takes precedence."""
    return "0.2.0"


@pytest.fixture
def folder(release, tmp_path, monkeypatch):
    """The test runs in a copy of what a release wrote, and names files from there."""
    copy = tmp_path / "user"
    shutil.copytree(FIXTURES / RELEASES[release], copy, ignore=shutil.ignore_patterns(*RELEASES))
    shutil.copytree(FIXTURES / "inputs", copy / "inputs", dirs_exist_ok=True)
    for path in files_with_paths(copy):
        path.write_text(path.read_text().replace("FOLDER", copy.as_posix()))
    monkeypatch.chdir(copy)
    return copy
