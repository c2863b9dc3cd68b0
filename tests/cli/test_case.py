import json
import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from monai_dental import save
from monai_dental.analysis.case import build_case
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import list_teeth
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import NOTICE, ModelInfo, TeethResult
from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw
from monai_dental.io.files import file_digest
from monai_dental.io.result_json import write_result
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.io.typed_json import write_json
from tests.generated import FULL_HEAD, head, teeth_result, toy_bite, toy_mask
from tests.needs import pdf_text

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
    assert all(text in pages[0] for text in ("No longer seen since visit 1: 14, 24", "14 y 7 m", "broken.jpg"))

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


def photo(date, jaw=Jaw.UPPER, missing=(), corrected=False):
    teeth = list_teeth(toy_mask(jaw, missing), dict.fromkeys(TOOTH_NAMES, 1.0))
    result = TeethResult(ImageInfo(name="photo"), ModelInfo("", ""), jaw, False, 0, teeth, corrected=corrected)
    return "", replace(result, patient=Patient(date=date))


def film_of(date, folder=""):
    result = add_analysis(head(FULL_HEAD))
    return folder, replace(result, image=replace(result.image, name="film"), patient=Patient(date=date))


def test_each_film_and_jaw_is_compared_with_its_last_and_the_end_with_the_start():
    films = map(film_of, ("2026-01-01", "2024-01-01", "2025-01-01"))
    case = build_case([*films, photo("2024-01-01"), photo("2025-06-01", Jaw.LOWER), photo("2026-01-01", missing=[4])])
    changes = [(each.before.number, each.after.number, bool(each.films), each.no_longer_seen) for each in case.changes]
    assert changes == [(1, 2, True, []), (2, 4, True, []), (1, 4, True, [14])]
    assert case.warnings == []


def test_undated_visits_are_not_put_in_an_order():
    case = build_case([film_of(None, "before"), film_of(None, "after")])
    assert ([each.folder for each in case.visits], case.changes) == (["after", "before"], [])
    assert "without a date are not compared" in case.warnings[0]


@pytest.mark.parametrize("corrected", [False, True])
def test_photos_that_disagree_are_flagged_and_a_correction_decides(corrected):
    case = build_case([photo("2026-01-01"), photo("2026-01-01", missing=[4], corrected=corrected)])
    assert case.visits[0].chart[Jaw.UPPER][4].state == ("missing" if corrected else "seen")
    assert case.warnings == ["The photos of visit 1 disagree on 14 (FDI)."] * (not corrected)


def test_a_tooth_that_a_later_view_cannot_show_is_not_taken_for_lost():
    later = teeth_result(toy_bite(teeth=range(-4, 4), deciduous=[3], missing=[22]), patient=Patient(date="2026-01-01"))
    (change,) = build_case([photo("2024-01-01"), ("", later)]).changes
    assert (change.newly_seen, change.no_longer_seen) == ([53, 63], [13, 23])
