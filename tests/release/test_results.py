"""The result folders and reports that the releases wrote, with a person's edits."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from monai_dental import analyze, read_result
from tests.release.programs import run
from tests.release.values import ANALYSED, FIXTURES, differences, points, read_json

pytestmark = pytest.mark.usefixtures("folder")
QUICK = ("--fast", "--device", "cpu")


def content(result):
    return json.loads(json.dumps(asdict(result), default=lambda _: None))


def moved_nasion():
    """Ben's landmarks, with the move in his markups: 3 mm at 0.6 mm a pixel."""
    stored = points(read_json(FIXTURES / "0.2.0" / "ben" / "films" / "ceph.json"))
    return stored | {"N": [stored["N"][0] + 5, stored["N"][1]]}


def assert_has_the_released_columns(summary):
    now, released = (
        path.read_text("utf-8-sig").splitlines()[0].split(",") for path in (Path(summary), FIXTURES / "0.2.0" / summary)
    )
    assert [column for column in released if column not in now] == []


def assert_bens_film(result):
    assert differences(points(result), moved_nasion(), within=0.01) == []
    assert [each["id"] for each in result["landmarks"] if each["placed_by"] == "person"] == ["N"]
    assert (result["corrected"], result["image"]["spacing_mm"], result["sex"]) == (True, [0.6, 0.6], "male")
    assert (result["patient"]["name"], result["patient"]["date"]) == ("Ben Okafor", "2025-09-01")


def assert_bens_photo(result):
    mask = np.array(PIL.Image.open(FIXTURES / "0.2.0" / "ben" / "photos" / "upper.mask.png"))
    areas = {each["fdi"]: each["area_px"] for each in result["teeth"]}
    assert (areas, result["corrected"]) == ({fdi: (mask == fdi).sum() for fdi in np.unique(mask)[1:]}, True)
    assert (17 in areas, len(areas)) == (False, 13)


@pytest.mark.parametrize(
    ("release", "path"),
    [
        *(("0.1.0", f"results/{name}.json") for name in ("film", "arch")),
        *(("0.2.0", f"ben/{name}.json") for name in ("films/ceph", "photos/upper")),
    ],
)
def test_a_result_opens_whole(path):
    stored = read_json(path)
    del stored["format_version"]
    assert differences(content(read_result(path)), stored, free={"warnings"}) == []


@pytest.mark.parametrize("release", ["0.1.0"])
@pytest.mark.parametrize("suffix", ["json", "mrk.json", "points.csv", "sr.dcm"])
def test_each_landmark_file_gives_the_stored_points_and_measurements(suffix):
    stored, result = read_json("results/film.json"), analyze(f"results/film.{suffix}")
    assert differences(points(result), points(stored), within=0.01) == []
    values = {each.id: each.value for each in result.measurements}
    for each in stored["measurements"]:
        assert values[each["id"]] == pytest.approx(each["value"], abs=0.002 if each["unit"] == "ratio" else 0.06)


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_move_in_a_folder_without_a_ledger_counts():
    stored, table = points(read_json("results/film.json")), Path("results/film.points.csv")
    table.write_text(table.read_text().replace(str(stored["S"][0]), str(stored["S"][0] + 4), 1))
    assert run("analyze", "results", "--image", "inputs", "--formats", "json") == 0
    assert (
        differences(points(read_json("results/film.json")), stored | {"S": [stored["S"][0] + 4, stored["S"][1]]}, 0.01)
        == []
    )


def test_analyze_takes_in_the_edited_markups():
    assert run("analyze", "ben/films", "--formats", "json,csv") == 0
    assert_bens_film(read_json("ben/films/ceph.json"))
    assert_has_the_released_columns("ben/films/summary.csv")
    assert list(Path("ben").rglob("*.new.*")) == []


def test_a_new_run_keeps_the_edits_and_replaces_the_rest():
    facts = ("--patient", "Ben Okafor", "--date", "2025-09-01", *QUICK)
    film = ("--spacing", 0.6, "--sex", "m", "--bundle", "ceph_tracing", "--formats", "json,mrk,csv")
    assert run("ceph", "ben/ceph.jpg", "-o", "ben/films", *film, *facts) == 0
    assert run("teeth", "ben/upper.jpg", "-o", "ben/photos", "--formats", "json,mask,csv", *facts) == 0
    result = read_json("ben/films/ceph.json")
    assert (points(result)["N"], result["corrected"]) == (pytest.approx(moved_nasion()["N"], abs=0.01), True)
    assert_bens_photo(read_json("ben/photos/upper.json"))
    assert_has_the_released_columns("ben/photos/summary.csv")
    assert list(Path("ben").rglob("*.new.*")) == []


def test_a_case_has_the_edits():
    assert run("case", "ben", "-o", "out", "--patient", "Ben Okafor", "--spacing", 0.6, *QUICK) == 0
    (visit,) = read_json("out/case.json")["visits"]
    (film,), (photo,) = visit["films"], visit["photos"]
    assert (points(film)["N"], film["corrected"]) == (pytest.approx(moved_nasion()["N"], abs=0.01), True)
    assert_bens_photo(photo)


def test_a_comparison_comes_out_as_it_did():
    stored = read_json("reports/compared/compare.json")
    films = FIXTURES / "results" / "film.json", "ben/films/ceph.json"
    assert run("compare", *films, "-o", "reports/compared", "--force") == 0  # They differ in sex.
    assert differences(read_json("reports/compared/compare.json"), stored, within=0.002, free=ANALYSED) == []
    assert list(Path("reports").rglob("*.new.*")) == []
