"""One teeth server on a folder, started by MONAI Label's own command and behind a password."""

import os
import shutil
import sys
from pathlib import Path

import nrrd
import numpy as np
import pytest
from monailabel.client.client import MONAILabelClientException

from monai_dental.anatomy.images import ImageInfo
from monai_dental.io.images.nifti import write_nifti
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.io.teeth.labelmaps import read_labelmap
from monai_dental.io.teeth.masks import read_mask, write_mask
from tests.label.servers import Process, Server, download_sam, free_port
from tests.label.studies import SPACING, write_stretched

PASSWORD = "pässword"


class StockServer(Server):
    def __init__(self, app, studies, folder):
        port, self.workspace = free_port(), studies / "monai-dental" / "teeth"
        command = [Path(sys.executable).with_name("monailabel"), "start_server", "--app", app, "--studies", studies]
        command += ["--conf", "task", "teeth", "--host", "127.0.0.1", "--uvicorn_app", "monai_dental.label.server:app"]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {"MONAI_DENTAL_PASSWORD": PASSWORD, "PATH": path}
        Process.__init__(self, [*command, "--port", port], port, "/auth/", folder, environment)

    def send(self, method, path, **options):
        return super().send(method, path, **{"auth": (b"anyone", PASSWORD.encode()), **options})

    def client(self, name="tester"):
        client = super().client(name)
        client.update_auth(client.auth_token("anyone", PASSWORD))
        return client


@pytest.fixture(scope="module")
def image(arch, tmp_path_factory):
    write_stretched(arch, path := tmp_path_factory.mktemp("studies") / "arch.nrrd", (330, 440))
    return path


@pytest.fixture(scope="module")
def result(teeth, image):
    return teeth.predict(image)


@pytest.fixture(scope="module")
def server(repository, image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with StockServer(
        shutil.copytree(repository / "apps" / "monailabel", folder / "app"), image.parent, folder
    ) as server:
        yield server


def test_only_the_password_lets_a_client_in(server):
    client = Server.client(server)
    assert client.auth_enabled()
    for attempt in (client.info, lambda: client.auth_token("anyone", "wrong")):
        with pytest.raises(MONAILabelClientException, match="401"):
            attempt()
    assert server.send("GET", "/", auth=("anyone", "wrong")).status_code == 401
    assert server.client().auth_valid_token()
    assert {each["type"] for each in server.client().info()["models"].values()} == {"segmentation", "deepgrow"}


def test_the_stock_plugins_edit_is_stored_to_the_pixel(server, result, in_slicer, tmp_path):
    client = server.client()
    sample = client.next_sample("uncertainty", {})
    proposal, params = client.infer("teeth", "arch", {"jaw": "auto", "mirrored": False, "result_extension": ".nrrd"})
    names = sorted(params["label_names"], key=params["label_names"].get)
    assert (names, sample["uncertainty"]) == (client.info()["labels"], pytest.approx(result.uncertainty, abs=1e-3))
    seen = in_slicer("teeth.py", sample["path"], proposal, ",".join(names), tmp_path)
    assert (seen["size"], seen["spacing"]) == ([330, 440, 1], pytest.approx([*SPACING, 1]))

    expected = read_labelmap(Path(proposal), result.image)
    assert len(result.teeth) == 14
    assert (expected != result.mask).mean() < 1e-3
    expected[40:50, 10:30] = 18
    for name in ("label.nii.gz", "label.seg.nrrd"):
        client.save_label("arch", str(tmp_path / name), params={"label_info": seen["label_info"]})
        assert np.array_equal(read_mask(server.stored("arch")[-1]), expected)
    assert np.array_equal(read_labelmap(Path(client.download_label("arch", "final")), result.image), expected)


def test_the_jaw_can_be_stated(server):
    assert server.client().infer("teeth", "arch", {"jaw": "lower"})[1]["jaw"] == "lower"


def test_a_wrong_label_is_refused_with_its_cause(server, result, tmp_path):
    mask, count = result.mask, len(server.stored("arch"))
    write_mask(mask[1:], tmp_path / "small.png")
    write_mask(np.where(mask == 11, 31, mask).astype(np.uint8), tmp_path / "jaws.png")
    write_mask(mask * 0, tmp_path / "empty.png")
    write_nifti(mask.T, ImageInfo(spacing_mm=SPACING), tmp_path / "turned.nii.gz")
    write_nrrd((mask > 0).astype(np.uint8), ImageInfo(spacing_mm=SPACING), tmp_path / "ones.nrrd")
    nrrd.write(str(tmp_path / "detached.nhdr"), mask.T)
    (tmp_path / "a.txt").write_text("11")
    for name, params, cause in (
        ("small.png", {}, "330 x 439"),
        ("turned.nii.gz", {}, "440 x 330"),
        ("jaws.png", {}, "both jaws"),
        ("empty.png", {}, "no tooth"),
        ("ones.nrrd", {}, "value 1 is neither"),
        ("ones.nrrd", {"label_info": [{"name": "gum", "idx": 1}]}, "'gum' is not named"),
        ("ones.nrrd", {"label_info": "11"}, "cannot be read"),
        ((tmp_path / "detached.nhdr").rename(tmp_path / "detached.nrrd").name, {}, "another file"),
        ("a.txt", {}, "teeth are read from"),
    ):
        response = server.submit("arch", tmp_path / name, params)
        assert response.status_code == 400
        assert cause in response.json()["detail"]
    assert len(server.stored("arch")) == count


def test_a_click_outlines_its_tooth(server, result):
    download_sam()
    client = server.client()
    for tooth in (each for each in result.teeth if each.fdi in (16, 24)):
        rows, columns = np.nonzero(truth := result.mask == tooth.fdi)
        box = [int(each) for each in (columns.min(), columns.max(), rows.min(), rows.max(), 0, 0)]
        for prompt in ({"foreground": [[*map(round, tooth.centroid), 0]], "background": []}, {"roi": box}):
            outline = nrrd.read(client.infer("click", "arch", prompt)[0])[0][..., 0].T > 0
            assert (outline & truth).sum() / (outline | truth).sum() > 0.7
    assert client.infer("click", "arch", {"foreground": [[165, 150, 0]]})[1]["area_px"] < truth.size / 4


@pytest.mark.parametrize("prompt", [{}, {"foreground": "here"}, {"roi": [1]}])
def test_a_prompt_that_is_neither_points_nor_a_box_is_refused(server, prompt):
    with pytest.raises(MONAILabelClientException, match="400"):
        server.client().infer("click", "arch", prompt)
