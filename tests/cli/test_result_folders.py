"""A run replaces only its own unedited files, and a correction outranks the model."""

import csv
import json
import os
import shutil
import time
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from monai_dental import CephModel, InputError, TeethModel, analyze, read_result, save
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.files import file_digest, find_files
from monai_dental.io.images.files import read_image
from monai_dental.io.ledger import FOLDER
from monai_dental.io.teeth.masks import read_mask, write_mask
from tests.generated import HEAD

QUICK = ("--spacing", 0.2, "--formats", "json,mrk,points,csv")


FOUND = {}


@pytest.fixture(autouse=True)
def loaded_models(ceph, teeth, monkeypatch):
    def once(image, network, infer=ceph._inferer):
        key = image.numpy().tobytes()
        return FOUND.get(key) or FOUND.setdefault(key, infer(image, network))

    monkeypatch.setattr(ceph, "_inferer", once)  # These tests show it the same two films again and again.
    monkeypatch.setattr("monai_dental.cli.options.load_model", lambda task, _: {"ceph": ceph, "teeth": teeth}[task])


@pytest.fixture(scope="module")
def films(film, tmp_path_factory):
    """Two patients' films, of one size."""
    folder = tmp_path_factory.mktemp("films")
    shutil.copy(film, folder / "a.jpg")
    with PIL.Image.open(film) as picture:
        picture.rotate(3, translate=(25, 15)).save(folder / "b.jpg")
    return folder


@pytest.fixture
def clinic(films, command, tmp_path):
    shutil.copytree(films, tmp_path / "films")
    assert command("ceph", tmp_path / "films", "-o", tmp_path / "results", *QUICK)[0] == 0
    return tmp_path / "films", tmp_path / "results"


def table(path):
    return {row["file"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}


def points(path):
    return {each.id: each for each in read_result(path).landmarks}


def names(folder):
    return {path.name for path in find_files(folder, bool)}


def move(path, id_, pixels=20):
    """Correct a point as a person would, and return the file's bytes."""
    time.sleep(0.01)
    if path.suffix == ".csv":
        rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
        text = "\n".join(
            ",".join([*row[:2], str(float(row[2]) + pixels), *row[3:]] if row[0] == id_ else row) for row in rows
        )
    elif "markups" in (content := json.loads(path.read_text())):
        (point,) = (each for each in content["markups"][0]["controlPoints"] if each["label"] == id_)
        point["position"][0] += 0.2 * pixels
        text = json.dumps(content, indent=4)
    else:
        (point,) = (each for each in content["landmarks"] if each["id"] == id_)
        point["x"] += pixels
        text = json.dumps(content, indent=1) + "\n"
    path.write_text(text)
    return path.read_bytes()


def as_released(folder):
    """Take out all that version 0.1.0 did not write."""
    shutil.rmtree(folder / FOLDER)
    for path in folder.glob("*.json"):
        content = json.loads(path.read_text())
        if "markups" in content:
            for point in content["markups"][0]["controlPoints"]:
                point["description"] = point["description"].partition(" {")[0]
            path.write_text(json.dumps(content, indent=1))
        else:
            content["image"] = dict(list(content["image"].items())[:5])
            content["landmarks"] = [dict(list(each.items())[:6]) for each in content["landmarks"]]
            path.write_text(json.dumps(content, indent=1) + "\n")


def test_a_result_names_its_image(clinic):
    image = json.loads((clinic[1] / "a.json").read_text())["image"]
    assert (image["name"], image["sha256"]) == ("a.jpg", file_digest(clinic[0] / "a.jpg"))


@pytest.mark.parametrize("history", ["recorded", "copied", "released"])
@pytest.mark.parametrize("name", ["a.mrk.json", "a.json", "a.points.csv"])
def test_a_correction_survives_and_outranks_the_model(name, history, clinic, command):
    films, results = clinic
    before, rows = points(results / "a.json"), table(results / "summary.csv")
    {"recorded": bool, "copied": lambda _: shutil.rmtree(results / FOLDER), "released": as_released}[history](results)
    correction = move(results / name, "A")
    for arguments in (
        ("analyze", results, "--formats", "json,csv"),
        ("ceph", films, "-o", results, *QUICK),
        ("ceph", films, "-o", results, *QUICK, "--skip-done"),
        ("analyze", results, "-o", results, "--formats", "json,csv"),
    ):
        status, output, _ = command(*arguments)
        assert (status, "leaves out" in output) == (0, False)
        assert (results / name).read_bytes() == correction
        now, after = table(results / "summary.csv"), points(results / ("a.new.json" if name == "a.json" else "a.json"))
        assert [float(row["SNA (deg)"]) - float(rows[f"{file[0]}.jpg"]["SNA (deg)"]) for file, row in now.items()] == [
            pytest.approx(4.2, abs=0.5),
            0,
        ]
        assert (after["A"].x, after["A"].radius95) == (pytest.approx(before["A"].x + 20), None)
        assert [id_ for id_, each in after.items() if each.placed_by == "person"] == ["A"]
        assert all(after[id_] == each for id_, each in before.items() if id_ != "A")
        assert [row["corrected"] for row in now.values()] == ["True", "False"]
    assert len(names(results)) == 7 + (name == "a.json")


def test_corrections_in_two_files_and_a_removed_point_all_count(clinic, command):
    _, results = clinic
    move(results / "a.json", "B")
    move(shutil.copy(results / "a.mrk.json", results / "mine.mrk.json"), "A")
    content = json.loads((results / "mine.mrk.json").read_text())
    del content["markups"][0]["controlPoints"][9]
    content["markups"][0]["controlPoints"].append({"label": "Co", "position": [60, 125, 0]})
    (results / "mine.mrk.json").write_text(json.dumps(content))
    assert command("analyze", results, "--formats", "json,csv", "--sex", "f")[0] == 0
    assert command("analyze", results, "--formats", "json,csv")[0] == 0
    after = points(results / "a.new.json")
    assert {id_ for id_, each in after.items() if each.placed_by == "person"} == {"A", "B", "Co"}
    assert "Go" not in after
    assert {file: row["sex"] for file, row in table(results / "summary.csv").items()} == dict.fromkeys(
        ("a.jpg", "b.jpg"), "female"
    )


@pytest.mark.parametrize("name", ["a.mrk.json", "a.json"])
def test_removing_a_point_is_a_correction(name, clinic, command):
    films, results = clinic
    content = json.loads((results / name).read_text())
    del (content["markups"][0]["controlPoints"] if "markups" in content else content["landmarks"])[9]
    (results / name).write_text(json.dumps(content))
    for arguments in (("analyze", results, "--formats", "json,csv"), ("ceph", films, "-o", results, *QUICK)) * 2:
        assert command(*arguments)[0] == 0
        assert [row["corrected"] for row in table(results / "summary.csv").values()] == ["True", "False"]


def test_a_manifest_gives_each_film_its_own_facts(films, command, tmp_path):
    dataset = wrap_image(films / "a.jpg", (0.21, 0.21), patient_id="P-17", patient_name="Bo^Li")
    dataset.update({"PatientSex": "M", "StudyDate": "20260201"})
    dataset.save_as(tmp_path / "c.dcm", enforce_file_format=True)
    (manifest := tmp_path / "list.csv").write_text(
        "File;Patient;Date;Birth date;Sex;Spacing\na.jpg;=Ana;25.04.2026;;F;0,19\nc;;;03.04.2012;;\nd.jpg;Cy\n"
    )
    arguments = ("ceph", films, tmp_path / "c.dcm", "--manifest", manifest, "--formats", "json,csv", "-o")
    status, output, errors = command(*arguments, tmp_path / "out")
    assert (status, errors) == (1, f"{manifest}: line 4: there is no image 'd.jpg'\n")
    assert f"has no row for {films / 'b.jpg'}." in output
    rows = table(tmp_path / "out" / "summary.csv").values()
    assert [[row["sex"], row["spacing_x_mm"], *list(row.values())[-5:-2]] for row in rows] == [
        ["female", "0.19", "'=Ana", "2026-04-25", "False"],
        ["", "", "", "", "False"],
        ["male", "0.21", "Bo Li", "2026-02-01", "False"],
    ]
    assert read_result(tmp_path / "out" / "c.json").patient.birth_date == "2012-04-03"

    manifest.write_text("file,date\na.jpg,03/04/2026\n")
    status, _, errors = command(*arguments, tmp_path / "none")
    assert (status, "line 2 (a.jpg), date" in errors, (tmp_path / "none").exists()) == (2, True, False)


def test_a_markups_file_carries_the_models_doubts_by_itself(clinic, tmp_path):
    move(shutil.copy(clinic[1] / "a.mrk.json", tmp_path / "elsewhere.mrk.json"), "A")
    found, before = analyze(tmp_path / "elsewhere.mrk.json"), points(clinic[1] / "a.json")
    assert [each.id for each in found.landmarks if each != before[each.id]] == ["A"]


@pytest.mark.parametrize("moved", ["nothing", "results", "both", "films"])
def test_analyze_finds_each_film_and_renews_the_report(moved, clinic, command, tmp_path):
    films, results = clinic
    (results / "b.json").unlink()
    (results / "b.mrk.json").unlink()
    (results / "b.points.csv").unlink()
    for folder in {"results": [results], "both": [films, results], "films": [films]}.get(moved, ()):
        (tmp_path / "far/far/far/away").mkdir(parents=True, exist_ok=True)
        place = folder.rename(tmp_path / "far/far/far/away" / folder.name)
        results = place if folder == results else results
    hint = ("--image", tmp_path / "far") if moved == "films" else ()
    assert command("analyze", results, "--formats", "image,json", *hint)[0] == 0
    assert read_image(results / "a.image.nrrd").info.is_same(read_result(results / "a.json").image)


def test_the_report_follows_a_corrected_json_and_an_annotated_one_is_kept(clinic, command):
    _, results = clinic
    assert command("analyze", results / "a.json", "-o", results, "--formats", "pdf")[0] == 0
    first = (results / "a.pdf").read_bytes()
    shutil.rmtree(results / FOLDER)
    move(results / "a.json", "A")
    assert command("analyze", results / "a.json", "-o", results, "--formats", "pdf")[0] == 0
    assert (results / "a.pdf").read_bytes() != first
    (results / "a.pdf").write_bytes(signed := first + b"signed")
    assert "a.new.pdf" in command("analyze", results / "a.json", "-o", results, "--formats", "pdf")[1]
    assert (results / "a.pdf").read_bytes() == signed


def test_another_film_is_not_drawn_under_a_result(clinic, tmp_path):
    films, results = clinic
    for name in ("a.json", "a.mrk.json"):
        with pytest.raises(InputError, match=r"made for a\.jpg"):
            analyze(results / name, image=films / "b.jpg")
    PIL.Image.fromarray(read_image(films / "a.jpg").pixels).save(tmp_path / "lossless.png")
    assert analyze(results / "a.json", image=tmp_path / "lossless.png").image_path.name == "lossless.png"


@pytest.mark.parametrize("history", [bool, as_released])
@pytest.mark.parametrize("name", ["a.jpg", "a.jpeg"])
def test_a_namesake_gets_its_own_result(name, history, clinic, command, tmp_path):
    films, results = clinic
    history(results)
    before, other = (results / "a.json").read_bytes(), tmp_path / name
    os.utime(shutil.copy(films / "b.jpg", other), (0, 0))
    for done in ("1 done", "1 already done"):
        output = command("ceph", other, "-o", results, *QUICK, "--skip-done")[1]
        assert done in output
        assert "leaves out 2 other results" in output
        assert f"monai-dental analyze {results}" in output
    assert (results / "a.json").read_bytes() == before
    assert points(results / f"{name}.json") == points(results / "b.json")


def test_analyze_keeps_a_film_and_a_summary_that_are_the_users(command, tmp_path):
    (tmp_path / "x.csv").write_text("id,x,y\n" + "".join(f"{id_},{x},{y}\n" for id_, (x, y) in HEAD.items()))
    PIL.Image.new("L", (200, 220)).save(tmp_path / "x.png")
    (tmp_path / "summary.csv").write_text("my,notes\n1,2\n")
    mine = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for source in (tmp_path / "x.csv", tmp_path):
        status, output, _ = command("analyze", source, "-o", tmp_path)
        assert (status, "summary.new.csv" in output) == (0, True)
        assert all(path.read_bytes() == content for path, content in mine.items())
        assert names(tmp_path) - {path.name for path in mine} == {
            "x.csv.json",
            "x.csv.png",
            "x.csv.pdf",
            "summary.new.csv",
        }
        assert [*table(tmp_path / "summary.new.csv")] == ["x.csv"]


def test_a_typed_table_is_followed_there_and_back(command, tmp_path):
    for shift in (0, 9, 0):
        time.sleep(0.01)
        (tmp_path / "x.csv").write_text(f"id,x,y\nS,60,60\nN,130,50\nA,{132 + shift},108\n")
        assert command("analyze", tmp_path, "--formats", "json,csv")[0] == 0
        assert points(tmp_path / "x.json")["A"].x == 132 + shift
    assert names(tmp_path) == {"x.csv", "x.json", "summary.csv"}


def test_a_corrected_mask_is_kept_and_used(command, arch, tmp_path):
    (manifest := tmp_path / "list.csv").write_text(f"file,patient,mirrored,jaw\n{arch.name},Ana,yes,upper\n")
    arguments = ("teeth", arch, "-o", tmp_path, "--formats", "json,mask,nrrd,csv", "--manifest", manifest)
    assert command(*arguments)[0] == 0
    path, before = tmp_path / f"{arch.stem}.mask.png", read_result(tmp_path / f"{arch.stem}.json")
    write_mask(mask := np.where(read_mask(path) == 17, 18, read_mask(path)).astype(np.uint8), path)
    assert "holds a correction" in command(*arguments)[1]
    after = read_result(tmp_path / f"{arch.stem}.json")
    assert np.array_equal(read_mask(path), mask)
    assert [tooth.fdi for tooth in after.teeth if tooth not in before.teeth] == [18]
    assert (before.corrected, after.corrected, after.mirrored, after.patient.name) == (False, True, True, "Ana")


def test_save_replaces_its_own_files_and_no_others(clinic, tmp_path):
    first, second = (read_result(clinic[1] / name) for name in ("a.json", "b.json"))
    for result in (first, second):
        assert save(result, tmp_path / "x", ["json"]) == [tmp_path / "x.json"]
    correction = move(tmp_path / "x.json", "A")
    assert save(replace(first, sex="male"), tmp_path / "x", ["json"]) == [tmp_path / "x.new.json"]
    assert (tmp_path / "x.json").read_bytes() == correction


def test_exports_of_both_tasks_share_a_folder(command, tmp_path, monkeypatch):
    def write(model, path):
        path.write_text(type(model).__name__)

    for name in ("write_onnx", "write_torchscript"):
        monkeypatch.setattr(f"monai_dental.bundle.exporting.{name}", write)
    for task in ("ceph", "teeth", "ceph", "teeth"):
        assert command("export", task, "-o", tmp_path)[0] == 0
    found = {path.name: path.read_text() for path in tmp_path.glob("*.onnx")}
    assert found == {"model.onnx": CephModel.__name__, "model.teeth.onnx": TeethModel.__name__}
