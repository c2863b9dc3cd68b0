"""What an output folder holds after a second run: no name, no stale file, and no mix of two runs."""

import json
import os
import re
import threading
import time

import pytest

from monai_dental import read_result
from monai_dental.cli.main import main
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.output import saving
from monai_dental.output.folder import writing_to
from tests.records.clinics import write_image


@pytest.fixture
def named(clinic, command, tmp_path):
    """The results of a film that names its patient."""
    dataset = wrap_image(write_image(tmp_path / "a.png", 0), (1, 1), patient_id="P-17", patient_name="Yamada^Tarou")
    dataset.save_as(clinic / "Yamada.dcm", enforce_file_format=True)
    assert command("ceph", clinic, "-o", tmp_path / "out", "--formats", "json,mrk,dcm,csv")[0] == 0
    return tmp_path / "out"


def naming(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.name for path in files if re.search(rb"Tarou|P-17|clinic/|\"Yamada\.dcm", path.read_bytes())}


@pytest.mark.parametrize("run", [("ceph", "CLINIC"), ("ceph", "CLINIC", "--skip-done"), ("analyze", "OUT")])
def test_an_anonymous_run_leaves_no_name_from_an_earlier_one(run, named, clinic, command):
    assert naming(named) >= {"Yamada.json", "Yamada.mrk.json", "Yamada.sr.dcm", "summary.csv"}
    arguments = [{"CLINIC": clinic, "OUT": named}.get(each, each) for each in run]
    for _ in range(2):
        status, _, errors = command(*arguments, "-o", named, "--anonymous", "--formats", "json")
        assert (status, naming(named)) == (0, set()), errors


@pytest.mark.parametrize("kept", ["edited", "elsewhere", "case", "old/case", "replaced"])
def test_or_it_says_which_files_it_had_to_keep(kept, named, clinic, command, json_only):
    if kept == "edited":
        (named / "Yamada.mrk.json").write_text((named / "Yamada.mrk.json").read_text() + " ")
    elif kept == "replaced":
        wrap_image(write_image(clinic / ".other.png", 5), (1, 1)).save_as(
            clinic / "Yamada.dcm", enforce_file_format=True
        )
    elif kept == "elsewhere":
        command("ceph", clinic, "-o", named / "old", "--formats", "json")
    else:
        command("case", clinic, "-o", (named / kept).parent)
    status, _, errors = command("ceph", clinic, "-o", named, "--anonymous", "--formats", "json")
    assert (status, "the folder is not anonymous" in errors) == (1, True)
    files = {"edited": "Yamada.mrk.json", "elsewhere": "old/Yamada.json", "replaced": "Yamada.json"}
    assert files.get(kept, f"{kept}.pdf") in errors


def test_an_anonymous_case_names_no_corrected_file(clinic, command, json_only, tmp_path):
    command("teeth", write_image(clinic / "Yamada.png", 0, photo=True), "-o", clinic / "r", "--formats", "json,mask")
    write_mask((mask := read_mask(clinic / "r/Yamada.mask.png")) * (mask != 17), clinic / "r/Yamada.mask.png")
    assert "1 corrected" in command("case", clinic, "-o", tmp_path / "out", "--anonymous")[1]
    assert "Yamada" not in (tmp_path / "out" / "case.json").read_text()


@pytest.mark.parametrize(
    "change", ["--spacing 0.9", "--bundle other", "--manifest M", "--sex f", "--analysis steiner", "--norms N"]
)
def test_skip_done_notices_what_changes_a_result(change, named, clinic, command, tmp_path):
    (tmp_path / "M").write_text("file,date\nYamada,2026-01-01\n")
    (tmp_path / "N").write_text("analysis,measurement,sex,mean,sd,population\nSteiner,SNA,,70,3,Ours\n")
    run = ("ceph", clinic, "-o", named, "--formats", "json,mrk", "--skip-done")
    changed = [tmp_path / each if each in "MN" else each for each in change.split()]
    outputs = [command(*run, *options)[1].split(";")[0] for options in ((), changed, changed, ())]
    assert outputs == ["1 already done", "1 done", "1 already done", "1 done"]


@pytest.mark.parametrize("step", [1, 2, 3, 4])
@pytest.mark.parametrize("spacing", [1, 0.9])
def test_a_killed_run_leaves_no_mix_behind(step, spacing, named, clinic, command, monkeypatch):
    run, steps, replace = ("ceph", clinic, "-o", named, "--formats", "json,mrk"), iter(range(99)), os.replace

    def interrupted(*paths):
        if next(steps) == step:
            patch.setattr("shutil.rmtree", lambda *_, **__: None)
            raise KeyboardInterrupt
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", interrupted)
        assert command(*run, "--spacing", 0.9)[0] == 130
    assert list(named.rglob(".partial-*"))
    command(*run, "--skip-done", *(("--spacing", spacing) if spacing != 1 else ()))
    markups = json.loads((named / "Yamada.mrk.json").read_text())["markups"][0]["controlPoints"]
    assert (markups[0]["position"][0] / 60, read_result(named / "Yamada.json").image.spacing_mm[0]) == (
        spacing,
        spacing,
    )
    assert list(named.rglob(".partial-*")) == []


def test_two_commands_take_turns_in_one_folder(clinic, tmp_path, monkeypatch):
    def slowly(result, path, write=saving.write_result):
        time.sleep(0.2)
        write(result, path)

    monkeypatch.setattr(saving, "write_result", slowly)
    runs = [
        [
            "ceph",
            str(write_image(clinic / name / "ceph.png", seed)),
            "-o",
            str(tmp_path),
            "--formats",
            "json,mrk",
            "--patient",
            name,
        ]
        for seed, name in enumerate(("Ana", "Bo"))
    ]
    threads = [threading.Thread(target=main, args=[each]) for each in runs]
    with writing_to(tmp_path):
        for each in threads:
            each.start()
        time.sleep(0.5)
        assert list(tmp_path.glob("*.json")) == []
    for each in threads:
        each.join()
    results = {stem: read_result(tmp_path / f"{stem}.json") for stem in ("ceph", "ceph.png")}
    assert {each.patient.name for each in results.values()} == {"Ana", "Bo"}
    assert all(each.image.sha256 in (tmp_path / f"{stem}.mrk.json").read_text() for stem, each in results.items())


def test_files_that_a_run_leaves_out_of_date_are_named(named, clinic, command):
    run = ("ceph", clinic, "-o", named, "--formats", "json")
    assert "out of date" not in command(*run)[1]
    assert "out of date: mrk" in command(*run, "--patient", "Bo")[1]
