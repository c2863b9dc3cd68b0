import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError, TeethResult, save
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import dental_chart, list_teeth
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import NOTICE, ModelInfo
from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw
from monai_dental.io.files import replacing
from monai_dental.io.images.files import read_image
from monai_dental.io.inputs import gather_inputs, output_stems
from monai_dental.output.summary import summary_rows, write_summary
from monai_dental.reports.ceph import ceph_page
from monai_dental.reports.teeth import teeth_page
from tests.generated import FULL_HEAD, HEAD, head, toy_mask


def texts(page):
    return {text.get_text(): text for axes in page.figure.axes for text in axes.texts}


def teeth_result(jaw, mirrored=False, turns=0):
    mask = toy_mask(jaw, missing=[4])
    mask = np.rot90(np.fliplr(mask) if mirrored else mask, turns)
    found = list_teeth(mask, dict.fromkeys(TOOTH_NAMES, 0.9))
    return TeethResult(ImageInfo(*mask.shape[::-1]), ModelInfo("m", "1"), jaw, mirrored, turns, found, mask=mask)


@pytest.mark.filterwarnings("error")
def test_any_name_is_harmless_and_the_pdf_is_one_page(tmp_path):
    name = "$\\frac{ \u5f20\u4e09 $"
    pdf, png = save(add_analysis(head(radius=2.0)), tmp_path / name, ["png", "pdf"])
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) == 1
    assert read_image(png).info.width > 1900
    assert gather_inputs([tmp_path], tmp_path) == {}


def test_every_script_is_legible():
    shown = texts(ceph_page(add_analysis(head()), "\u5f20\u4e09 \u304b \ud55c \u0416 \u0e01", None))
    assert "\u5f20\u4e09 \u304b \ud55c \u0416 <U+0E01>" in shown


def test_a_whole_report_opens_with_its_summary_and_has_no_benchmark_class():
    patient = Patient("\u738b \u5c0f\u660e", "7", "2011-05-03", "2026-02-01")
    page = ceph_page(replace(add_analysis(head(FULL_HEAD, None, 2.0)), patient=patient), "a", None)
    page.figure.draw_without_rendering()
    shown, words = texts(page), " ".join(texts(page))
    assert "\u738b \u5c0f\u660e" in words
    assert "14 y 8 m" in words
    assert "Schematic" in words
    assert "ISBI" not in words
    assert "--" not in words
    assert shown["Skeletal class"].get_window_extent().y0 > page.figure.axes[1].bbox.y1


def test_the_page_names_every_point_and_nothing_runs_off_it():
    page = ceph_page(add_analysis(head(spacing=(3.0, 3.0), radius=1.0)), "x" * 200, None)
    assert {*HEAD, NOTICE, "Steiner", "Wits appraisal (bisecting)"} <= texts(page).keys()
    page.figure.draw_without_rendering()
    assert all(
        page.figure.bbox.contains(*corner)
        for text in texts(page).values()
        for corner in text.get_window_extent().corners()
    )


@pytest.mark.parametrize("down", [-40, 160])
def test_a_short_rulers_label_stays_on_the_picture(down):
    result = head(spacing=(1.0, 1.0))
    x, y = result.landmarks[1].x, result.landmarks[1].y + down
    page = ceph_page(add_analysis(replace(result, ruler=(x, y, x, y + 8, 8))), "a", None)
    page.figure.draw_without_rendering()
    label = texts(page)["8 mm read"]
    assert all(label.axes.bbox.contains(*corner) for corner in label.get_window_extent().corners())


@pytest.mark.parametrize("overjet", [-9, -6, -3, 3, 6, 9])
def test_neither_incisors_label_covers_the_other_tip(overjet):
    x, y = HEAD["UIT"]
    page = ceph_page(add_analysis(head(HEAD | {"LIT": (x - overjet, y)})), "a", None)
    page.figure.draw_without_rendering()
    upper, lower = texts(page)["UIT"], texts(page)["LIT"]
    for label, other in ((upper, lower), (lower, upper)):
        assert not label.get_window_extent().contains(*other.axes.transData.transform(other.xy))
    assert min(line.zorder for line in upper.axes.lines if line.get_marker() == "o") > upper.zorder


def test_a_few_points_still_make_a_page(tmp_path):
    assert save(add_analysis(head({"S": (5, 5)}, None)), tmp_path / "a", ["png"])[0].stat().st_size > 0


@pytest.mark.parametrize("jaw", Jaw)
@pytest.mark.parametrize(("mirrored", "turns"), [(False, 0), (True, 0), (False, 1), (True, 3)])
def test_r_marks_the_side_of_the_patients_right_teeth(jaw, mirrored, turns):
    result = teeth_result(jaw, mirrored, turns)
    page = teeth_page(result, "a", None)
    page.figure.draw_without_rendering()
    overlay = {text.get_text(): text.get_window_extent().corners().mean(axis=0) for text in page.figure.axes[1].texts}
    right, left = (overlay[number] for number in (("16", "26") if jaw is Jaw.UPPER else ("46", "36")))
    assert (overlay["R"] - overlay["L"]) @ (right - left) > 0.9 * abs(
        (overlay["R"] - overlay["L"]).sum() * (right - left).sum()
    )
    axes = page.figure.axes[1]
    for letter in (text for text in axes.texts if text.get_text() in "RL"):
        assert not letter.get_window_extent().overlaps(axes.images[0].get_window_extent())
    assert NOTICE in texts(page)
    assert any("which teeth are deciduous" in text for text in texts(page))


def test_the_chart_runs_from_the_patients_right():
    upper, lower = (dict(dental_chart(teeth_result(jaw))[jaw]) for jaw in Jaw)
    assert [list(chart)[::5] for chart in (upper, lower)] == [[18, 13, 23, 28], [48, 43, 33, 38]]
    assert [fdi for fdi, tooth in upper.items() if tooth is None] == [18, 14, 28]


def test_names_stay_text_in_the_spreadsheet_and_numbers_stay_numbers(tmp_path):
    rows = [row for name in ("=1+1.png", "-\u5f20.png") for row in summary_rows(name, add_analysis(head()))]
    write_summary(rows, tmp_path / "s.csv")
    found = list(csv.DictReader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines()))
    assert [row["file"] for row in found] == ["'=1+1.png", "'-\u5f20.png"]
    assert found[0]["Pog-Nperp (mm)"] == "-2.0"


def test_outputs_do_not_land_on_each_other(tmp_path):
    names = {
        "a.jpg": "a",
        "A.bmp": "A",
        "b.png": "b",
        "c.jpg": "c",
        "c.mask.tif": "c.mask",
        "x/d.jpg": "d",
        "y/d.jpg": "d",
    }
    stems = output_stems({tmp_path / name: Path(stem) for name, stem in names.items()}, tmp_path, [".png", ".mask.png"])
    assert [stem.name for stem in stems.values()] == ["a.jpg", "A.bmp", "b", "c", "c.mask.tif", "d.jpg", "d.jpg-2"]


def test_save_will_not_overwrite_the_image(tmp_path):
    PIL.Image.new("L", (200, 220)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="overwrite"):
        save(replace(head(), image_path=tmp_path / "a.png"), tmp_path / "a")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as temporary:
        temporary.write_text("new")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
