"""A new user's first patient, from the camera's folder to the commands' results."""

import json
import re
import shutil

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from monai_dental import read_result
from tests.label.servers import Review
from tests.needs import pdf_text
from tests.review.browser import card, chromium, download, drag, place, press, save, tab


def drop(page, folder):
    """As the operating system does."""
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    screen = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        screen.send("Input.dispatchDragEvent", {"type": kind, "x": 400, "y": 400, "data": data})


def test_a_patient_and_the_corrections_follow_a_renamed_and_moved_folder(film, arch, command, tmp_path):
    for turn, visit in enumerate(("before", "after")):
        (folder := tmp_path / "camera" / "IMG 0042" / visit).mkdir(parents=True)
        for source, name in ((film, "ceph.jpg"), (arch, "upper.jpg")):
            PIL.Image.open(source).rotate(2 * turn).save(folder / name, quality=95)
    (clinic := tmp_path / "clinic").mkdir()

    with chromium() as browser:
        with Review(clinic, tmp_path) as server, tab(browser) as page:
            page.goto(server.url)
            expect(page.get_by_role("main")).to_contain_text("No images yet")
            drop(page, folder.parent)
            expect(page.get_by_role("alert")).to_contain_text("Added 4 images")
            expect(page.locator(".visit h3")).to_have_text(["No date · IMG 0042/after", "No date · IMG 0042/before"])
            page.screenshot(path=tmp_path / "dropped.png")
            press(page, "Enter patient")
            page.keyboard.type("Ana Silva")
            page.get_by_label("Date of IMG 0042/before").fill("2025-03-01")
            page.get_by_label("Date of IMG 0042/after").fill("2026-09-14")
            for typed in ("0501" + "12", "0231" + "2012", "0501" + "2012"):
                page.get_by_label("Born").fill("")
                page.get_by_label("Born").press_sequentially(typed)
                assert page.get_by_label("Born").evaluate("input => input.validity.valid") == (typed == "05012012")
                page.screenshot(path=tmp_path / "patient.png")
                press(page, "Save patient")
            expect(page.locator(".patient h2")).to_have_text(["Ana Silva"])
            expect(page.locator(".visit h3")).to_have_text(["2025-03-01", "2026-09-14"])

            card(page, "ceph.jpg").first.click()
            for step in (30, 15):
                drag(page, place(page, "A"), (step, 0))
                save(page)
            press(page, "Saved versions")
            expect(page.locator(".versions tr")).to_have_count(3)
            page.screenshot(path=tmp_path / "versions.png")
            moved = place(page, "A")
            with page.expect_response("**/label?*"):
                press(page, "Restore")
            assert round(moved[0] - place(page, "A")[0]) == 15
            assert "Ana Silva" in pdf_text(download(page, tmp_path))
            shown = json.loads(download(page, tmp_path, "Whole result (JSON)").read_text())["landmarks"]
            page.screenshot(path=tmp_path / "film.png")
            press(page, "All images")
            card(page, "upper.jpg").last.click()
            page.mouse.click(*place(page, 11))
            press(page, "Looks right")
            page.mouse.click(*place(page, 14))
            press(page, "Delete tooth")
            save(page)
            page.screenshot(path=tmp_path / "photo.png")

        (clinic / "IMG 0042").rename(clinic / "Silva, Ana")
        (clinic / "Silva, Ana" / "before" / "ceph.jpg").rename(clinic / "Silva, Ana" / "before" / "film.jpg")
        clinic = shutil.move(clinic, tmp_path / "elsewhere")
        with Review(clinic, tmp_path) as server, tab(browser) as page:
            page.goto(server.url)
            expect(page.locator(".patient h2")).to_have_text(["Ana Silva"])
            expect(page.locator(".visit h3")).to_have_text(["2025-03-01", "2026-09-14"])
            expect(page.locator(".card.saved .file")).to_have_text(["film.jpg", "upper.jpg"])
            page.get_by_label("Select 2026-09-14").check()
            page.screenshot(path=tmp_path / "moved.png")
            press(page, "Put into a visit")
            page.get_by_label("Date of").fill("2026-09-15")
            press(page, "Save patient")
            expect(page.locator(".visit h3")).to_have_text(["2025-03-01", "2026-09-15"])

            late = clinic / "Silva, Ana" / "after" / "late.png"
            PIL.Image.open(late.with_name("upper.jpg")).rotate(3).save(late)
            page.reload()
            press(page, "Enter patient")
            expect(page.get_by_label("Date of")).to_have_value("2026-09-15")
            press(page, "Save patient")
            expect(page.locator(".patient h2")).to_have_text(["Ana Silva"])
            page.get_by_label(re.compile("Select .*late.png")).check()
            press(page, "Put into a visit")
            page.get_by_label("Name").fill("Bob Brown")
            for answer in ("Save patient", "Another person", "Save patient"):
                press(page, answer)
            expect(page.locator(".patient h2")).to_have_text(["Ana Silva", "Bob Brown"])
            late.unlink()

    ana, out = clinic / "Silva, Ana", tmp_path / "out"
    assert command("ceph", ana / "before" / "film.jpg", "-o", out, "--formats", "json")[0] == 0
    assert command("teeth", ana / "after" / "upper.jpg", "-o", out, "--formats", "json")[0] == 0
    assert "images: 4, 2 corrected" in command("case", ana, "-o", out)[1]
    first, second = json.loads((out / "case.json").read_text())["visits"]
    film, photo = (json.loads((out / name).read_text()) for name in ("film.json", "upper.json"))
    assert (first["films"], second["photos"], film["landmarks"]) == ([film], [photo], shown)
    teeth = {each.fdi: each.status for each in read_result(out / "upper.json").teeth}
    assert (teeth[11], 14 in teeth, film["patient"]["birth_date"]) == ("confirmed", False, "2012-05-01")
    assert np.isin([each["status"] for each in shown], "changed").sum() == 1
