"""From files as clinics have them to the right teeth, patients and visits."""

import json
import unicodedata

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import torch

from monai_dental import RefusedError, read_result
from monai_dental.postprocessing.collage import count_photos
from tests.generated import with_view_modifier, write_photo
from tests.image_forms import dicom


@pytest.fixture(scope="module")
def photo(arch):
    with PIL.Image.open(arch) as picture:
        return picture.convert("RGB")


def test_a_dicom_mirror_view_is_numbered_by_the_patients_sides(photo, teeth, command, tmp_path):
    dataset = with_view_modifier(dicom(np.array(PIL.ImageOps.mirror(photo)), "RGB"), "789135000")
    dataset.save_as(path := tmp_path / "a.dcm", enforce_file_format=True)
    (tmp_path / "notes.txt").touch()
    status, output, _ = command("teeth", tmp_path, "-o", tmp_path / "out", "--formats", "json", "--fast")
    assert (status, f"Passed over 1 (not an image): {tmp_path / 'notes.txt'}" in output) == (0, True)
    direct = {each.fdi: each.centroid[0] for each in teeth.predict(photo).teeth}
    for result in (read_result(tmp_path / "out" / "a.json"), teeth.predict(path)):
        places = {each.fdi: photo.width - 1 - each.centroid[0] for each in result.teeth}
        assert (result.mirrored, places) == (True, pytest.approx(direct, abs=5))


def test_a_cameras_dates_order_the_visits_of_one_patient_however_spelt(photo, command, tmp_path):
    for folder, taken, turn in (("after", "2026:03:02 09:00:00", 0), ("before", "2024:09:16 09:00:00", 2)):
        (tmp_path / folder).mkdir()
        write_photo(photo.rotate(turn), tmp_path / folder / "upper.jpg", taken)
    rows = f"file,patient\nafter/upper,Zoë Lind\nbefore/upper,{unicodedata.normalize('NFD', 'Lind Zoë')}"
    (manifest := tmp_path / "list.csv").write_text(rows, "utf-8")
    assert command("case", tmp_path, "-o", tmp_path / "out", "--manifest", manifest)[0] == 0
    visits = json.loads((tmp_path / "out" / "case.json").read_text())["visits"]
    assert [each["date"] for each in visits] == ["2024-09-16", "2026-03-02"]


def sheet(photo, columns, rows, gap):
    width, height = photo.width + gap, photo.height + gap
    whole = PIL.Image.new("RGB", (columns * width, rows * height), "white")
    for index in range(columns * rows):
        whole.paste(photo, (index % columns * width, index // columns * height))
    return whole


@pytest.mark.parametrize(("columns", "rows"), [(1, 1), (2, 1), (1, 2), (3, 2)])
def test_the_photos_on_a_sheet_are_counted(columns, rows, photo):
    pixels = torch.from_numpy(np.array(sheet(photo, columns, rows, 30)))
    assert count_photos(pixels.permute(2, 0, 1)) == columns * rows


def test_a_sheet_of_photos_is_refused(photo, teeth):
    with pytest.raises(RefusedError, match="several photos"):
        teeth.predict(sheet(photo, 2, 1, 20))


def test_real_photos_are_one_each_and_two_when_they_touch(shared):
    paths = [*sorted(shared.glob("five_views/*.jpg"))[::24], shared / "arches" / "images" / "c0055.webp"]
    photos = [torch.from_numpy(np.array(PIL.Image.open(each).resize((400, 300)))).permute(2, 0, 1) for each in paths]
    assert set(map(count_photos, photos)) == {1}
    assert count_photos(torch.cat(photos[:2], dim=2)) == 2
