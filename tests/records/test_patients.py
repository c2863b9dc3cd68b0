"""A patient exists once, and nothing is charted or compared across patients."""

import json
import shutil

import pytest

from monai_dental.anatomy.facts import Facts, Source, merge
from monai_dental.io.dicom.source import wrap_image
from monai_dental.records.patients import Patients
from tests.records.clinics import reviewing, write_image


def people(*claims):
    claims = [Facts(*each).by(Source.MANIFEST) for each in claims]
    keys = list(map(Patients({}, claims).find, claims))
    return [keys.index(key) for key in keys]


@pytest.mark.parametrize(
    ("claims", "same"),
    [
        ([("Ana Silva",), ("SILVA, Ána", "7"), ("Anna Silva", "7"), ("Anna Silva",)], [0, 0, 0, 0]),
        ([("Ana", None, "2012-01-01"), ("Ana", None, "2014-01-01"), ("Ana",)], [0, 1, 2]),
        ([("Kim", None, None, "female"), ("Kim", None, None, "male")], [0, 1]),
        ([("Ana", "7"), ("Ana", "8")], [0, 1]),
        ([("Ana", "7", "2012-01-01"), ("Bo", "7", "2014-01-01")], [0, 1]),
        ([("Ana", None, "2012-01-01"), ("Ana", None, None, "female"), ("Bo",)], [0, 0, 2]),
    ],
)
def test_who_is_one_person(claims, same):
    assert people(*claims) == same


def test_each_fact_comes_from_its_strongest_source():
    options = Facts("Ana", sex="female", ruler=(0, 0, 1, 1, 1), mirrored=True, view="left").by(Source.OPTION)
    row = Facts(spacing=(0.1, 0.1), mirrored=False, jaw="upper").by(Source.MANIFEST)
    facts = merge(row, options, Facts("Bo", "7").by(Source.IMAGE_FILE))
    assert facts == Facts("Ana", "7", sex="female", spacing=(0.1, 0.1), mirrored=False, jaw="upper")
    assert [facts.sources[name].name for name in ("name", "id", "jaw")] == ["OPTION", "IMAGE_FILE", "MANIFEST"]


@pytest.fixture
def page(clinic):
    for number, name in enumerate(("a/film", "a/film2", "a/upper", "a/other")):
        write_image(clinic / f"{name}.png", number, photo=number > 1)
    with reviewing(clinic) as page:
        yield page


def test_a_patient_is_entered_once_for_every_command(page, clinic, command, json_only, tmp_path):
    dates = {
        "a/film.png": "2025-03-01",
        "a/upper.png": "2025-03-01",
        "a/film2.png": "2026-04-01",
        "a/other.png": "2026-04-01",
    }
    assert page.enter(dates, name=" Ana  Sliva", birth_date="2012-05-01").status_code == 200
    (key,) = {row["patient"] for row in page.rows().values()}
    page.enter({"a/upper.png": "2025-03-01"}, key, name="Ana Silva", id="7", birth_date="2012-05-01", sex="female")
    ana = {"name": "Ana Silva", "id": "7", "birth_date": "2012-05-01"}
    assert {file: (row["whose"], row["date"]) for file, row in page.rows().items()} == {
        file: (ana | {"sex": "female"}, date) for file, date in dates.items()
    }
    assert page.ask("GET", "/datastore/")["completed"] == 0
    exported = page.at("a/film.png", "POST", "export", page.open("a/film.png")["edit"], format="json").json()
    assert (exported["patient"], exported["sex"]) == (ana | {"date": "2025-03-01"}, "female")

    output = command("ceph", clinic / "a" / "film.png", "-o", tmp_path, "--formats", "json", "--sex", "m")[1]
    assert json.loads((tmp_path / "film.json").read_text())["patient"] == exported["patient"]
    assert "the sex is the one that was stated on the review page" in output
    assert command("case", clinic / "a", "-o", tmp_path)[0] == 0
    visits = json.loads((tmp_path / "case.json").read_text())["visits"]
    assert [(each["date"], len(each["films"]), len(each["photos"])) for each in visits] == [
        ("2025-03-01", 1, 1),
        ("2026-04-01", 1, 1),
    ]


@pytest.mark.parametrize(
    ("patient", "cause"),
    [
        ({"name": "Ana", "birth_date": "0012-05-01"}, "whole year"),
        ({"name": "Ana", "birth_date": "2012-02-30"}, "not a date"),
        ({"name": "Ana", "birth_date": "2199-01-01"}, "future"),
        ({"name": "Ana", "birth_date": "2025-06-01"}, "before the birth date"),
        ({"name": " ", "sex": "male"}, "name or ID"),
    ],
)
def test_what_cannot_be_meant_is_refused(patient, cause, page):
    answer = page.enter({"a/film.png": "2025-03-01"}, **patient)
    assert (answer.status_code, cause in answer.text, page.listing()["patients"]) == (400, True, {})


def test_an_id_is_one_patients(page):
    page.enter({"a/film.png": None}, name="Ana", id="7", birth_date="2012-05-01")
    assert (
        "this ID is that of Ana" in page.enter({"a/film2.png": None}, name="Bo", id="7", birth_date="2014-01-01").text
    )
    page.enter({"a/film2.png": None}, name="Anna", id="7")
    assert list(page.listing()["patients"].values()) == [{"name": "Anna", "id": "7", "birth_date": "2012-05-01"}]


def test_a_new_patient_is_not_taken_for_a_namesake_whom_a_file_names(page, clinic, tmp_path):
    wrap_image(write_image(tmp_path / "kim.png", 9), patient_id="9", patient_name="Kim").save_as(clinic / "kim.dcm")
    page.enter({"a/film.png": None}, name="Kim")
    assert [page.rows()[file]["whose"] for file in ("a/film.png", "kim.dcm")] == [
        {"name": "Kim"},
        {"name": "Kim", "id": "9"},
    ]


def test_strangers_who_share_a_folder_are_neither_charted_nor_compared(page):
    def together():
        compared = page.send("GET", "/review/comparison", before="a/film", after="a/film2")
        chart = page.at("a/upper.png", "POST", "visit", page.open("a/upper.png")["edit"]).json()
        return compared.status_code, len(chart["photos"])

    assert together() == (409, 1)
    page.enter(dict.fromkeys(("a/film.png", "a/upper.png")), name="Kim", sex="female")
    page.enter(dict.fromkeys(("a/film2.png", "a/other.png")), name="Kim", sex="male")
    assert together() == (409, 1)
    page.enter(dict.fromkeys(("a/film2.png", "a/other.png")), page.rows()["a/film.png"]["patient"], name="Kim")
    assert together() == (200, 2)


def test_the_commands_compare_no_strangers(page, clinic, command, tmp_path):
    page.enter({"a/film.png": "2025-01-01"}, name="Kim", birth_date="2010-01-01")
    page.enter({"a/film2.png": "2026-01-01"}, name="Kim", birth_date="2012-01-01")
    for arguments in (("case", clinic), ("compare", clinic / "a/film.png", clinic / "a/film2.png", "--anonymous")):
        status, _, errors = command(*arguments, "-o", tmp_path / "out")
        assert (status, "born 2010-01-01" in errors, (tmp_path / "out").exists()) == (2, True, False)


def test_two_patients_who_claim_one_image_are_named_until_a_person_decides(clinic, command, tmp_path):
    shutil.copy(write_image(clinic / "ana.png", 0), clinic / "bo.png")
    wrap_image(write_image(tmp_path / "cy.png", 1), patient_id="9", patient_name="Cy").save_as(clinic / "cy.dcm")
    (manifest := tmp_path / "list.csv").write_text("file,patient\nana,Ana\nbo,Bo\ncy,Dee\n")
    run = ("ceph", clinic, "-o", tmp_path / "out", "--formats", "json", "--manifest", manifest)
    assert command(*run)[1].count("Two patients claim") == 2
    assert json.loads((tmp_path / "out" / "cy.json").read_text())["notices"][0]["code"] == "two-patients"
    with reviewing(clinic, manifest=manifest) as page:
        assert [row["rivals"] for row in page.rows().values()] == [["Bo"], ["Ana"], ["Cy (ID 9)"]]
        assert page.open("ana.png")["about"]["rivals"] == ["Bo"]
        page.enter({"cy.dcm": None}, name="Eve")
        page.enter({"ana.png": None}, name="Ana")
        found = [(row["whose"], row["rivals"]) for row in page.rows().values()]
        assert found == [({"name": "Ana"}, []), ({"name": "Ana"}, ["Bo"]), ({"name": "Eve"}, [])]


def test_a_dropped_folder_keeps_its_subfolders_and_stays_inside(page, clinic, tmp_path):
    def drop(folder, seed):
        files = {"file": ("x.png", write_image(tmp_path / "x.png", seed).read_bytes())}
        return page.client.put("/review/images", params={"folder": folder}, files=files).json()

    before = page.rows().keys()
    added = [drop(*each)["added"] for each in (("/Bo/1", 7), ("Bo/1", 7), ("Bo/1", 8), ("../monai-dental", 9))]
    assert added == [True, False, True, True]
    assert page.rows().keys() - before == {"Bo/1/x.png", "Bo/1/x (2).png", "_/monai-dental_/x.png"}


def test_undoing_a_visit_takes_its_date_away_too(clinic):
    write_image(clinic / "a.png", 0)
    with reviewing(clinic) as page:
        page.enter({"a.png": "2026-01-02"}, name="Ana")
        page.enter({"a.png": "2026-01-02"})
        assert [page.rows()["a.png"][key] for key in ("whose", "date")] == [None, None]


def test_namesakes_who_were_entered_apart_stay_apart_in_the_commands(page, clinic, command, tmp_path):
    for file in ("a/film.png", "a/film2.png"):
        page.enter({file: None}, name="Kim")
    for arguments in (("case", clinic), ("compare", clinic / "a/film.png", clinic / "a/film2.png")):
        status, _, errors = command(*arguments, "-o", tmp_path / "out")
        assert (status, "are of two patients" in errors) == (2, True)


def test_a_misfiled_copy_neither_takes_the_original_along_nor_names_a_case_unnoticed(page, clinic, command, json_only):
    page.enter({"a/film.png": None}, name="Ana")
    shutil.copy(clinic / "a/film.png", write_image(clinic / "dora/upper.png", 7, photo=True).with_name("film.png"))
    assert "in no visit of this patient" in command("case", clinic / "dora", "-o", clinic / "out")[1]
    answer = page.enter(dict.fromkeys(("dora/film.png", "dora/upper.png")), name="Dora")
    assert (answer.status_code, "same image as a/film.png, which is of Ana" in answer.text) == (409, True)
    assert page.enter(dict.fromkeys(("dora/film.png", "a/film.png")), name="Dora").status_code == 200


@pytest.mark.parametrize("born", ["2199-01-01", "0012-06-02", "2012-02-30"])
def test_no_option_or_manifest_gives_an_impossible_birth_date(born, clinic, command):
    film, manifest = write_image(clinic / "a.png", 0), clinic / "list.csv"
    manifest.write_text(f"file,born\na,{born}")
    for option in (("--birth-date", born), ("--manifest", manifest)):
        assert command("ceph", film, "-o", clinic / "out", *option)[0] == 2


def test_a_mended_row_of_the_manifest_outlasts_the_next_save(clinic, tmp_path):
    write_image(clinic / "a.png", 0)
    for row in ("Bob,B1,2009-09-09", "Ana,,"):
        (manifest := tmp_path / "list.csv").write_text(f"file,patient,patient_id,born\na,{row}")
        with reviewing(clinic, manifest=manifest) as page:
            page.move("a.png", 101)
    for options in ({"manifest": manifest}, {}):
        with reviewing(clinic, **options) as page:
            assert [page.rows()["a.png"][key] for key in ("whose", "rivals")] == [{"name": "Ana"}, []]


def test_a_batch_takes_one_id_for_one_patient(clinic, command):
    for number, name in enumerate("ab"):
        write_image(clinic / f"{name}.png", number)
    (clinic / "list.csv").write_text("file,patient,patient_id,born\na,Ana Silva,7,2012-05-01\nb,Anna Sylva,7,")
    command("ceph", clinic, "-o", clinic / "out", "--formats", "json", "--manifest", clinic / "list.csv")
    first, second = (json.loads((clinic / "out" / f"{name}.json").read_text())["patient"] for name in "ab")
    assert first == second
