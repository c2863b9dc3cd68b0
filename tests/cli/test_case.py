import json
import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from monai_dental import save
from monai_dental.analysis.case import Record, build_case, build_visit
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import list_teeth
from monai_dental.analysis.visits import group_visits
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import NOTICE, ModelInfo, TeethResult
from monai_dental.anatomy.slots import Slot
from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw
from monai_dental.io.files import file_digest
from monai_dental.io.result_json import write_result
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.io.typed_json import write_json
from tests.generated import FULL_HEAD, head, teeth_result, toy_bite, toy_mask
from tests.needs import pdf_text
from tests.standard_records import both_sides, face, save_as_camera

MANIFEST = "file,patient,birth_date,sex,spacing\n2025-03-01/film,Ana Silva,2012-01-15,F,0.2\nsmall,,,,0.4\n"


@pytest.fixture
def folder(film, arch, ceph, teeth, tmp_path, monkeypatch):
    """Two visits in a clinic's folder. The models answer once for each image."""
    answers = {}

    class Remembering:
        def __init__(self, model):
            self.model = model

        def find(self, image, facts, force):
            if (key := (self.model.task, image.info.sha256)) not in answers:
                answers[key] = self.model.find(image, facts, force)
            return answers[key]

    monkeypatch.setattr(
        "monai_dental.cli.options.load_model", lambda task, _: Remembering({"ceph": ceph, "teeth": teeth}[task])
    )
    for visit in ("2025-03-01", "14 Sep 2026"):
        (tmp_path / "clinic" / "Ana" / visit).mkdir(parents=True)
    folder = tmp_path / "clinic" / "Ana"
    shutil.copy(film, folder / "2025-03-01" / "film.jpg")
    shutil.copy(arch, folder / "2025-03-01" / "upper.jpg")
    PIL.Image.open(film).reduce(2).save(folder / "14 Sep 2026" / "small.png")
    PIL.Image.open(arch).reduce(2).save(folder / "14 Sep 2026" / "arch.png")
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    return folder


def test_a_case_uses_the_corrections_of_files_and_of_the_review_page(command, folder, teeth, ceph, tmp_path):
    later = folder / "14 Sep 2026"
    save(teeth.predict(later / "arch.png"), folder / "results" / "arch", ["json", "mask"])
    mask = read_mask(folder / "results" / "arch.mask.png")
    write_mask(np.where(np.isin(mask, (14, 24)), 0, mask), folder / "results" / "arch.mask.png")
    found = ceph.predict(later / "small.png")
    moved = [replace(each.as_a_persons(), x=each.x + 15) if each.id == "A" else each for each in found.landmarks]
    label = folder.parent / "monai-dental" / "ceph" / "labels" / "any" / "0001"
    write_result(replace(found, landmarks=tuple(moved), corrected=True), label / "label.json")
    record = {"image": "any", "tag": "final", "time": "2026-09-14T10:00:00+00:00", "label": "label.json"}
    record |= {"image_sha256": file_digest(later / "small.png"), "details": {"id": "P7"}}
    write_json(record, label / "submission.json")
    (folder / "broken.jpg").write_text("no picture")

    status, output, errors = command("case", folder, "-o", folder / "out", "--manifest", tmp_path / "manifest.csv")
    assert (status, "broken.jpg: it is damaged" in errors, "images: 4, 2 corrected" in output) == (1, True, True)
    case = json.loads((folder / "out" / "case.json").read_text())
    assert [(each["date"], len(each["films"]), len(each["photos"])) for each in case["visits"]] == [
        ("2025-03-01", 1, 1),
        ("2026-09-14", 1, 1),
    ]
    last = case["visits"][1]["films"][0]
    assert (last["sex"], last["image"]["spacing_mm"], last["corrected"]) == ("female", [0.4, 0.4], True)
    assert last["patient"] == {"name": "Ana Silva", "id": "P7", "birth_date": "2012-01-15", "date": "2026-09-14"}
    assert [each["fdi"] for each in case["visits"][1]["chart"] if each["state"] != "seen"] == [18, 14, 24, 28]
    (change,) = case["changes"]
    assert (change["newly_seen"], change["no_longer_seen"]) == ([], [14, 24])
    changes = {each["id"]: each for each in change["films"]["changes"]}
    assert (changes["ANB"]["change"], changes["ANB"]["within_error"]) == (pytest.approx(5.8, abs=1), False)
    assert changes["SNB"]["within_error"]
    pages = pdf_text(folder / "out" / "case.pdf").split("\f")[:-1]
    assert (len(pages), all(NOTICE in page and "Ana Silva" in page for page in pages)) == (7, True)
    assert "broken.jpg" in pages[1]
    assert all(text in pages[3] for text in ("No longer seen since visit 1: 14, 24", "14 y 7 m"))
    lines = {each["topic"]: (each["finding"], each["checked"]) for each in case["visits"][1]["problems"]}
    assert (lines["Missing teeth"], lines["Skeletal class"][1]) == (("14, 24", True), True)
    assert not any(each["checked"] for each in case["visits"][0]["problems"])

    # A rerun takes none of its own files for inputs, and keeps what a person changed.
    (folder / "broken.jpg").unlink()
    (folder / "out" / "case.pdf").write_bytes(b"signed")
    status, _, errors = command("case", folder, "-o", folder / "out", "--patient", "Ana Silva", "--anonymous")
    assert (status, "not anonymous" in errors, "case.pdf" in errors) == (1, True, True)
    assert (folder / "out" / "case.pdf").read_bytes() == b"signed"
    hidden = (folder / "out" / "case.json").read_text() + pdf_text(folder / "out" / "case.new.pdf")
    assert [text for text in ("Ana", "P7", "2025-03", "2026-09", "Sep", "small", "upper.jpg") if text in hidden] == []
    assert "No longer seen since visit 1" in hidden


def test_two_patients_or_no_images_are_refused(command, folder, tmp_path):
    (tmp_path / "manifest.csv").write_text("file,patient\nsmall,Ana Silva\narch,Tom Berg\n")
    status, _, errors = command("case", folder, "-o", tmp_path / "out", "--manifest", tmp_path / "manifest.csv")
    assert (status, "are of two patients" in errors, "Tom Berg" in errors) == (2, True, True)
    (empty := tmp_path / "empty").mkdir()
    assert "has 0" in command("case", empty, "-o", tmp_path / "out")[2]
    assert not (tmp_path / "out").exists()


def test_a_cameras_folders_need_no_typing_and_each_patient_gets_a_report(command, film, arch, folder, tmp_path):
    for visit, day in (("after", "2026-04-25"), ("before", "2024-03-14")):
        photos = face(0, profile=True), face(1), face(2), PIL.Image.open(arch)
        for number, each in enumerate([*photos, both_sides(film, (900, 450)), PIL.Image.open(film)], 1):
            save_as_camera(each, tmp_path / "all" / "Ben" / visit / f"IMG_{number:04d}.JPG", day * (each in photos))
    save_as_camera(PIL.Image.new("L", (99, 99), 255), tmp_path / "all" / "Al" / "letter.jpg")
    face().save(logo := tmp_path / "logo.png")
    settings = "--clinic", "Smile & Co", "--logo", logo, "--paper", "Letter", "--notation", "palmer"
    assert command("settings", tmp_path / "all", *settings)[0] == 0

    status, output, errors = command("case", tmp_path / "all", "-o", tmp_path / "out", "--each", "--pictures")
    assert (status, "1 of 2 cases" in output, "Image 12 of 12" in output, "Al: " in errors) == (1, True, True, True)
    case = json.loads((tmp_path / "out" / "Ben" / "case.json").read_text())
    assert [each["date"] for each in case["visits"]] == ["2024-03-14", "2026-04-25"]
    for visit in case["visits"]:
        others = {each["slot"]: each["image"]["name"][7] for each in visit["others"]}
        assert others == {"profile": "1", "face": "2", "smile": "3", "panoramic film": "5"}
        assert (len(visit["films"]), len(visit["photos"]), visit["problems"][0]["topic"]) == (1, 1, "Skeletal class")
    pages = pdf_text(report := tmp_path / "out" / "Ben" / "case.pdf").split("\f")[:-1]
    assert (len(pages), all("Smile & Co" in each for each in pages), "Palmer" in pages[0]) == (7, True, True)
    assert b"/MediaBox [ 0 0 792 612 ]" in report.read_bytes()
    assert PIL.Image.open(report.with_name("case.tracing2.png")).width > 1500

    assert command("case", tmp_path / "all" / "Ben", "-o", tmp_path / "hidden", "--anonymous")[0] == 0
    visits = json.loads((tmp_path / "hidden" / "case.json").read_text())["visits"]
    assert [[each["slot"] for each in visit["others"]] for visit in visits] == [["panoramic film"]] * 2


@pytest.mark.parametrize(
    ("dates", "visits", "ordered"),
    [
        ("after/film before/film", "before/film after/film", 2),
        ("T10/film T2/film", "T2/film T10/film", 2),
        ("b/film a/film", "a/film b/film", 0),
        ("Final/film=2026-01-01 Initial/x/film Initial/y/upper", "Initial/x/film+Initial/y/upper Final/film", 2),
        ("a/upper=2025-01-01 a/film b/film", "a/upper+a/film b/film", 1),
        ("upper=2025-01-01 film=2025-01-09", "upper+film", 1),
        ("upper=2025-01-01 film=2025-03-09", "upper film", 2),
        ("a/upper=2025-01-01 b/upper=2025-01-09", "a/upper b/upper", 2),
        ("upper=2025-01-01 2/upper=2026-01-01 film", "upper 2/upper film", 2),
        ("before/film=2026-01-01 after/film=2025-01-01", "after/film before/film", 2),
    ],
)
def test_images_make_visits_by_their_dates_and_folders(dates, visits, ordered):
    dates = {name: date or None for name, _, date in (each.partition("=") for each in dates.split())}
    groups, count = group_visits(dates, {name: Slot.LATERAL_FILM if "film" in name else Slot.UPPER for name in dates})
    assert (" ".join("+".join(each.names) for each in groups), count) == (visits, ordered)


def case_of(results):
    records = {
        f"{folder}/{index}".lstrip("/"): Record(
            "", Slot(getattr(each, "view", "lateral film")), each.image, each.patient, each
        )
        for index, (folder, each) in enumerate(results)
    }
    dates = {name: each.patient.date for name, each in records.items()}
    groups, ordered = group_visits(dates, {name: each.slot for name, each in records.items()})
    visits = [
        build_visit(number, each.date, each.folder, [*map(records.get, each.names)], {})
        for number, each in enumerate(groups, 1)
    ]
    return build_case(visits, ordered)


def test_the_problem_list_says_where_the_film_and_the_photos_disagree():
    (_, film), patient = film_of(None), Patient()
    photos = [teeth_result(each, patient=patient) for each in (toy_bite(26, teeth=range(-7, 0)), toy_bite(gap=10))]
    lines = {each.topic: each.finding for each in case_of([("", each) for each in (film, *photos)]).visits[0].problems}
    assert lines["Film and photos disagree"].endswith(
        "molars are Class III in the photos; only the frontal view shows an open bite"
    )
    assert lines["Overjet"] == "normal, 3.7 mm"


def photo(date, jaw=Jaw.UPPER, missing=(), corrected=False):
    teeth = list_teeth(toy_mask(jaw, missing), dict.fromkeys(TOOTH_NAMES, 1.0))
    result = TeethResult(ImageInfo(name="photo"), ModelInfo("", ""), jaw, False, 0, teeth, corrected=corrected)
    return "", replace(result, patient=Patient(date=date))


def film_of(date, folder=""):
    result = add_analysis(head(FULL_HEAD))
    return folder, replace(result, image=replace(result.image, name="film"), patient=Patient(date=date))


def test_each_film_and_jaw_is_compared_with_its_last_and_the_end_with_the_start():
    films = map(film_of, ("2026-01-01", "2024-01-01", "2025-01-01"))
    case = case_of([*films, photo("2024-01-01"), photo("2025-06-01", Jaw.LOWER), photo("2026-01-01", missing=[4])])
    changes = [(each.before.number, each.after.number, bool(each.films), each.no_longer_seen) for each in case.changes]
    assert changes == [(1, 2, True, []), (2, 4, True, []), (1, 4, True, [14])]
    assert case.warnings == []


def test_undated_visits_are_not_put_in_an_order():
    case = case_of([film_of(None, "x"), film_of(None, "a")])
    assert ([each.folder for each in case.visits], case.changes) == (["a", "x"], [])
    assert "without a date are not compared" in case.warnings[0]


@pytest.mark.parametrize("corrected", [False, True])
def test_photos_that_disagree_are_flagged_and_a_correction_decides(corrected):
    case = case_of([photo("2026-01-01"), photo("2026-01-01", missing=[4], corrected=corrected)])
    assert case.visits[0].chart[Jaw.UPPER][4].state == ("missing" if corrected else "seen")
    assert case.warnings[1:] == ["The photos of visit 1 disagree on 14 (FDI)."] * (not corrected)


def test_a_tooth_that_a_later_view_cannot_show_is_not_taken_for_lost():
    later = teeth_result(toy_bite(teeth=range(-4, 4), deciduous=[3], missing=[22]), patient=Patient(date="2026-01-01"))
    (change,) = case_of([photo("2024-01-01"), ("", later)]).changes
    assert (change.newly_seen, change.no_longer_seen) == ([53, 63], [13, 23])
