"""One landmark server on a folder, as clients and Slicer use it."""

import http.client
import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from monailabel.client.client import MONAILabelClientException

from monai_dental import read_result
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.images.dicom import write_dicom
from monai_dental.io.images.files import read_image
from monai_dental.io.landmarks.annotations import read_annotation
from tests.generated import positions, write_labelme
from tests.label.servers import Server, until
from tests.label.studies import SPACING, quick_bundle, write_stretched, write_variants

POINTS = {"S": (100, 100), "N": (200, 90), "Me": (180, 300)}


@pytest.fixture(scope="module")
def studies(film, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    write_variants(film, folder, 2)
    write_stretched(film, folder / "stretched.nrrd", (484, 800))
    return folder


@pytest.fixture(scope="module")
def server(ceph, studies, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server("ceph", studies, folder, "--bundle", quick_bundle(ceph.root, folder / "bundle")) as server:
        yield server


def label(path, points=POINTS, size=(403, 500)):
    write_labelme(path, points.items(), size)
    return path


def test_it_says_what_to_do_next(server):
    assert all(
        text in server.log for text in (server.url, "3 images", "Additional module paths", "not a medical device")
    )


def test_slicer_shows_the_image_and_stores_an_edit_to_the_pixel(server, in_slicer, repository):
    proposed = server.client().infer("ceph", "stretched", {})[1]["landmarks"]
    seen = in_slicer("ceph.py", repository / "apps" / "slicer", server.url, "stretched")
    assert (seen["size"], seen["spacing"]) == ([484, 800, 1], pytest.approx([*SPACING, 1]))
    assert seen["proposed"] == {each["id"]: pytest.approx([each["x"], each["y"]], abs=0.01) for each in proposed}
    assert {"UIA", "LIA", "UMT", "LMT", "Co", "Pn"} <= set(seen["unplaced"])
    assert seen["after"]["SNA"] != seen["before"]["SNA"]
    assert seen["after"].keys() - seen["before"].keys() == {"Co-A", "Co-Gn"}
    assert seen["edited"] == [False, True, False]
    assert "at least 5" in seen["train"]

    expected = seen["proposed"] | {"A": (350, 460), "Co": (141, 377)}
    expected = {id_: pytest.approx(point, abs=0.01) for id_, point in expected.items() if id_ != "Li"}
    assert {each.id: (each.x, each.y) for each in read_result(server.stored("stretched")[-1]).landmarks} == expected
    assert seen["reopened"] == expected


def test_served_markups_come_back_as_they_went(server):
    client = server.client()
    path, result = client.infer("ceph", "1", {})
    assert path.endswith(".mrk.json")
    client.save_label("1", path)
    returned = read_annotation(Path(client.download_label("1", "final"))).result
    assert np.allclose(positions(returned), [(each["x"], each["y"]) for each in result["landmarks"]], atol=0.01)


def test_new_files_of_any_form_are_served_and_left_unchanged(server, studies, tmp_path):
    with PIL.Image.open(studies / "0.png") as picture:
        (studies / "2026 März").mkdir()
        exif = PIL.Image.Exif()
        exif[0x0112] = 6
        picture.rotate(90, expand=True).save(studies / "2026 März" / "turned.JPEG", exif=exif, quality=100)
        picture.save(tmp_path / "my film.v2.bmp")
    write_dicom(wrap_image(studies / "0.png", (0.5, 0.25)), studies / "IM0001")
    (studies / "broken.png").write_text("not a picture")
    before = {
        path: path.read_bytes() for path in studies.rglob("*") if path.is_file() and "monai-dental" not in path.parts
    }
    assert server.client().upload_image(str(tmp_path / "my film.v2.bmp"), "1: Müller") == {"image": "1: Müller"}

    for image, spacing in (("2026 März/turned", None), ("IM0001", (0.5, 0.25)), ("1: Müller", None)):
        (tmp_path / "served.nrrd").write_bytes(server.send("GET", "/datastore/image", params={"image": image}).content)
        served = read_image(tmp_path / "served.nrrd")
        assert served.spacing_mm == spacing
        assert np.abs(served.pixels.astype(int) - read_image(studies / "0.png").pixels).max() <= 3
    assert all(path.read_bytes() == content for path, content in before.items())
    rows = until(lambda: [row for row in server.ask("GET", "/worklist")["images"] if row["status"] == "skipped"])
    assert any(row["image"] == "broken" and "damaged" in row["cause"] for row in rows)
    with pytest.raises(MONAILabelClientException, match=r"409.*already has the id"):
        server.client().upload_image(str(studies / "1.png"), "1: Müller")


def test_a_label_stays_with_the_image_that_it_was_made_for(server, studies, tmp_path):
    def has_label(image):
        return server.send("HEAD", "/datastore/label", params={"image": image, "tag": "final"}).status_code == 200

    first, second = write_variants(studies / "0.png", tmp_path / "others", 4)[:2]
    shutil.copy(first, studies / "twin.png")
    assert server.submit("twin", label(tmp_path / "a.json")).status_code == 200
    with PIL.Image.open(second) as picture:
        picture.save(studies / "twin.bmp")
    assert (has_label("twin"), has_label("twin~2")) == (True, False)
    shutil.copy(second, studies / "twin.png")
    assert not has_label("twin")
    shutil.copy(first, studies / "twin.png")
    assert has_label("twin")
    server.ask("DELETE", "/datastore/label", params={"id": "twin", "tag": "final"})
    assert (has_label("twin"), len(server.stored("twin"))) == (False, 1)


def test_the_most_uncertain_goes_first_and_no_image_goes_to_two(server):
    handed = []
    while sample := server.client(f"annotator {len(handed)}").next_sample("uncertainty", {}):
        handed.append(sample)
        assert Path(sample["path"]).name == sample["name"]
    ids = [each["id"] for each in handed]
    assert len(set(ids)) == len(ids) > 0
    assert handed == sorted(handed, key=lambda each: (bool(each["refusal"]), -each["uncertainty"]))
    assert server.client("user-xyz").next_sample("random", {}) == {}
    assert server.client("annotator 0").next_sample("random", {})["id"] == ids[0]
    assert server.client("annotator 0").next_sample("diversity", {})["id"] == ids[0]


@pytest.mark.parametrize(
    ("points", "size", "cause"),
    [
        (POINTS, (800, 1000), "image of 800 x 1000"),
        (POINTS | {"Sellla": (1, 1)}, (403, 500), "'Sellla' is not one of"),
        (POINTS | {"Go": (900, 10)}, (403, 500), "Go is at pixel (900, 10)"),
        (POINTS | {"sella": (1, 1)}, (403, 500), "more than once"),
        ({"S": (1, 1)}, (403, 500), "at least 3"),
    ],
)
def test_a_wrong_label_is_refused_with_its_cause(points, size, cause, server, tmp_path):
    response = server.submit("0", label(tmp_path / "a.json", points, size))
    assert (response.status_code, server.stored("0")) == (400, [])
    assert cause in response.json()["detail"]


def test_a_request_cannot_name_a_path(server, studies, film, tmp_path):
    outside = shutil.copy(film, tmp_path / "outside.jpg")
    for image in (str(outside), f"../{tmp_path.name}/outside.jpg", str(studies / "0.png")):
        assert server.send("POST", "/infer/ceph", params={"image": image}).status_code == 404
        assert server.send("GET", "/datastore/image", params={"image": image}).status_code == 404
        assert server.submit(image, label(tmp_path / "a.json")).status_code == 404
        upload = server.send("PUT", "/datastore/image", params={"image": image}, files={"file": film.read_bytes()})
        assert upload.status_code == 400
    result = server.client().infer("ceph", "0", {"image": str(outside), "folder": str(tmp_path)})[1]
    assert result["image"]["height"] == 500
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "outside.jpg"]
    assert server.send("DELETE", "/datastore/image", params={"id": "0"}).status_code == 409
    assert server.send("GET", "/%2e%2e/monailabel/main.py").status_code == 404


def test_malformed_requests_get_a_4xx(server, studies):
    for method, path, options in (
        ("POST", "/infer/ceph?image=0", {"data": {"params": "[1"}}),
        ("POST", "/infer/other?image=0", {}),
        ("POST", "/infer/ceph", {"files": {"file": ("a.png", b"text")}}),
        ("POST", "/infer/ceph?session_id=..", {}),
        ("PUT", "/datastore/label?image=0", {"files": {"label": ("a.png", (studies / "0.png").read_bytes())}}),
        ("PUT", "/datastore/label?image=0", {"files": {"label": ("a.mrk.json", b"")}}),
        ("PUT", "/datastore/image/info?image=0", {"data": {"info": '{"a": NaN}'}}),
        ("POST", "/activelearning/best", {"json": {}}),
        ("POST", "/train/ceph", {"json": {"max_epochs": "$print(1)"}}),
        ("POST", "/versions/7", {}),
        ("POST", "/drafts?study=1.2", {}),
        ("POST", "/analysis?image=0", {"json": {"S": ["a", 1]}}),
    ):
        response = server.send(method, path, **options)
        assert 400 <= response.status_code < 500, (path, response.text)
        assert response.json()["detail"]


def test_a_session_holds_an_image_outside_the_studies(server, film):
    client, total = server.client(), server.client().info()["datastore"]["total"]
    session = client.create_session(str(film))["session_id"]
    assert client.get_session(session)
    assert len(client.infer("ceph", "any", {}, session_id=session)[1]["landmarks"]) == 19
    client.remove_session(session)
    assert client.info()["datastore"]["total"] == total


def test_other_pages_and_other_names_are_refused(server):
    for headers in ({"Origin": "http://example.org"}, {"Host": "example.org"}, {"Sec-Fetch-Site": "cross-site"}):
        response = server.send("GET", "/info/", headers=headers)
        assert (response.status_code, response.headers.get("Access-Control-Allow-Origin")) == (403, None)
    assert server.send("GET", "/info/", headers={"Origin": server.url}).status_code == 200
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("PUT", "/datastore/image", headers={"Content-Length": str(2**30)})
    assert "512 MB" in json.load(connection.getresponse())["detail"]


def test_a_second_server_or_an_open_address_is_refused(server, studies, command):
    for arguments, cause in (
        (("ceph", studies, "--host", "0.0.0.0"), "MONAI_DENTAL_PASSWORD"),
        (("ceph", studies, "--port", server.url.rpartition(":")[2]), "already in use"),
        (("ceph", studies, "--port", 0), "another server"),
        (("ceph", studies / "none", "--port", 0), "no such folder"),
        (("teeth", studies, "--port", 0, "--workspace", studies), "neither empty nor a workspace"),
    ):
        status, _, errors = command("serve", *arguments)
        assert status > 0
        assert cause in errors
