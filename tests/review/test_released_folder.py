"""``review`` on a folder that the release's ``serve`` has worked in, with tiny models."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from playwright.sync_api import expect

from monai_dental import read_result
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.review.definitions import DEFINITIONS
from tests.label.servers import Review, until
from tests.label.viewer import positions
from tests.release.values import FIXTURES
from tests.review.browser import card, chromium, open_image, press, tab


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    studies = (folder := tmp_path_factory.mktemp("released")) / "clinic"
    shutil.copytree(FIXTURES / "inputs" / "ceph", studies)
    shutil.copytree(FIXTURES / "workspaces" / "ceph", studies / "monai-dental" / "ceph")
    with Review(
        studies, folder, "--bundle", shutil.copytree(FIXTURES / "bundles" / "ceph", folder / "bundle")
    ) as server:
        yield server


@pytest.fixture(scope="module")
def page(server):
    with chromium() as browser, tab(browser) as page:
        yield page


def opened(server, image):
    return server.ask("POST", "/ceph/review/open", params={"image": image})


def store(server, image, edit, revision):
    return server.send("PUT", "/ceph/review/label", params={"image": image, "revision": revision}, json=edit)


def test_every_landmark_has_a_definition():
    assert DEFINITIONS.keys() == LANDMARK_NAMES.keys()


def test_released_labels_open_whole_and_the_served_version_stays_chosen(page, server):
    assert [id_ for id_, row in server.rows().items() if row["state"] == "saved"] == ["00", "01", "02", "03", "04"]
    assert json.loads((server.studies / "monai-dental/ceph/models/served.json").read_text())["version"] == 1
    open_image(page, server, "ceph", "00")
    expect(page.get_by_text("1.5 mm per pixel")).to_be_visible()
    with page.expect_response("**/label?*"):
        press(page, "Save")
    *_, old, new = (each.path for each in server.labels("ceph", "00"))
    assert (new.parent.name, positions(new), read_result(new).image) == ("0003", positions(old), read_result(old).image)


def test_training_shows_its_progress_its_figures_and_the_versions(page, server, tmp_path):
    page.goto(server.url)
    press(page, "Training")
    films, photos = (page.get_by_role("region", name=f"The {noun} model") for noun in ("film", "photo"))
    expect(photos).to_contain_text("0 saved photos; training needs 5")
    expect(films.get_by_role("row").last).to_contain_text("Version 13 + 2 held out13.708.53")
    press(films, "Use")
    expect(films.get_by_role("row").last).to_contain_text("In use")
    press(films, "Train")
    expect(films).to_contain_text("of 67", timeout=200_000)
    page.screenshot(path=tmp_path / "training.png")
    press(films, "Stop")
    expect(films).to_contain_text("Cancelled.")


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"facts": {"date": "03/04/2026"}}, 400, "not a date"),
        ({"facts": {"ruler": [5, 5, 5, 5, 10]}}, 400, "must differ"),
        ({"facts": {"spacing": [0, 0]}}, 400, "positive"),
        ({"landmarks": []}, 400, "at least 3"),
        ({"landmarks": [{"id": "what", "name": "", "x": 1, "y": 1}]}, 400, "another of the landmarks"),
        ({"image": "another"}, 409, "file has changed"),
    ],
)
def test_a_bad_edit_is_named_and_not_stored(change, status, cause, server):
    answer = store(server, "01", opened(server, "01")["edit"] | change, 1)
    assert (answer.status_code, cause in answer.text, len(server.labels("ceph", "01"))) == (status, True, 1)


def test_of_two_saves_at_once_one_is_refused(server):
    edit = opened(server, "03")["edit"]
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda _: store(server, "03", edit, 1).status_code, range(2))) == [200, 409]


def test_a_kill_in_mid_save_loses_no_earlier_label(server):
    edit, saved = opened(server, "02")["edit"], []
    folder = server.labels("ceph", "02")[0].folder.parent

    def keep_saving():
        with suppress(requests.RequestException):
            while True:
                edit["uncertainty"] = len(saved) + 1
                saved.append(store(server, "02", edit, len(saved) + 1).json()["revision"])

    def stopped_in_a_save():
        if not (saved and any(name.startswith(".partial") for name in os.listdir(folder))):  # noqa: PTH208
            return False
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        return list(folder.glob(".partial*/*/*")) or server.process.send_signal(signal.SIGCONT)

    with ThreadPoolExecutor() as pool:
        saving = pool.submit(keep_saving)
        while not (stopped_in_a_save() or saving.done()):
            time.sleep(0.0005)
        server.kill()
    assert list(folder.glob(".partial*/*/*"))
    server.start()
    assert not list(folder.glob(".partial*"))
    again = opened(server, "02")
    assert (again["revision"], again["edit"]["uncertainty"]) == (saved[-1], len(saved))
    assert len({str(positions(each.path)) for each in server.labels("ceph", "02")}) == 1
    assert store(server, "02", edit, again["revision"]).status_code == 200


def test_an_empty_folder_says_what_to_do_and_a_large_one_is_listed(page, server, tmp_path):
    for path in (*server.studies.glob("*.png"), *server.studies.glob("monai-dental/ceph/uploads/*")):
        path.rename(tmp_path / path.name)
    page.goto(server.url)
    expect(page.get_by_role("main")).to_contain_text(
        "No images yetDrop a patient\N{RIGHT SINGLE QUOTATION MARK}s folder of films and photos"
    )
    page.screenshot(path=tmp_path / "empty.png")

    for number in range(5000):
        (folder := tmp_path / "many" / f"Patient {number // 10}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.png").hardlink_to(tmp_path / "00.png")
    (tmp_path / "many").rename(server.studies / "many")
    until(lambda: len(server.rows()) == 5000)
    page.reload()
    expect(page.locator(".title")).to_contain_text("5,000 images")
    assert page.locator(".card").count() < 200
    page.get_by_role("searchbox").fill("4321")
    expect(card(page, "4321.png")).to_be_visible()
