"""A server among odd files, and on a full disk."""

import errno
import io
import json
import os
import resource
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError
from monai_dental.label.errors import explained
from monai_dental.label.folder_studies import FolderStudies
from monai_dental.label.options import Options
from monai_dental.label.storage import Storage
from monai_dental.tasks import get_task
from tests.generated import write_labelme
from tests.label.servers import Server

LATIN_1 = os.fsdecode("Müller".encode("latin-1"))
LISTINGS = ("/info/", "/worklist", "/versions", "/datastore/?output=all", "/datastore/?output=train")


def write_film(path, seed, side=120):
    PIL.Image.fromarray(np.random.default_rng(seed).integers(0, 255, (side, side), np.uint8)).save(path)
    return path


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("odd") / LATIN_1).mkdir()
    for seed, name in enumerate(("a", "b", "c", "d", "unlabelled", f"{LATIN_1}: 1")):
        write_film(folder / f"{name}.png", seed)
    (folder / "loop.png").symlink_to("loop.png")
    (folder / "nowhere.png").symlink_to("a.png/inside")
    (folder / "here").symlink_to(".")
    os.mkfifo(folder / "pipe.png")
    return folder


@pytest.fixture(scope="module")
def label(tmp_path_factory):
    path = tmp_path_factory.mktemp("label") / "label.json"
    write_labelme(path, {"S": (40, 40), "N": (80, 35), "Me": (75, 90)}.items(), (120, 120))
    return path


@pytest.fixture(scope="module")
def server(repository, studies, label, tmp_path_factory):
    bundle = shutil.copytree(repository / "tests/release/fixtures/bundles/ceph", tmp_path_factory.mktemp("b") / "ceph")
    environment = {"PYTHONIOENCODING": "utf-8:strict"}
    with Server(
        "ceph", studies, tmp_path_factory.mktemp("server"), "--bundle", bundle, environment=environment
    ) as each:
        for image in ("a", "b", "c", "d", "M?ller: 1"):
            assert each.submit(image, label).status_code == 200
        yield each


def test_odd_links_are_passed_over_and_odd_names_served(server, studies):
    assert [server.send("GET", path).status_code for path in LISTINGS] == [200] * len(LISTINGS)
    assert server.ask("GET", "/datastore/") == {"total": 6, "completed": 5}
    assert Path(server.ask("POST", "/activelearning/uncertainty", json={})["path"]).is_file()
    assert str(studies / f"{LATIN_1}: 1.png") in [each["image"] for each in server.ask("GET", LISTINGS[-1])]
    assert server.send("POST", "/infer/ceph?image=loop").status_code == 404


def test_the_dataset_holds_an_image_with_an_odd_name(server, studies):
    archive = zipfile.ZipFile(io.BytesIO(server.send("GET", "/datastore/dataset").content))
    (name,) = [
        each["image"] for each in json.loads(archive.read("datalist.json"))["training"] if "ller" in each["image"]
    ]
    assert name.endswith("image-M_ller_ 1.png")
    assert archive.read(name) == (studies / f"{LATIN_1}: 1.png").read_bytes()


@contextmanager
def no_room(server):
    """No file of the server's can grow, wherever it is."""
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_named_by_every_route_that_writes_and_loses_nothing(server, studies, label, tmp_path):
    small, large = (write_film(tmp_path / f"{side}.png", 9, side).read_bytes() for side in (120, 1500))
    writes = (
        ("PUT", "/datastore/label?image=a", {"files": {"label": ("a.json", label.read_bytes())}}),
        ("PUT", "/datastore/image?image=small", {"files": {"file": ("a.png", small)}}),
        (
            "PUT",
            "/datastore/image?image=large",
            {"files": {"file": ("a.png", large)}},
        ),  # Too large to be held in memory.
        ("PUT", "/session/", {"files": {"files": ("a.png", small)}}),
        ("PUT", "/datastore/image/info?image=a", {"data": {"info": "{}"}}),
        ("PUT", "/datastore/label/info?label=a&tag=final", {"data": {"info": "{}"}}),
        ("GET", "/datastore/image?image=b", {}),
        ("GET", "/datastore/label?label=b&tag=final", {}),
        ("GET", "/datastore/dataset", {}),
        ("POST", "/infer/ceph?image=a", {}),
        ("POST", "/versions/0", {}),
        ("DELETE", "/datastore/label?id=b&tag=final", {}),
    )
    with no_room(server):
        for method, path, options in (*writes, ("POST", "/train/ceph", {"json": {}})):
            response = server.send(method, path, **options)
            assert (response.status_code, "disk is full" in response.text) == (507, True), (path, response.text)
        assert [server.send("GET", path).status_code for path in LISTINGS] == [200] * len(LISTINGS)
        assert server.ask("GET", "/datastore/") == {"total": 6, "completed": 5}
        shutil.copy(studies / "a.png", studies / "late.png")
        assert server.send("GET", "/worklist").status_code == 507
    assert server.ask("GET", "/datastore/") == {"total": 7, "completed": 6}
    workspace = studies / "monai-dental" / "ceph"
    assert "late.png" in json.loads((workspace / "ids.json").read_text())["studies"]
    assert [server.send(method, path, **options).status_code for method, path, options in writes] == [200] * len(writes)
    assert list(workspace.glob("labels/*/.partial-*")) == []


@pytest.mark.parametrize("wrapper", [OSError, InputError])
def test_a_full_disk_is_found_behind_another_error(wrapper):
    with pytest.raises(wrapper) as caught:
        raise wrapper("a library's own words") from OSError(errno.ENOSPC, "No space left on device")
    assert (explained(caught.value).status, "no space left" in explained(caught.value).cause) == (507, True)


def test_an_error_that_is_its_own_cause_stays_as_it_is():
    error, wrapper = InputError("it is damaged"), RuntimeError("in a transform")
    error.__context__, wrapper.__cause__ = wrapper, error
    assert explained(error) is error


def test_any_other_fault_of_the_disk_is_named_without_its_path():
    error = explained(OSError(errno.EROFS, "Read-only file system", "/patients/a.png"))
    assert (error.status, error.cause.rpartition(": ")[2]) == (503, "read-only file system")


def test_an_image_that_turns_into_a_loop_is_gone(tmp_path):
    studies = FolderStudies(Storage.open(tmp_path, None), Options(get_task("ceph")))
    write_film(path := tmp_path / "a.png", 0)
    assert list(studies.images()) == ["a"]
    path.unlink()
    path.symlink_to(path)
    with pytest.raises(InputError, match="there is no image"):
        studies.entry("a")


def test_a_bundle_that_is_a_loop_is_named(command, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    status, _, errors = command("export", "ceph", "-o", tmp_path, "--bundle", tmp_path / "loop")
    assert (status, "not a bundle" in errors) == (2, True)
