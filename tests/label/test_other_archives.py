"""Archives that refuse, limit and hang, and a system that has a proxy."""

import copy
import runpy
from urllib.parse import urlsplit

import PIL.Image
import PIL.ImageOps
import pytest

from monai_dental.io.dicom.source import wrap_image
from monai_dental.label.archive.client import Archive
from monai_dental.label.errors import UnavailableError
from tests.generated import write_photo
from tests.mock_archive import MockArchive


@pytest.fixture
def archive():
    with MockArchive() as archive:
        yield archive


@pytest.fixture
def images(tmp_path):
    for index, name in enumerate("abc"):
        PIL.Image.new("L", (8, 8), index).save(tmp_path / f"{name}.png")
    return tmp_path


@pytest.mark.parametrize(
    ("status", "explains", "cause"),
    [
        (409, True, "failure reason 43264"),
        (202, True, "failure reason 43264"),
        *((status, False, f"status {status}") for status in (400, 409, 413, 415)),
    ],
)
def test_a_refused_image_is_named_and_the_rest_are_stored(status, explains, cause, archive, images, command):
    archive.refusals, archive.explains = {str(wrap_image(images / "a.png").PatientName): status}, explains
    code, output, errors = command("upload", images, archive.url)
    assert (code, output.split()[:3], len(archive.instances)) == (1, ["2", "of", "3"], 2)
    assert errors == f"{images / 'a.png'}: the archive did not store it ({cause})\n"


@pytest.mark.parametrize("status", [401, 404, 500])
def test_an_archive_that_can_take_nothing_ends_the_batch(status, archive, images, command):
    archive.refusals = {str(wrap_image(images / "b.png").PatientName): status}
    code, _, errors = command("upload", images, archive.url)
    assert (code, f"status {status}" in errors, "1 of 3 images were stored" in errors) == (1, True, True)


def test_an_image_that_the_archive_has_counts_as_stored(archive, images, command):
    assert [command("upload", images, archive.url)[::2] for _ in range(2)] == [(0, "")] * 2
    assert len(archive.instances) == 3


def test_films_and_photos_are_told_apart_and_named(archive, film, arch, command, tmp_path):
    with PIL.Image.open(film) as picture:
        PIL.ImageOps.colorize(picture.convert("L"), "#001030", "#e8f4ff").save(tinted := tmp_path / "a.webp")
    with PIL.Image.open(arch) as picture:
        picture.convert("L").save(grey := tmp_path / "b.png")
    write_photo(PIL.Image.open(arch), photo := tmp_path / "c.jpg", "2024:09:16 10:00:00")
    lines = command("upload", tmp_path, archive.url, "--spacing", 0.2)[1].splitlines()
    assert lines[1:4] == [f"{tinted}: film (DX)", f"{grey}: photo (XC)", f"{photo}: photo (XC)"]
    stored = list(archive.instances.values())
    assert [(each.Modality, "PixelSpacing" in each) for each in stored] == [("DX", True), ("XC", False), ("XC", False)]
    assert stored[-1].StudyDate == "20240916"
    assert command("upload", tinted, archive.url, "--modality", "xc")[1].splitlines()[1:] == [f"{tinted}: photo (XC)"]


def test_an_archive_that_gives_200_a_page_is_listed_whole(archive, images):
    archive.largest_page, template = 200, wrap_image(images / "a.png")
    for index in range(401):
        archive.instances[f"1.2.{index}"] = each = copy.deepcopy(template)
        each.SOPInstanceUID = f"1.2.{index}"
    assert [each.SOPInstanceUID for each in Archive(archive.url).search({})] == list(archive.instances)


@pytest.mark.parametrize("hangs", ["answer", "body"])
def test_an_archive_that_hangs_is_given_up_and_used_again(hangs, archive, images, monkeypatch):
    dataset = wrap_image(images / "a.png")
    uids = dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID
    Archive(archive.url).store([dataset])
    monkeypatch.setattr("monai_dental.label.archive.client.TIMEOUT", (5, 0.5))
    client, archive.hangs = Archive(archive.url), hangs
    for request in (lambda: client.search({}), lambda: client.retrieve(*uids), lambda: client.store([dataset])):
        archive.requests.clear()
        with pytest.raises(UnavailableError, match="is not answering"):
            request()
        assert 1 <= len(archive.requests) <= 3
    archive.hangs = None
    assert client.retrieve(*uids).PixelData == dataset.PixelData


def test_nothing_for_this_computer_goes_through_the_systems_proxy(archive, images, repository, monkeypatch):
    with MockArchive() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://{urlsplit(proxy.url).netloc}")
        Archive(archive.url).store([wrap_image(images / "a.png")])
        client = runpy.run_path(repository / "apps" / "slicer" / "DentalCephLib" / "client.py")["Client"]
        listed = client(archive.url, "password").send("GET", "/instances")
    assert (proxy.requests, bool(listed)) == ([], True)
