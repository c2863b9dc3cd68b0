"""The workspaces that the releases left, through ``case`` and the documented routes of ``serve``."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import nrrd
import numpy as np
import PIL.Image
import pytest

import monai_dental
from tests.release.programs import run, serving
from tests.release.values import ANALYSED, FIXTURES, differences, points, read_json

pytestmark = pytest.mark.usefixtures("folder")

ROUTES = {
    *("get /info/", "get /datastore/", "get /datastore/dataset", "post /activelearning/{strategy}"),
    *(f"{method} /datastore/{kind}" for method in ("get", "put", "delete") for kind in ("image", "label")),
    *(
        "post /infer/{model}",
        "post /train/{model}",
        "get /train/",
        "delete /train/",
        "put /session/",
        "post /auth/token",
    ),
    *("get /worklist", "post /worklist", "get /versions", "post /versions/{version}", "post /analysis", "post /drafts"),
}
LABELS = FIXTURES / "0.2.0" / "clinic" / "monai-dental"


def label(server, task, image):
    """As Slicer gets it: the points in mm, or the mask of FDI numbers."""
    response = server.send("GET", f"/datastore/label?label={image}&tag=final")
    assert response.status_code == 200, response.text
    if task == "ceph":
        return {each["label"]: each["position"][:2] for each in response.json()["markups"][0]["controlPoints"]}
    header = nrrd.read_header(file := io.BytesIO(response.content))
    values, numbers = nrrd.read_data(header, file)[..., 0].T, np.zeros(256, int)
    for key in [key for key in header if key.endswith("_LabelValue")]:
        numbers[int(header[key])] = int(header[key.replace("_LabelValue", "_Name")])
    return numbers[values].tolist()


def sent(task, number, spacing):
    """The label that was submitted from ``inputs``. LabelMe's (0, 0) is a pixel's corner."""
    if task == "teeth":
        return np.array(PIL.Image.open(f"inputs/teeth/{number:02d}.mask.png")).tolist()
    shapes = read_json(f"inputs/ceph/{number:02d}.json")["shapes"]
    return {each["label"]: [(value - 0.5) * spacing for value in each["points"][0]] for each in shapes}


def labelled(server):
    return {row["image"] for row in server.ask("GET", "/worklist")["images"] if row["status"] == "labelled"}


def assert_version_1_is_served(server, task, image, path, report):
    versions = server.ask("GET", "/versions")
    assert differences(versions, {"serving": 1, "trained": [report]}) == []
    model = (monai_dental.CephModel if task == "ceph" else monai_dental.TeethModel)(versions["trained"][0]["bundle"])
    expected, found = model.predict(path, force=True), server.ask("POST", f"/infer/{task}?image={image}&output=json")
    if task == "ceph":
        assert differences(points(found), points(expected), within=0.02) == []
    else:
        assert (
            differences([each["area_px"] for each in found["teeth"]], [each.area_px for each in expected.teeth], 1)
            == []
        )


def started_on_the_first_releases(task, folder):
    """Landmarks by our command, and teeth by MONAI Label's."""
    if task == "ceph":
        options = ("--bundle", "bundles/ceph", "--workspace", "workspaces/ceph", "--spacing", 1.5)
        return serving("monai_dental", "serve", task, "inputs/ceph", *options)
    shutil.copytree(Path(monai_dental.__file__).parents[1] / "apps" / "monailabel", "app")
    conf = {"task": task, "bundle": folder / "bundles/teeth", "workspace": folder / "workspaces/teeth"}
    return serving(
        *("monailabel.main", "start_server", "--app", "app", "--studies", "inputs/teeth", "--host", "127.0.0.1"),
        *("--uvicorn_app", "monai_dental.label.server:app"),
        *(each for pair in conf.items() for each in ("--conf", *pair)),
    )


@pytest.mark.parametrize("release", ["0.1.0"])
@pytest.mark.parametrize("task", ["ceph", "teeth"])
def test_a_workspace_of_the_first_release(task, folder):
    """Image 00 was labelled twice, 05's label was withdrawn, and ``sent`` was uploaded."""
    report = read_json(f"workspaces/{task}/models/v1/report.json")
    with started_on_the_first_releases(task, folder) as server:
        assert labelled(server) == {"00", "01", "02", "03", "04"}
        for number in range(5):
            assert differences(label(server, task, f"{number:02d}"), sent(task, number, 1.5), within=0.02) == []
        assert server.send("HEAD", "/datastore/label?image=05&tag=final").status_code == 404
        assert server.send("GET", "/datastore/image?image=sent").content.startswith(b"NRRD")
        assert server.ask("GET", "/datastore/image/info?image=01")["note"] == "braces"
        assert server.ask("GET", "/datastore/label/info?label=01&tag=final")["checked"] is True
        assert_version_1_is_served(server, task, "05", f"inputs/{task}/05.png", report)

        archive = zipfile.ZipFile(io.BytesIO(server.send("GET", "/datastore/dataset").content))
        cases = json.loads(archive.read("datalist.json"))["training"]
        assert [all(archive.read(case[key]) for key in ("image", "label")) for case in cases] == [True] * 5
        assert server.ask("POST", "/activelearning/random", json={})["id"] in ("05", "sent")
        server.submit("05", Path("inputs", task, "05.json" if task == "ceph" else "05.mask.png"))
        assert differences(label(server, task, "05"), sent(task, 5, 1.5), within=0.02) == []
        paths = server.ask("GET", "/openapi.json")["paths"]
        assert ROUTES - {f"{method} {path}" for path, methods in paths.items() for method in methods} == set()


def stored_label(task, image, number=1):
    (folder,) = (LABELS / task / "labels").glob(f"{image.replace('/', '_')}-*")
    return folder / f"{number:04d}"


def test_the_films_of_a_clinic_that_used_the_review_page():
    """Ana's first film was saved three times, with a ruler from the second on. Her second's scale is the manifest's."""
    report = read_json(LABELS / "ceph" / "models" / "v1" / "report.json")
    with serving("monai_dental", "serve", "ceph", "clinic", "--bundle", "bundles/ceph") as server:
        assert labelled(server) == {"ana/before/ceph", "ana/after/ceph", *(f"others/{each}" for each in range(4))}
        assert differences(label(server, "ceph", "others/1"), sent("ceph", 1, 1), within=0.02) == []
        for image, number in (("ana/before/ceph", 3), ("ana/after/ceph", 1)):
            stored = read_json(stored_label("ceph", image, number) / "label.json")
            found = server.ask("POST", f"/analysis?image={image}", json=points(stored))
            assert (found["image"]["spacing_mm"], found["sex"]) == (stored["image"]["spacing_mm"], "female")
            in_mm = label(server, "ceph", image)
            scale = in_mm["Me"][0] / points(stored)["Me"][0]
            expected = {id_: [scale * x, scale * y] for id_, (x, y) in points(stored).items()}
            assert (differences(in_mm, expected, within=0.02), len(in_mm)) == ([], 38)
        assert_version_1_is_served(server, "ceph", "others/4", "clinic/others/4.png", report)

        # The patients who were held out stay so. Version 1 scores as it did, less the allowance for unmoved points.
        job = server.ask("POST", "/train/ceph?run_sync=true", json={"max_epochs": 1})
        assert job["status"] == "DONE", job["details"]
        again = {"version": 2, "from_version": 1, "trained_on": 3, "held_out": 3}
        assert differences(job["result"], again) == []
        assert -0.05 < report["after"] - job["result"]["before"] <= 1

    kept = b"".join(path.read_bytes() for path in Path("clinic/monai-dental").rglob("*.json"))
    first = points(read_json(stored_label("ceph", "ana/before/ceph") / "label.json"))["S"]
    assert str(first[0]).encode() in kept, "the first of the film's labels is gone"


def test_the_photos_of_a_clinic_that_used_the_review_page():
    """The first was saved on the page, and the second sent as a mask, as Slicer does."""
    with serving("monai_dental", "serve", "teeth", "clinic", "--bundle", "bundles/teeth") as server:
        assert labelled(server) == {"ana/before/upper", "ana/after/upper"}
        for image in labelled(server):
            stored = np.array(PIL.Image.open(stored_label("teeth", image) / "label.mask.png"))
            assert np.array_equal(label(server, "teeth", image), stored)


def test_a_patients_case_comes_out_as_it_did():
    """No manifest is given: what it said was stored with the labels."""
    stored = read_json("reports/ana/case.json")
    assert run("case", "clinic/ana", "-o", "reports/ana", "--fast", "--device", "cpu") == 0
    found = read_json("reports/ana/case.json")
    # A label that is a mask alone gets these from the model of the day.
    for case in (found, stored):
        photo = case["visits"][1]["photos"][0]
        photo.update(model=None, uncertainty=None, teeth=[each | {"confidence": None} for each in photo["teeth"]])
    assert differences(found, stored, within=0.002, free=ANALYSED) == []
    assert list(Path("reports").rglob("*.new.*")) == []

    before, after = found["visits"]
    assert (before["date"], after["date"], after["films"][0]["patient"]["name"]) == (
        "2025-03-14",
        "2026-04-25",
        "Ana Silva",
    )
    assert (before["films"][0]["image"]["spacing_source"], before["photos"][0]["mirrored"]) == ("ruler", True)
