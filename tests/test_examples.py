"""The scripts in examples/, and the example in each public class's docstring."""

import doctest
import inspect
import re
import runpy
import shutil
import sys
from importlib import import_module

import numpy as np
import PIL.Image
import pytest

from monai_dental import save
from monai_dental.io.teeth.masks import write_mask
from tests.generated import toy_mask, write_shapes

PACKAGES = ("", ".data", ".handlers", ".inferers", ".io", ".losses", ".metrics", ".networks", ".postprocessing")
MODULES = [import_module(f"monai_dental{name}") for name in (*PACKAGES, ".transforms")]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
#: Results and errors are not made by users.
SHOWN = [each for each in PUBLIC if inspect.isclass(each) and not each.__name__.endswith(("Result", "Error"))]


@pytest.mark.parametrize("thing", [*SHOWN, *(each for each in PUBLIC if ">>>" in each.__doc__ and each not in SHOWN)])
def test_the_example_in_a_docstring(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(thing.__doc__, vars(inspect.getmodule(thing)), thing.__name__, "", 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


@pytest.fixture
def run(repository, monkeypatch, capsys):
    def script(name, data):
        path = repository / "examples" / name
        assert len(path.read_text().splitlines()) < 60
        assert path.read_text().partition('"""\n\n')[2] in (repository / "docs" / "monai.md").read_text()
        monkeypatch.setattr(sys, "argv", [name, str(data)])
        return runpy.run_path(str(path)), capsys.readouterr().out

    return script


def test_the_landmark_example(run, tmp_path):
    shapes = write_shapes(tmp_path / "data", 20, seed=0)
    names, output = run("landmarks.py", tmp_path / "data")
    assert np.allclose(names["back"]["label"], shapes[16], atol=1e-3)
    # The images are 120 pixels a side, and the network's 128.
    assert np.allclose(
        names["back"]["pred"][:, :2] + 0.5, (names["sample"]["pred"][:, :2] + 0.5) * 120 / 128, atol=1e-3
    )
    assert float(re.search(r"Mean error: (\S+)", output)[1]) < 40


def test_the_teeth_example(run, tmp_path):
    for index in range(10):
        mask = np.rot90(toy_mask(missing=[index + 1]))
        PIL.Image.fromarray(mask * 5).save(tmp_path / f"{index}.png")
        write_mask(mask, tmp_path / f"{index}.mask.png")
    names, output = run("teeth.py", tmp_path)
    truth = np.rot90(toy_mask(missing=[9]))
    assert names["back"]["pred"].shape == (1, *truth.shape)
    assert (np.asarray(names["back"]["label"][0]) == truth).mean() > 0.97
    assert "Mean Dice" in output


def test_the_fine_tuning_example(run, ceph, film, tmp_path):
    save(ceph.predict(shutil.copy(film, tmp_path / "film.jpg")), tmp_path / "film", ["json"])
    names, output = run("fine_tuning.py", tmp_path)
    assert np.isfinite(float(output.removeprefix("Loss: ")))
    assert not np.array_equal(names["network"].dense_head.weight.detach(), ceph._network.dense_head.weight.detach())
