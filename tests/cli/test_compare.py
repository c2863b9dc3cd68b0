import json
import re
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from monai_dental import save
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.comparison import compare
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import NOTICE, ModelInfo
from monai_dental.io.typed_json import write_json
from monai_dental.reports.comparison import changes_page, comparison_content, tracings_page
from tests.generated import FULL_HEAD, head


@pytest.fixture
def json_only(monkeypatch):
    """Drawing is slow, and one test of it is enough."""
    monkeypatch.setattr(
        "monai_dental.reports.comparison.write_comparison",
        lambda each, path: write_json(comparison_content(each), path),
    )


def test_a_film_and_its_turned_rescaled_and_mirrored_copy_do_not_differ(command, ceph, film, tmp_path, monkeypatch):
    monkeypatch.setattr("monai_dental.cli.options.load_model", lambda *_: ceph)
    with PIL.Image.open(film) as picture:
        copy = picture.rotate(5, PIL.Image.Resampling.BICUBIC).transpose(PIL.Image.Transpose.TRANSPOSE)
    copy.resize((round(0.8 * copy.width), round(0.8 * copy.height))).save(tmp_path / "copy.png")
    status, output, _ = command(
        "compare", film, tmp_path / "copy.png", "-o", tmp_path, "--spacing", 0.2, "--spacing", 0.25
    )
    assert (status, output.startswith("Beyond the measuring error: nothing")) == (0, True)
    found = json.loads((tmp_path / "compare.json").read_text())
    assert {each["unit"] for each in found["changes"]} >= {"deg", "mm"}
    assert all(each["within_error"] for each in found["changes"])
    assert (
        max(np.hypot(*np.subtract(each["after"], each["before"])) for each in found["superimpositions"][0]["points"])
        < 3
    )
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "compare.pdf").read_bytes())) == 2
    assert (tmp_path / "compare.png").read_bytes().startswith(b"\x89PNG")


def test_results_are_compared_as_they_were_corrected_and_nothing_is_lost(command, json_only, tmp_path):
    for name in ("a", "compare"):
        save(
            add_analysis(replace(head(FULL_HEAD), patient=Patient("Ana"), model=ModelInfo("m", "1"))),
            tmp_path / name,
            ["json", "points"],
        )
    table, result = tmp_path / "compare.points.csv", (tmp_path / "compare.json").read_bytes()
    table.write_text(table.read_text("utf-8-sig").replace(",128,160", ",137,160"))
    for options in ((), ("--anonymous",)):
        status, output, _ = command("compare", tmp_path / "a.json", tmp_path / "compare.json", "-o", tmp_path, *options)
        assert (status, "The new one is compare.new.json" in output) == (0, True)
        found = json.loads(text := (tmp_path / "compare.new.json").read_text())
        assert {each["id"]: each["change"] for each in found["changes"]}["Pog-Nperp"] == 9
        assert (found["after"]["corrected"], "Ana" in text) == (True, not options)
    assert (tmp_path / "compare.json").read_bytes() == result
    assert command("analyze", tmp_path, "--formats", "csv")[:2] == (0, f"2 done; results are in {tmp_path}\n")


def test_what_cannot_be_compared_is_named(command, repository, tmp_path):
    stored = repository / "tests" / "release" / "fixtures" / "results"
    for other, options, status, words in (
        (stored / "arch.json", (), 1, "arch.json: it is the result for a photo"),
        (tmp_path / "none.json", (), 1, "none.json: no such file"),
        (stored / "film.json", ("--ruler", "0,0,9,9,1"), 2, "--ruler twice"),
    ):
        found = command("compare", stored / "film.json", other, "-o", tmp_path / "out", *options)
        assert (found[0], words in found[2], (tmp_path / "out").exists()) == (status, True, False)


@pytest.mark.parametrize(("spacing", "words"), [(0.9, "True scale"), (1.5, "% of true scale"), (None, "Not to true")])
def test_the_page_is_at_the_scale_that_it_states(spacing, words):
    film = head(FULL_HEAD, spacing and (spacing, spacing))
    page, table = (draw(compare(film, film)) for draw in (tracings_page, changes_page))
    page.figure.draw_without_rendering()
    texts = [text.get_text() for text in page.canvas.texts]
    (stated,) = (text for text in texts if words in text)
    assert NOTICE in texts
    assert "(0.0\N{DEGREE SIGN})" in [text.get_text() for text in table.canvas.texts]
    for axes in page.figure.axes[1:] if spacing else ():
        printed_mm = np.ptp(axes.transData.transform([(0, 0), (100, 100)]), axis=0) / page.figure.dpi * 25.4
        assert printed_mm == pytest.approx([100 if spacing < 1 else float(stated.split()[2])] * 2, abs=0.01)
