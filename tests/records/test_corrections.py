"""Saved labels and edited result files are one history, which every command reads."""

import json
import os
import shutil
import stat
import time

import numpy as np
import pytest

from monai_dental import read_result
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.io.typed_json import write_json
from monai_dental.review.photos import to_runs
from tests.generated import HEAD, toy_bite
from tests.records.clinics import reviewing, write_image, x_of


def edit(path, x):
    time.sleep(0.01)
    content = json.loads(path.read_text())
    next(each for each in content["markups"][0]["controlPoints"] if each["label"] == "A")["position"][0] = x
    path.write_text(json.dumps(content))


@pytest.fixture
def ceph_run(clinic, command):
    """Run ``ceph`` on a folder with one film. Gives the x of A-point, the notices' codes, and what was printed."""
    write_image(clinic / "a.png", 0)

    def run(*options):
        status, output, errors = command("ceph", clinic, "-o", clinic / "results", "--formats", "json,mrk", *options)
        assert status == 0, errors
        content = json.loads((clinic / "results" / "a.json").read_text())
        return (
            x_of(content),
            {each["code"] for each in content["notices"]} & {"two-corrections", "damaged-correction"},
            output,
        )

    return run


def test_a_correction_in_the_output_folder_follows_each_renaming_of_its_image(clinic, command, tmp_path):
    image, output = write_image(clinic / "a.png", 0), tmp_path / "results"

    def run():
        assert command("ceph", clinic, "-o", output, "--formats", "json,mrk")[0] == 0
        content = json.loads((output / f"{image.stem}.json").read_text())
        return x_of(content), "two-corrections" in {each["code"] for each in content["notices"]}

    run()
    for x, name in ((101, "b"), (102, "c"), (103, "a")):
        edit(output / f"{image.stem}.mrk.json", x)
        image = image.rename(clinic / f"{name}.png")
        assert [run(), run()] == [(x, False)] * 2


def test_a_file_that_was_written_from_the_label_builds_on_it(ceph_run, clinic):
    with reviewing(clinic) as page:
        page.move("a.png", 101)
        x, _, output = ceph_run()
        assert (x, "has a correction that was saved on" in output) == (101, True)
        for x in (102, 103):
            edit(clinic / "results" / "a.mrk.json", x)
            assert ceph_run()[:2] == (x, set())
            label = page.send("GET", "/datastore/label", label="a", tag="final").json()
            assert label["markups"][0]["controlPoints"][4]["position"][0] == page.x("a.png") == x
        page.move("a.png", 104)
        for _ in range(2):
            x, codes, output = ceph_run("--skip-done")
            assert (x, codes, "a.mrk.json disagrees with" in output) == (104, set(), True)
        assert [each["source"] for each in page.at("a.png", "GET", "versions").json()] == [
            "page",
            "file",
            "file",
            "page",
        ]


def test_a_file_that_disagrees_with_the_label_is_kept_told_and_can_be_restored(ceph_run, clinic, command):
    ceph_run()
    with reviewing(clinic) as page:
        page.move("a.png", 101)
        edit(clinic / "results" / "a.mrk.json", 102)
        for _ in range(2):
            assert ceph_run()[:2] == (101, {"two-corrections"})
            assert [each["code"] for each in page.open("a.png")["notices"]] == ["two-corrections"]
        assert command("analyze", clinic / "results", "--formats", "json")[0] == 0
        assert read_result(clinic / "results" / "a.json").landmarks[4].x == 101
        _, disputed = page.at("a.png", "GET", "versions").json()
        restored = page.at("a.png", "GET", "version", time=disputed["time"]).json()
        assert page.save(page.open("a.png"), **restored).status_code == 200
    assert ceph_run()[:2] == (102, set())


def test_a_withdrawn_label_does_not_come_back_from_the_results(ceph_run, clinic):
    with reviewing(clinic) as page:
        page.move("a.png", 101)
        assert ceph_run()[0] == 101
        page.send("DELETE", "/datastore/label", id="a", tag="final")
        assert ceph_run()[0] == page.x("a.png") == HEAD["A"][0]


def test_each_point_and_tooth_is_the_models_confirmed_or_changed(clinic, command, tmp_path):
    write_image(clinic / "a.png", 0)
    write_image(clinic / "b.png", 1, photo=True)
    with reviewing(clinic) as page:
        page.move("a.png", HEAD["S"][0], "S")
        points = [{"id": id_, "x": x + (id_ == "B"), "y": y} for id_, (x, y) in list(HEAD.items())[:19]]
        page.client.put("/datastore/label?image=a", files={"label": ("a.json", json.dumps({"landmarks": points}))})
        opened = page.open("b.png")
        del opened["edit"]["confidence"]["11"]
        page.save(opened, status={"11": "confirmed"})
        assert command("teeth", clinic / "b.png", "-o", tmp_path, "--formats", "json,mask")[0] == 0
        mask = read_mask(tmp_path / "b.mask.png")
        write_mask(np.where(mask == 17, 18, mask).astype(np.uint8), tmp_path / "sent.png")
        page.client.put(
            "/teeth/datastore/label?image=b", files={"label": ("a.png", (tmp_path / "sent.png").read_bytes())}
        )
    for task, name in (("ceph", "a"), ("teeth", "b")):
        assert command(task, clinic / f"{name}.png", "-o", tmp_path, "--formats", "json")[0] == 0
    film, photo = read_result(tmp_path / "a.json"), read_result(tmp_path / "b.json")
    assert {each.id: each.status for each in film.landmarks if not each.radius95} == {"S": "confirmed", "B": "changed"}
    assert {each.fdi: each.status for each in photo.teeth if each.status != "model"} == {11: "confirmed", 18: "changed"}


@pytest.mark.parametrize("ledger", [True, False])
def test_a_truncated_result_is_named_and_the_correction_beside_it_is_used(ledger, clinic, command, json_only, caplog):
    write_image(clinic / "a.png", 0)
    write_image(clinic / "b.bmp", 1, photo=True)
    command("ceph", clinic / "a.png", "-o", clinic / "results", "--formats", "json,mrk")
    command("teeth", clinic / "b.bmp", "-o", clinic, "--formats", "json,mask")
    edit(clinic / "results" / "a.mrk.json", 102)
    write_mask(np.where((mask := read_mask(clinic / "b.mask.png")) == 17, 0, mask), clinic / "b.mask.png")
    for path in (clinic / "results" / "a.json", clinic / "b.json"):
        path.write_bytes(path.read_bytes()[:300])
        if not ledger:
            shutil.rmtree(path.parent / ".monai-dental")
    assert command("case", clinic, "-o", clinic / "case")[0] == 0
    (visit,) = (case := json.loads((clinic / "case" / "case.json").read_text()))["visits"]
    assert (x_of(visit["films"][0]), len(visit["photos"][0]["teeth"])) == (102, 13)
    assert ("a.json is passed over" in caplog.text, "b.json is passed over" in caplog.text) == (True, True)
    assert "is damaged" in case["warnings"][0]


@pytest.mark.parametrize("content", ["{}", "[1", "", '{"studies": 1, "time": [], "version": "x"}'])
def test_each_damaged_file_is_named_or_rebuilt_and_the_rest_is_served(content, clinic, tmp_path, caplog):
    for number, name in enumerate("abc"):
        write_image(clinic / f"{name}.png", number)
    with reviewing(clinic) as page:
        for name, x in (("a.png", 101), ("b.png", 102), ("b.png", 103)):
            page.move(name, x)
        page.enter({"a.png": None}, name="Ana")
        page.enter({"c.png": None}, name="Cy")
        page.client.put(
            "/datastore/image?image=sent", files={"file": ("a.png", write_image(tmp_path / "s.png", 9).read_bytes())}
        )
    home = clinic / "monai-dental"
    (newest,) = home.glob("ceph/labels/*/0002/submission.json")
    (statement,) = (path for path in home.glob("facts/*") if "Cy" in path.read_text())
    (copy := shutil.copytree(newest.parent, newest.parent.with_name("0001 (copy)")))
    write_json({}, served := home / "ceph" / "models" / "served.json")
    (home / "teeth" / "workspace.json").unlink()
    for path in (
        newest,
        statement,
        served,
        home / "ceph/ids.json",
        home / "ceph/workspace.json",
        *home.rglob(".cache/**/*.json*"),
    ):
        path.write_text(content)

    with reviewing(clinic) as page:
        assert [page.x(name) for name in ("a.png", "b.png")] == [101, 102]
        assert [each["code"] for each in page.open("b.png")["notices"]] == ["damaged-correction"]
        assert [(row["image"], row["whose"]) for row in page.rows().values()] == [
            ("a", {"name": "Ana"}),
            ("b", None),
            ("c", None),
            ("sent", None),
        ]
        named = " ".join(page.listing()["damage"])
        assert [str(path) in named for path in (newest.parent, statement, served, copy)] == [True] * 4
        page.move("b.png", 104)
    caplog.clear()
    with reviewing(clinic) as page:
        assert (page.x("b.png"), page.open("b.png")["notices"], "rebuilt" in caplog.text) == (104, [], False)


def test_the_commands_use_the_version_that_the_workspace_serves(ceph_run, clinic, command, json_only):
    def model(*options):
        ceph_run(*options)
        return read_result(clinic / "results" / "a.json").model.name

    with reviewing(clinic) as page:
        write_json({"version": 1}, clinic / "monai-dental/ceph/models/v1/report.json")
        page.ask("POST", "/versions/1")
    with reviewing(clinic, bundle="ceph_landmarks") as page:
        assert page.ask("GET", "/versions")["serving"] == 0
    with reviewing(clinic) as page:
        assert page.ask("GET", "/versions")["serving"] == 1
    assert (model(), model("--bundle", "other")) == ("v1", "other")
    with reviewing(write_image(clinic / "ana" / "b.png", 1).parent):
        assert "is version 1" in command("ceph", clinic / "ana", "-o", clinic / "results", "--formats", "json")[1]
    command("case", clinic, "-o", clinic / "case")
    assert json.loads((clinic / "case/case.json").read_text())["visits"][0]["films"][0]["model"]["name"] == "v1"


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("inference", {"imports": ["$import os"]}),
        ("inference", {"network": {"_target_": "builtins.print"}}),
        ("inference", {"network": "%other.json::network"}),
        ("fast", {"inferer#_target_": "builtins.print"}),
    ],
)
def test_a_version_with_code_of_its_own_runs_only_if_it_is_named(name, config, clinic, command):
    version = clinic / "monai-dental/ceph/models/v1"
    write_image(clinic / "a.png", 0)
    with reviewing(clinic) as page:
        write_json({"version": 1}, version / "report.json")
        page.ask("POST", "/versions/1")
    write_json(config, version / "configs" / f"{name}.json")
    arguments = ("ceph", clinic, "-o", clinic / "results", "--formats", "json")
    status, _, error = command(*arguments)
    assert (status, "code of its own" in error, "--bundle" in error) == (2, True, True)
    assert command(*arguments, "--bundle", version)[0] == 0
    with reviewing(clinic) as page:
        assert page.ask("GET", "/versions")["serving"] == 0


@pytest.mark.parametrize(
    ("folder", "image", "expected"), [(0o755, 0o644, 0o700), (0o775, 0o600, 0o700), (0o775, 0o664, 0o770)]
)
def test_the_workspace_is_no_more_open_than_the_images(folder, image, expected, clinic):
    write_image(clinic / "a.png", 0).chmod(image)
    clinic.chmod(folder)
    for _ in range(2):
        with reviewing(clinic):
            assert stat.S_IMODE((clinic / "monai-dental").stat().st_mode) == expected
        (clinic / "monai-dental").chmod(0o755)


def test_a_workspace_elsewhere_leaves_the_folder_as_it_is(clinic, command, tmp_path):
    write_image(clinic / "a.png", 0)
    with reviewing(clinic, workspace=tmp_path / "work") as page:
        page.move("a.png", 101)
    assert os.listdir(clinic) == ["a.png"]  # noqa: PTH208
    assert command("ceph", clinic, "-o", tmp_path / "out", "--workspace", clinic)[0] == 2
    command("ceph", clinic, "-o", tmp_path / "out", "--formats", "json", "--workspace", tmp_path / "work")
    assert read_result(tmp_path / "out" / "a.json").landmarks[4].x == 101


def test_scoring_an_image_adds_one_line(clinic):
    for number in range(4):
        write_image(clinic / f"{number}.png", number)
    with reviewing(clinic) as page:
        path, before = clinic / "monai-dental/ceph/.cache/scores.jsonl", ""
        for file in page.rows():
            page.open(file)
            assert path.read_text().removeprefix(before).count("\n") == 1
            before = path.read_text()


@pytest.mark.parametrize("field", ["mask", "landmarks", "confidence"])
def test_a_large_malformed_request_gets_a_short_answer_at_once(field, clinic):
    write_image(clinic / "a.png", 0)
    with reviewing(clinic) as page:
        opened = page.open("a.png")
        wrong = dict.fromkeys(map(str, range(80_000)), "x") if field == "confidence" else [{}] * 300_000
        began = time.process_time()
        answer = page.save(opened, **{field: wrong})
        assert (answer.status_code, field in answer.text, len(answer.text) < 200) == (422, True, True)
        assert time.process_time() - began < 2


@pytest.mark.parametrize("lower", [[46], []])
def test_a_side_view_with_hardly_any_lower_teeth_is_saved_as_a_side_view(lower, tmp_path):
    write_image(tmp_path / "side.png", 0, photo=True)
    mask = np.pad(toy_bite(teeth=range(-6, 0))[:, :200], ((0, 100), (0, 0)))
    mask[(mask > 40) & ~np.isin(mask, lower)] = 0
    with reviewing(tmp_path) as page:
        opened = page.open("side.png")
        facts = opened["edit"]["facts"] | {"view": "right", "jaw": None}
        assert page.save(opened, mask=to_runs(mask), facts=facts, corrected=True).status_code == 200
        edit = page.open("side.png")["edit"]
    assert (edit["facts"]["view"], edit["mask"], edit["checked"]) == ("right", to_runs(mask), True)
