import csv
import json
import re
import shutil
import subprocess
import sys

import pydicom
import pytest

from monai_dental import read_result, save
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.anatomy.patients import Patient
from monai_dental.cli.options import spacing
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.files import find_files
from tests.generated import HEAD, head, write_labelme
from tests.image_forms import malformed
from tests.needs import pdf_text, program


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_clinics_folder(command, film, arch, tmp_path):
    clinic, results = tmp_path / "clinic", tmp_path / "clinic" / "results"
    (clinic / "2024").mkdir(parents=True)
    for name in ("=a.jpg", "2024/b.JPG"):
        shutil.copy(film, clinic / name)
    shutil.copy(arch, clinic / "photo.jpg")
    (clinic / "cut.jpg").write_bytes(film.read_bytes()[:5000])
    (clinic / "empty.dcm").touch()
    (clinic / "notes.txt").write_text("not an image")

    status, _, errors = command("ceph", clinic, "-o", results, "--spacing", 0.2, "--sex", "F")
    assert status == 1
    assert [line.split(": ")[0] for line in errors.splitlines()] == [
        str(clinic / name) for name in ("cut.jpg", "empty.dcm", "photo.jpg")
    ]
    written = {path.relative_to(results).as_posix() for path in find_files(results, bool)}
    assert written == {
        "summary.csv",
        *(stem + suffix for stem in ("=a", "2024/b") for suffix in (".json", ".png", ".pdf", ".mrk.json")),
    }
    content = json.loads((results / "=a.json").read_text())
    assert content["format_version"] == 1
    assert {"width": 967, "height": 1200, "spacing_mm": [0.2, 0.2]}.items() <= content["image"].items()
    assert {"id", "name", "x", "y", "radius95"} <= content["landmarks"][0].keys()
    rows = table(results / "summary.csv")
    assert [row["file"] for row in rows] == ["2024/b.JPG", "'=a.jpg"]

    (clinic / "photo.jpg").unlink()
    (results / "2024" / "b.pdf").unlink()
    before = (results / "=a.json").stat().st_mtime_ns
    _, output, _ = command("ceph", clinic, "-o", results, "--spacing", 0.2, "--sex", "F", "--skip-done")
    assert output.startswith("1 done, 1 already done, 2 failed")
    assert (results / "=a.json").stat().st_mtime_ns == before
    assert table(results / "summary.csv") == rows


def test_teeth_writes_every_format(command, arch, tmp_path):
    assert command("teeth", arch, "-o", tmp_path)[0] == 0
    assert {path.name.removeprefix(arch.stem) for path in find_files(tmp_path, bool)} == {
        *(".json", ".mask.png", ".png", ".pdf", ".seg.nrrd", ".mask.nii.gz", "summary.csv")
    }
    assert [int(row["fdi"]) for row in table(tmp_path / "summary.csv")] == [
        tooth.fdi for tooth in read_result(tmp_path / f"{arch.stem}.json").teeth
    ]


def test_analyze_gives_one_answer_from_each_kind_of_file(command, tmp_path):
    expected = add_analysis(head(spacing=(0.9, 1.1)))
    for path in save(expected, tmp_path / "a", ["json", "mrk", "points"]):
        assert command("analyze", path, "-o", tmp_path / f"of {path.name}", "--formats", "json")[0] == 0
        assert read_result(tmp_path / f"of {path.name}" / "a.json").measurements == expected.measurements


def test_odd_dicom_attributes_cost_no_result(command, film, tmp_path):
    dataset = wrap_image(film)
    odd = {"PixelSpacing": "0,2\\0,2", "PatientSex": "U", "PatientBirthDate": "00000000", "StudyDate": "2026.01.31"}
    odd |= {"StudyTime": "25h", "PatientAge": "12", "PatientWeight": "40,5", "ImagerPixelSpacing": "?"}
    malformed(dataset, **odd).save_as(tmp_path / "a.dcm")
    assert command("ceph", tmp_path / "a.dcm", "-o", tmp_path, "--formats", "json,dcm")[0] == 0
    result, report = read_result(tmp_path / "a.json"), pydicom.dcmread(tmp_path / "a.sr.dcm")
    assert result.image.spacing_mm == (0.2, 0.2)
    assert "ImagerPixelSpacing is malformed" in result.warnings[0]
    assert (report.PatientSex, report.PatientBirthDate, report.StudyDate) == ("", "", "20260131")
    checked = subprocess.run([program("dciodvfy"), tmp_path / "a.sr.dcm"], capture_output=True, text=True)
    assert "Error" not in checked.stderr


def test_the_patient_comes_from_dicom_unless_given_or_left_out(command, film, tmp_path):
    dataset = wrap_image(film, (0.2, 0.2), patient_id="P-17", patient_name="Yamada^Tarou=\u5c71\u7530^\u592a\u90ce")
    dataset.update({"PatientSex": "M", "PatientBirthDate": "20110503", "StudyDate": "20260201"})
    dataset.save_as(source := tmp_path / "Yamada.dcm", enforce_file_format=True)

    assert command("ceph", source, "-o", tmp_path / "a", "--formats", "json", "--fast")[0] == 0
    result = read_result(saved := tmp_path / "a" / "Yamada.json")
    assert result.patient == Patient("Yamada Tarou / \u5c71\u7530 \u592a\u90ce", "P-17", "2011-05-03", "2026-02-01")
    assert result.sex == "male"

    chosen = ("--sex", "f", "--date", "2026/3/1", "--analysis", "STEINER,jarabak", "--formats", "json")
    assert command("analyze", saved, "-o", tmp_path / "b", *chosen)[0] == 0
    result = read_result(tmp_path / "b" / "Yamada.json")
    assert (result.sex, result.patient.date, result.patient.id) == ("female", "2026-03-01", "P-17")
    assert [each.name for each in result.analyses] == ["Steiner", "Bjork-Jarabak", "ISBI 2015"]

    assert command("analyze", saved, "-o", tmp_path / "c", "--anonymous", "--formats", "json,mrk,svg,dcm")[0] == 0
    files = find_files(tmp_path / "c", bool)
    assert len(files) == 5
    for path in files:
        assert not re.search(rb"Yamada|P-17|2011-?05-?03|2026-?02-?01", path.read_bytes()), path
        assert dataset.SOPInstanceUID.encode() not in path.read_bytes()


def test_a_looping_link_does_not_end_the_batch(command, film, tmp_path):
    shutil.copy(film, tmp_path / "a.jpg")
    for name in ("loop.jpg", "loop"):
        (tmp_path / name).symlink_to(name)
    status, output, errors = command(
        "ceph", tmp_path / "loop.jpg", tmp_path, "-o", tmp_path / "out", "--formats", "json"
    )
    assert (status, "1 done, 1 failed" in output) == (1, True)
    assert errors.startswith(f"{tmp_path / 'loop.jpg'}: ")


def test_evaluate_says_when_it_scores_training_images(command, shared, tmp_path):
    isbi = shared / "isbi2015"
    cases = [{"image": f"{isbi}/images/{n}.jpg", "label": f"{isbi}/400_senior/{n}.txt"} for n in ("001", "140")]
    (tmp_path / "datalist.json").write_text(before := json.dumps({"test": cases}))
    output = command(
        "evaluate", "ceph", tmp_path, "--fast", "--bundle", "ceph_landmarks", "-o", tmp_path / "datalist.json"
    )[1]
    assert "trained on 1 of these 2 images" in output
    assert (tmp_path / "datalist.json").read_text() == before
    figures = json.loads((tmp_path / "datalist.new.json").read_text())
    errors = [figures["per_image"][case["image"]]["mre_mm"] for case in cases]
    assert sum(errors) / 2 == pytest.approx(figures["summary"]["mre_mm"]["value"])


@pytest.mark.parametrize(
    "options",
    [
        ("--spacing", "0"),
        ("--spacing", "nan"),
        ("--ruler", "1,1,1,1,5"),
        ("--formats", "gif"),
        ("--date", "03/04/2026"),
        ("--analysis", "astrology"),
        ("--bundle", "."),
        ("--device", "abacus"),
        ("--norms", "none.csv"),
        ("--formats", "png", "--skip-done"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(options, command, film, tmp_path):
    assert command("ceph", film, "-o", tmp_path / "out", *options)[0] == 2
    assert not (tmp_path / "out").exists()


def test_a_missing_input_and_the_wrong_bundle_are_named(command, teeth, tmp_path):
    status, _, errors = command("ceph", tmp_path / "none.png", "-o", tmp_path)
    assert (status, errors) == (1, f"{tmp_path / 'none.png'}: no such file or directory\n")
    assert "is for teeth" in command("ceph", tmp_path, "-o", tmp_path, "--bundle", teeth.root)[2]


def test_spacings_as_typed():
    assert [spacing(text) for text in ("0.1", "0,1", "0.1mm", "0.1,0.2", "0,1x0,2")] == [(0.1, 0.1)] * 3 + [
        (0.1, 0.2)
    ] * 2


def test_help_imports_nothing_heavy():
    code = "import sys, monai_dental.cli.main; print({'torch', 'numpy', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_evaluate_gives_an_agreement_study_by_a_manifests_column(command, shared, tmp_path):
    isbi, films = shared / "isbi2015", ("151", "152", "153", "154")
    raters = ("400_junior", "400_senior")
    cases = [{"image": f"{isbi}/images/{n}.jpg", "label": [f"{isbi}/{each}/{n}.txt" for each in raters]} for n in films]
    (tmp_path / "datalist.json").write_text(json.dumps({"test": cases}))
    (tmp_path / "index.csv").write_text("film;Device\n151;A\n152;A\n153;A\n154;B\n999;C\n")
    options = "--fast", "--bundle", "ceph_landmarks", "--manifest", tmp_path / "index.csv", "--by", "device"
    assert command("evaluate", "ceph", tmp_path, *options, "-o", tmp_path / "study.json")[0] == 0
    study = json.loads((tmp_path / "study.json").read_text())
    whole, (first, second) = study["agreement"]["SNB"], (study["groups"][each]["agreement"]["SNB"] for each in "AB")
    assert whole["bias"] == pytest.approx((3 * first["bias"] + second["bias"]) / 4)
    assert (whole["limits95"][0] < whole["bias"] < whole["limits95"][1], whole["icc"] > 0.8, second["icc"]) == (
        True,
        True,
        None,
    )
    assert study["between_raters"]["point_bias"]["sPog"]["films"] == study["kappa"]["Skeletal class"]["films"] == 4
    assert "One rater and the other" in pdf_text(tmp_path / "study.pdf")


@pytest.mark.parametrize("anonymous", [False, True])
def test_the_summary_keeps_the_age_and_a_manifests_other_columns(anonymous, command, tmp_path):
    write_labelme(tmp_path / "a.json", HEAD.items())
    (tmp_path / "list.txt").write_text("file,born,date,=Group,model\na,2012-01-01,2021-07-01,control,X5\n")
    options = "--manifest", tmp_path / "list.txt", "--formats", "csv", *["--anonymous"] * anonymous
    assert command("analyze", tmp_path / "a.json", "-o", tmp_path / "out", *options)[0] == 0
    (row,) = csv.DictReader((tmp_path / "out" / "summary.csv").read_text("utf-8-sig").splitlines())
    expected = (
        {"age": "", "model": ""}
        if anonymous
        else {"age": "9.5", "model": "", "'=Group": "control", "model (manifest)": "X5"}
    )
    assert dict(list(row.items())[-len(expected) :]) == expected
