"""The layout, and the package as users install it."""

import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest

LAYERS = (
    *("errors", "ranks", "anatomy", "io", "analysis", "records", "reports", "rendering", "networks", "losses"),
    *("optimizers", "metrics", "transforms", "data", "inferers", "postprocessing", "tasks", "output", "handlers"),
    *("bundle", "label", "review", "web", "cli"),
)

OFFLINE_DEMO = """
import runpy, sys

def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("the demo used the network")

sys.addaudithook(refuse)
import monai_dental
assert monai_dental.__file__.startswith(sys.argv[1]), monai_dental.__file__
script, sys.argv = sys.argv[1] + "/bin/monai-dental", ["monai-dental", "demo"]
runpy.run_path(script, run_name="__main__")
"""


def test_imports_run_down_the_layers_only(repository):
    package = repository / "monai_dental"
    entry_points = {*package.glob("__*__.py"), package / "label" / "server.py"}
    for path in set(package.rglob("*.py")) - entry_points:
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        assert layer in LAYERS, path
        imported = set(re.findall(r"(?m)^ *from monai_dental\.(\w+)", path.read_text()))
        assert imported <= set(LAYERS[: LAYERS.index(layer) + 1]), path


@pytest.mark.parametrize("layer", LAYERS)
def test_no_export_has_a_modules_name(layer):
    """From Python 3.12 on, a config's ``_target_`` would find the module."""
    package = importlib.import_module(f"monai_dental.{layer}")
    modules = {each.name for each in pkgutil.iter_modules(getattr(package, "__path__", []))}
    assert modules & set(getattr(package, "__all__", ())) == set()


def test_setup_lists_every_package(repository):
    packages = {
        ".".join(path.parent.relative_to(repository).parts)
        for path in (repository / "monai_dental").rglob("__init__.py")
    }
    assert packages <= set((repository / "setup.cfg").read_text().split())


@pytest.mark.slow
def test_an_installed_copy_runs_the_demo_offline_from_another_folder(repository, tmp_path):
    """pip builds the wheel from a clone, and so has only the files that git does not ignore."""
    copy, target, elsewhere = tmp_path / "copy", tmp_path / "site", tmp_path / "elsewhere"
    unwanted = shutil.ignore_patterns(".*", "runs", "build", "demo", "tests", "*.egg-info", "__pycache__")
    shutil.copytree(repository, copy, ignore=unwanted)
    shutil.copy(repository / ".gitignore", copy)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "core.compression=0"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        subprocess.run([*git, *step], cwd=copy, check=True)
    requirement = f"git+{copy.as_uri()}"
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", target, requirement]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    apps = [path.relative_to(copy) for path in (copy / "apps").rglob("*.*")]
    assert len(apps) > 8
    assert [path for path in apps if not (target / "monai_dental" / path).is_file()] == []

    elsewhere.mkdir()
    environment = os.environ | {"PYTHONPATH": str(target), "HF_HOME": str(tmp_path / "no-cache")}
    subprocess.run([sys.executable, "-c", OFFLINE_DEMO, target], cwd=elsewhere, env=environment, check=True)
    assert len(json.loads((elsewhere / "demo" / "average_cephalogram.json").read_text())["landmarks"]) == 38
    assert len(json.loads((elsewhere / "demo" / "average_arch.json").read_text())["teeth"]) == 14
