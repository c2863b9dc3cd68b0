import csv
import json
import shutil
import subprocess
import sys

import pytest

from monai_dental import read_result, save
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.cli.options import spacing
from tests.generated import head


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
    written = {path.relative_to(results).as_posix() for path in results.rglob("*.*")}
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
    assert {path.name.removeprefix(arch.stem) for path in tmp_path.iterdir()} == {
        *(".json", ".mask.png", ".png", ".pdf", ".seg.nrrd", ".mask.nii.gz", "summary.csv")
    }
    assert [int(row["fdi"]) for row in table(tmp_path / "summary.csv")] == [
        tooth.fdi for tooth in read_result(tmp_path / f"{arch.stem}.json").teeth
    ]


def test_analyze_gives_one_answer_from_each_kind_of_file_and_keeps_its_inputs(command, tmp_path):
    expected = add_analysis(head(spacing=(0.9, 1.1)))
    inputs = {path: path.read_bytes() for path in save(expected, tmp_path / "a", ["json", "mrk", "points"])}
    assert command("analyze", tmp_path, "-o", tmp_path, "--formats", "json")[0] == 0
    outputs = set(tmp_path.iterdir()) - inputs.keys()
    assert [read_result(path).measurements for path in outputs] == [expected.measurements] * 3
    assert all(path.read_bytes() == content for path, content in inputs.items())


@pytest.mark.parametrize(
    "options",
    [
        ("--spacing", "0"),
        ("--spacing", "nan"),
        ("--ruler", "1,1,1,1,5"),
        ("--formats", "gif"),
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
