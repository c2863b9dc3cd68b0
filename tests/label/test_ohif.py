"""From the worklist through OHIF to a training label, in Chromium, against a real Orthanc."""

import io
import json
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect, sync_playwright

from monai_dental import read_result
from monai_dental.io.dicom.seg import read_segmentation, tooth_code
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.dicom.sr import read_report
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.web.ohif import ohif_folder
from tests.label.servers import Orthanc, Server, loopback_only, until
from tests.label.viewer import (
    LOST_CHOICES,
    NUMBER_AT,
    ON_SCREEN,
    REMOVE_THE_SCALE,
    SHOW_THE_FIRST,
    WOULD_ASK,
    annotate,
    arrows,
    brush,
    move,
    painted,
    positions,
    press_save,
    rename,
    save,
    saved_label,
    segment,
    worklist,
)
from tests.needs import pdf_text, program, require

NAME = "<img src=x onerror=alert(1)>Müller"
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"]


@pytest.fixture
def orthanc(tmp_path_factory):
    require(ohif_folder().is_dir(), "OHIF (monai-dental install-ohif)")
    with loopback_only(), Orthanc(tmp_path_factory.mktemp("orthanc")) as orthanc:
        yield orthanc


@pytest.fixture
def page(orthanc):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        page, urls, faults = browser.new_context(viewport={"width": 1300, "height": 850}).new_page(), [], []
        page.context.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        page.context.on("request", lambda request: urls.append(urlsplit(request.url.removeprefix("blob:"))))
        page.on(
            "dialog", lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog.message), dialog.accept())
        )
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield page
        assert len({url.netloc for url in urls if url.scheme != "data"}) == 1
        assert (urls[0].hostname, faults) == ("127.0.0.1", [])


def store(orthanc, source, size, spacing, tmp_path, modality):
    with PIL.Image.open(source) as picture:
        picture.resize(size).save(tmp_path / "image.png")
    orthanc.store(image := wrap_image(tmp_path / "image.png", spacing, modality, patient_name=NAME))
    return image.SOPInstanceUID


def serve(task, orthanc, folder, *options):
    return Server(task, orthanc.dicomweb, folder, *options, environment=dict(Orthanc.credentials))


def test_a_dragged_landmark_becomes_a_label(page, orthanc, film, tmp_path):
    image = store(orthanc, film, (483, 601), (0.4, 0.4), tmp_path, "DX")
    with serve("ceph", orthanc, tmp_path, "--bundle", "ceph_tracing") as server:
        page.goto(server.url)
        expect(page.locator("td").nth(1)).to_have_text(NAME)
        expect(page.locator("td").nth(4)).to_have_text("Lateral film")
        page.wait_for_function("document.querySelector('td img').naturalWidth")
        page.get_by_role("button", name="Train").click()
        expect(page.locator("#message")).to_contain_text("at least 5")
        page.get_by_role("link", name="Open").click()
        page.wait_for_url("**/viewer?*")
        points = {each.id: (each.x, each.y) for each in read_report(*orthanc.instances(Modality="SR"))[image].landmarks}

        assert (len(points), arrows(page, 39).items() > points.items()) == (38, True)
        expect(state := page.locator("#state")).to_contain_text("draft. Save makes it the label")
        target = move(page, "Go", 39)
        page.screenshot(path=tmp_path / "viewer.png")
        expect(state).to_contain_text("unsaved changes")
        label = positions(first := saved_label(page, server, image, press_save))
        assert label == points | {"Go": target}
        expect(state).to_have_text("Saved as correction 1.")
        figures = page.inner_text("#figures table")

        # A second correction, without the scale bar, is given up for the first.
        move(page, "N", 39)
        page.evaluate(REMOVE_THE_SCALE)
        assert positions(saved_label(page, server, image, press_save))["N"] != label["N"]
        expect(state).to_have_text("Saved as correction 2.")
        assert page.inner_text("#figures table") != figures
        page.get_by_role("link", name="Correction 1").click()
        expect(state).to_contain_text("This is correction 1")
        assert (arrows(page, 39).items() > label.items(), page.inner_text("#figures table")) == (True, figures)
        shown = server.ask("GET", page.get_attribute("#report", "href") + "&format=json")
        assert [each["id"] for each in shown["landmarks"] if not each["radius95"]] == ["Go"]
        page.evaluate(SHOW_THE_FIRST, False)
        page.click("#save")
        expect(page.locator("#question")).to_contain_text("marks that are not shown: S")
        page.get_by_role("button", name="Cancel").click()
        page.evaluate(SHOW_THE_FIRST, True)
        restored = read_result(saved_label(page, server, image, press_save))
        assert (restored.landmarks, restored.measurements) == (
            read_result(first).landmarks,
            read_result(first).measurements,
        )
        assert len(server.stored(image)) == 3
        page.get_by_role("link", name="Worklist").click()
        row = page.locator("tr", has_text="labelled")
        report = server.send("GET", row.get_by_role("link", name="Report").get_attribute("href"))
        page.screenshot(path=tmp_path / "worklist.png")
        assert report.headers["Content-Disposition"].endswith("%20film.pdf")
        assert image[-8:] not in report.headers["Content-Disposition"]
        (tmp_path / "report.pdf").write_bytes(report.content)
        (angle,) = (each.value for each in read_result(server.stored(image)[-1]).measurements if each.id == "SN-GoGn")
        assert all(text in pdf_text(tmp_path / "report.pdf") for text in (f"{angle:.1f}°", "Placed by a person"))
        row.get_by_role("link", name="Open").click()
        assert arrows(page, 39).items() > label.items()
        page.goto(server.url)
        page.get_by_role("link", name="Correct without OHIF").click()
        page.locator(".card").click()
        expect(page.locator(".points .person")).to_have_text(["Go"])
        assert server.ask("GET", "/datastore/?output=train")[0]["label"] == str(server.stored(image)[-1])


def test_a_brushed_tooth_becomes_a_label(page, orthanc, arch, tmp_path):
    image = store(orthanc, arch, (451, 433), None, tmp_path, "XC")
    # A clinic's series holds several photos. This one's first is blank.
    (blank,) = orthanc.instances(Modality="XC")
    blank.SOPInstanceUID, blank.InstanceNumber, blank.PixelData = "1.2.3", 0, bytes(len(blank.PixelData))
    orthanc.store(blank)
    with serve("teeth", orthanc, tmp_path) as server:
        page.goto(server.url)
        expect(page.locator("tbody")).to_contain_text("skipped: the image is blank")
        page.locator(f"button[value='{image}']").click()
        page.wait_for_url("**/segmentation?*")
        mask = read_segmentation(*orthanc.instances(Modality="SEG"))[image]

        def tint(fdi):
            """How far from grey the screen is on a tooth."""
            x, y = page.evaluate(ON_SCREEN, np.argwhere(fdi == mask.T).mean(axis=0).tolist())
            below_its_number = round(x), round(y) + 14
            return np.ptp(PIL.Image.open(io.BytesIO(page.screenshot())).getpixel(below_its_number)[:3])

        expect(page.locator("[data-cy=data-row]")).to_have_count(14)
        until(lambda: tint(26) > 50)
        brush(page, 16, x := 225, y := 150)
        assert page.evaluate(LOST_CHOICES) == []
        expect(page.locator(".numbers span")).to_have_count(14)
        centre = page.evaluate(ON_SCREEN, np.argwhere(mask.T == 26).mean(axis=0).tolist())
        assert page.evaluate(NUMBER_AT, "26") == pytest.approx(centre, abs=4)
        page.screenshot(path=tmp_path / "viewer.png")
        expect(page.locator("[data-cy=viewport-overlay-bottom-right]")).to_contain_text("2/2")
        label = read_mask(saved_label(page, server, image, press_save))
        (stored,) = orthanc.instances(SeriesDescription="Teeth (corrected)")
        coded = {
            each.SegmentLabel: each.SegmentedPropertyTypeCodeSequence[0].CodeValue for each in stored.SegmentSequence
        }
        assert coded["16"] == tooth_code(16).value
        assert (mask[y, x], label[y, x], set(label[label != mask])) == (0, 16, {16})
        assert np.argwhere((label != mask).T).mean(axis=0) == pytest.approx((x, y), abs=2)
        assert server.stored("1.2.3") == []


def test_no_landmark_is_undone_or_ignored(page, orthanc, film, tmp_path):
    image = store(orthanc, film, (483, 601), (0.4, 0.4), tmp_path, "DX")
    with serve("ceph", orthanc, tmp_path, "--bundle", "ceph_landmarks") as server:
        first, notice = worklist(page, server), page.locator("#notice")
        first.get_by_role("button", name="Open the most uncertain").click()
        first.wait_for_url("**/viewer?*")
        page.goto(draft := first.url)

        # The first tab saves twice, on a computer whose clock is behind. What names no landmark is told.
        first.clock.set_system_time("2001-01-01")
        points = arrows(first)
        arrows(page)
        first.mouse.click(*first.evaluate(ON_SCREEN, points["S"]))
        assert not first.evaluate(WOULD_ASK)
        gonion = move(first, "Go")
        assert first.evaluate(WOULD_ASK)
        saved_label(first, server, image)
        arrows(first)
        assert not first.evaluate(WOULD_ASK)
        for y, text in ((60, "L1 apex"), (110, "16"), (160, "upper incisor apex")):
            annotate(first, (60, y), text)
        label = positions(saved_label(first, server, image))
        assert (label["Go"], label["sPog"], label["UIA"]) == (gonion, points["sPog"], pytest.approx((60, 160), abs=1))
        unused = "Not used as a landmark: the arrow 'L1 apex', the arrow '16'."
        expect(first.locator("#notice")).to_contain_text(unused)
        first.close()

        # The other tab still has the draft.
        move(page, "Or")
        assert save(page) == 409
        expect(page.locator("#question")).to_contain_text("would replace a label that it was not made from")
        page.get_by_role("button", name="Cancel").click()
        expect(notice).to_contain_text("Not saved")
        assert (len(server.stored(image)), len(orthanc.instances(Modality="SR"))) == (2, 3)
        with page.expect_event("dialog") as asked:
            page.reload()
        assert asked.value.type == "beforeunload"
        assert arrows(page, 23).items() > {name: label[name] for name in label.keys() - {"UIA"}}.items()
        expect(notice).to_contain_text(unused)
        today = orthanc.instances(Modality="DX")[0].StudyDate
        names = sorted(each.SeriesDescription for each in orthanc.instances(Modality="SR"))
        assert names == ["Landmarks (corrected)", "Landmarks (corrected)", f"Landmarks (draft) {today} S1 I1 image"]

        # A save fails while the archive is down, and Slicer submits a label before the next.
        orbitale = move(page, "Or", 23)
        orthanc.kill()
        assert save(page) == 503
        expect(notice).to_contain_text(f"Not saved: the archive at {orthanc.dicomweb} is not answering")
        assert page.evaluate(WOULD_ASK)
        server.send("POST", "/worklist")
        rows = worklist(page, server)
        expect(rows.locator("#faults")).to_contain_text("saving in OHIF fails")
        for text in ("labelled, but:", "The last save failed", unused):
            expect(rows.locator("tbody tr")).to_contain_text(text)
        assert "Nothing is lost" not in rows.inner_text("body")
        rows.get_by_role("link", name="Accepted names").click()
        expect(rows.get_by_text("LIA Lower incisor apex")).to_be_visible()
        for text, count in ((image[-8:], 0), ("l1 APEX", 1), ("viewer", 0), ("müller", 1)):
            rows.get_by_role("searchbox").fill(text)
            expect(rows.locator("tbody tr")).to_have_count(count)
        orthanc.start()
        submitted = json.loads(server.stored(image)[-1].read_text())
        submitted["landmarks"][0]["x"] += 5
        (tmp_path / "slicer.json").write_text(json.dumps(submitted))
        assert server.submit(image, tmp_path / "slicer.json").status_code == 200
        rows.goto(draft.partition("&image=")[0])  # An address as it was bookmarked.
        assert arrows(rows, 21).items() > positions(server.stored(image)[-1]).items()
        rows.close()
        rename(page, "L1 apex", "LIA")
        assert save(page) == 409
        page.get_by_role("button", name="Save anyway").click()
        expect(notice).to_contain_text(unused := "Not used as a landmark: the arrow '16'.")
        assert positions(server.stored(image)[-1]) == label | {"Or": orbitale, "LIA": pytest.approx((60, 60), abs=1)}
        assert server.ask("GET", "/worklist")["images"][0]["notes"] == [unused]


def test_no_tooth_is_undone_or_ignored(page, orthanc, arch, tmp_path):
    other = store(orthanc, arch, (451, 433), None, tmp_path, "XC")
    (photo,) = orthanc.instances(Modality="XC")
    photo.SOPInstanceUID, photo.InstanceNumber = (image := "1.2.3"), 2
    orthanc.store(photo)
    with serve("teeth", orthanc, tmp_path) as server:
        notice, place = page.locator("#notice"), page.locator("[data-cy=viewport-overlay-bottom-right]")
        listed = {row["image"]: row for row in server.ask("POST", "/worklist")["images"]}
        page.goto(server.url + listed[image]["viewer"])
        expect(place).to_contain_text("2/2")

        # The same address then opens the draft, and after a save the correction.
        server.ask("POST", "/drafts", params={"study": photo.StudyInstanceUID})
        page.reload()
        assert painted(page, (225, 150)) is None
        segment(page, 16).click()
        assert not page.evaluate(WOULD_ASK)
        brush(page, 16, 225, 150)
        assert page.evaluate(WOULD_ASK)
        label = read_mask(saved_label(page, server, image))
        until(lambda: painted(page, (225, 150)) == "16" and not page.evaluate(WOULD_ASK))
        page.reload()
        assert painted(page, (225, 150)) == "16"

        # Two teeth with one number are kept in the archive, where they can be put right.
        rename(page, 25, "26")
        assert page.evaluate(WOULD_ASK)
        assert (save(page), len(server.stored(image))) == (200, 1)
        expect(notice).to_contain_text("is not used as the label: two segments are named 26")
        expect(page.locator("#state")).to_have_text("This is not the label.")
        assert not page.get_by_text("successfully").count()
        rows = worklist(page, server)
        row = rows.locator("tr", has=rows.locator(f"button[value='{image}']"))
        expect(row).to_contain_text("labelled, but:The last correction is not used: two segments are named 26")
        expect(rows.locator(".note")).to_have_count(1)
        rows.close()
        page.reload()
        expect(segment(page, 25)).to_have_count(1)
        page.get_by_role("link", name="Open that correction").click()
        expect(segment(page, 26)).to_have_count(2)
        rename(page, 26, "25")

        # A stroke on the other photo does not become its label unasked.
        page.mouse.move(*page.evaluate(ON_SCREEN, (225, 250)))
        page.mouse.wheel(0, -100)
        expect(place).to_contain_text("1/2")
        brush(page, 24, 225, 250)
        assert (save(page), server.stored(other)) == (409, [])
        expect(page.locator("#question")).to_contain_text("It marks 2 images, and its marks on an image that")
        page.get_by_role("button", name="Cancel").click()
        expect(notice).to_contain_text("Not saved")

        # A label from Slicer is what opens, and can be corrected in turn.
        label[label == 16] = 0
        write_mask(label, tmp_path / "slicer.png")
        assert server.submit(image, tmp_path / "slicer.png").status_code == 200
        page.reload()
        assert painted(page, (225, 150), 13) is None
        expect(place).to_contain_text("2/2")
        assert np.array_equal(read_mask(saved_label(page, server, image)), label)
        names = {each.SeriesDescription for each in orthanc.instances(Modality="SEG")}
        assert names == {"Teeth (corrected)", *(f"Teeth (draft) {photo.StudyDate} S1 I{n} image" for n in (1, 2))}
