"""``review`` in Chromium, on real films and photos. Each test leaves screenshots in its folder."""

import base64
import csv
import shutil
import zipfile

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

from monai_dental import read_result
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.teeth.masks import read_mask
from tests.generated import toothless
from tests.label.servers import Review, download_sam, until
from tests.label.viewer import WOULD_ASK, positions
from tests.needs import pdf_text
from tests.review.browser import (
    card,
    chromium,
    download,
    drag,
    keys,
    open_image,
    place,
    press,
    save,
    tab,
    to_screen,
    value,
)

NAME = "<i>Müller</i> &amp; <b>"
MANIFEST = """Our patients
File;Patient;Date;Sex;Spacing;Mirrored
first.jpg;Anna Berg;2025-03-01;F;0,1;
turned.jpg;Anna Berg;2026-09-14;F;0,2;
upper.jpg;Anna Berg;2025-03-01;F;;yes
lost.jpg;Nobody;;;;
"""
DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), each => each.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def server(shared, tmp_path_factory):
    folder, films = tmp_path_factory.mktemp("review"), shared / "isbi2015" / "images"
    (studies := folder / "clinic" / "Tom").mkdir(parents=True)
    shutil.copy(films / "151.jpg", studies / "film.jpg")
    shutil.copy(shared / "photos" / "001.jpg", studies / "photo.jpg")
    toothless().save(studies / "fractal.jpg")
    shutil.copy(films / "160.jpg", studies.parent / "first.jpg")
    with PIL.Image.open(studies / "photo.jpg") as photo:
        photo.save(studies.parent / "upper.jpg", quality=98)
    with PIL.Image.open(films / "160.jpg") as film:
        film.reduce(2).transpose(PIL.Image.Transpose.TRANSPOSE).save(studies.parent / "turned.jpg", quality=95)
        film.reduce(4).save(folder / "small.png")
    wrap_image(folder / "small.png", (0.4, 0.4), patient_name=NAME).save_as(studies.parent / "IM1")
    (studies.parent / "broken.jpg").write_text("not a picture")
    (folder / "patients.csv").write_text(MANIFEST)
    with Review(studies.parent, folder, "--manifest", "patients.csv", "--bundle", "ceph_landmarks") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with tab(browser) as page:
        yield page


def proposed(server, image):
    edit = server.ask("POST", "/ceph/review/proposal", params={"image": image})
    return {each["id"]: (each["x"], each["y"]) for each in edit["landmarks"]}


def test_the_list_sorts_groups_and_finds(page, server, tmp_path):
    assert "patients.csv: line 6: there is no image 'lost.jpg'" in server.log
    until(lambda: all(row["state"] != "waiting" for row in server.rows().values()), 300)
    page.goto(server.url)
    expect(page.locator(".patient h2")).to_have_text(["No patient yet", "Tom", NAME, "Anna Berg"])
    visits = page.locator(".patient", has_text="Anna Berg").locator(".visit")
    expect(visits.locator("h3")).to_have_text(["2025-03-01", "2026-09-14"])
    expect(visits.first.locator(".what")).to_have_text(["Lateral film", "Upper arch"])
    expect(card(page, "film.jpg")).to_contain_text(f"To review±{server.rows()['Tom/film']['uncertainty']:.1f} mm")
    expect(card(page, "broken.jpg")).to_contain_text("UnreadableIt is damaged")
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
    page.screenshot(path=tmp_path / "list.png")
    for text, count in (("muller", 1), ("anna 2025", 2), ("tom film", 1), ("nobody", 0), ("", 8)):
        page.get_by_role("searchbox").fill(text)
        expect(page.locator(".card")).to_have_count(count)

    press(page, "Next most uncertain")
    films = [row for row in server.rows().values() if (row["task"], row["state"]) == ("ceph", "new")]
    page.wait_for_url("**/?task=*")
    assert (
        page.evaluate("new URLSearchParams(location.search).get('image')")
        == (max(films, key=lambda row: row["uncertainty"])["image"])
    )
    press(page, "All images")
    expect(card(page, "fractal.jpg")).to_contain_text("RefusedIt shows no dental arch")
    card(page, "fractal.jpg").get_by_text("Open anyway").click()
    expect(page.locator(".banner")).to_contain_text("The model refuses this image: it shows no dental arch")
    page.screenshot(path=tmp_path / "refused.png")
    press(page, "This is a film, not a photo")
    expect(page.locator(".banner")).to_contain_text("it does not look like a lateral cephalogram")
    assert server.rows()["Tom/fractal"]["task"] == "ceph"

    # Slicer finds each task's own images under its name.
    assert set(server.ask("GET", "/teeth/datastore/?output=all")["objects"]) == {"Tom/photo", "upper"}
    assert [server.ask("GET", f"{task}/info/")["task"] for task in ("", "/ceph", "/teeth")] == ["ceph", "ceph", "teeth"]
    assert server.send("GET", "/teeth/review/images", headers={"Origin": "http://other.example"}).status_code == 403


def test_a_film_is_corrected_calibrated_and_printed(page, server, tmp_path):
    points = proposed(server, "Tom/film")
    screen = to_screen(open_image(page, server, "ceph", "Tom/film"), points)
    assert place(page, "Go") == pytest.approx(screen(points["Go"]), abs=0.5)
    before, verdict = value(page, "SNA").inner_text(), page.locator("#summary dd").first.inner_text()
    drag(page, place(page, "A"), step := screen((80, 0)) - screen((0, 0)), release=False)
    expect(value(page, "SNA")).not_to_have_text(before)
    expect(page.locator("#summary dd").first).to_contain_text("Class II")
    expect(page.locator(".lens")).to_be_visible()
    page.screenshot(path=tmp_path / "dragging.png")
    page.mouse.up()
    press(page, "Undo")
    expect(value(page, "SNA")).to_have_text(before)
    expect(page.locator("#summary dd").first).to_have_text(verdict)
    assert not page.evaluate(WOULD_ASK)
    press(page, "Redo")
    assert place(page, "A") == pytest.approx(screen(points["A"]) + step, abs=1)

    doubtful = page.locator(".points .doubtful").all_inner_texts()
    assert "Po" in doubtful
    page.get_by_role("button", name="doubtful point").click()
    for _ in doubtful:
        if "(Po)" in page.inner_text(".guide"):
            expect(page.locator(".guide")).to_contain_text("external auditory meatus")
        press(page, "Looks right")
    expect(page.get_by_text("No point is doubtful")).to_be_visible()
    press(page, "Sn")
    press(page, "Remove")
    page.get_by_text("Add another point").click()
    press(page, "UIA")
    page.mouse.click(*screen(apex := np.add(points["UIT"], (-100, -220))))
    expect(value(page, "U1-SN")).to_be_visible()

    expect(page.get_by_role("region", name="Scale")).to_contain_text("from the ruler")
    expect(page.locator(".ruler text")).to_contain_text("mm read")
    press(page, "Calibrate on the ruler")
    screen = to_screen(page, points)
    page.mouse.click(*screen((1730, 300)))
    page.mouse.click(*screen((1730, 700)))
    page.get_by_label("Distance between the two marks").fill("40,0")
    page.screenshot(path=tmp_path / "calibrating.png")
    page.keyboard.press("Enter")
    expect(value(page, "overjet")).to_contain_text("mm")
    press(page, "Enter patient")
    for label, text in (("Name", NAME), ("Born", "2012-05-01"), ("Date of Tom (3 images)", "2026-06-02")):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Sex").select_option("male")
    press(page, "Save patient")
    press(page, "Another person")
    expect(page.locator(".whose")).to_contain_text("born 2012-05-01")
    page.get_by_label("Analysis").select_option("Steiner")
    expect(page.locator("#measurements .heading th")).to_have_text(["SteinerWhite Americans"])
    save(page)

    label = read_result(path := server.labels("ceph", "Tom/film")[-1].path)
    moved = {"A": pytest.approx(np.add(points["A"], (80, 0)), abs=3), "UIA": pytest.approx(apex, abs=3)}
    assert positions(path) == {id_: at for id_, at in points.items() if id_ != "Sn"} | moved
    assert {each.id for each in label.landmarks if each.radius95 is None} == {"A", "UIA", *doubtful}
    assert (label.image.spacing_mm, label.image.spacing_source) == (pytest.approx((0.1, 0.1), rel=0.01), "ruler")
    assert (label.patient.name, label.patient.age, label.sex, label.corrected) == (NAME, (14, 1), "male", True)
    assert server.ask("GET", "/ceph/datastore/?output=train")[0]["label"] == str(path)

    page.reload()
    shown = f"{next(each.value for each in label.measurements if each.id == 'SNA'):.1f}°"
    expect(value(page, "SNA")).to_have_text(shown)
    expect(page.locator(".whose strong")).to_have_text(NAME)
    page.screenshot(path=tmp_path / "saved.png")
    text = pdf_text(download(page, tmp_path))
    assert [each in text for each in (shown, "(ruler)", "14 y 1 m", "Steiner", "Downs")] == [True] * 4 + [False]
    (row,) = csv.DictReader(download(page, tmp_path, "Spreadsheet (CSV)").read_text("utf-8-sig").splitlines())
    assert (row["file"], row["patient"], f"{float(row['SNA (deg)']):.1f}°") == ("Tom/film.jpg", NAME, shown)
    assert positions(download(page, tmp_path, "Whole result (JSON)")) == positions(path)
    assert zipfile.ZipFile(download(page, tmp_path, "DICOM")).namelist() == ["film.image.dcm", "film.sr.dcm"]

    # A later label from Slicer keeps the patient and the scale.
    markups = server.send("GET", "/ceph/datastore/label", params={"label": "Tom/film", "tag": "final"}).content
    server.ask("PUT", "/ceph/datastore/label", params={"image": "Tom/film"}, files={"label": ("a.mrk.json", markups)})
    again = read_result(server.labels("ceph", "Tom/film")[-1].path)
    assert (again.patient, again.sex, again.image) == (label.patient, label.sex, label.image)
    assert [each.value for each in again.measurements] == [each.value for each in label.measurements]


def test_the_view_changes_and_the_points_stay(page, server):
    def grey():
        page.screenshot(path=(path := server.folder / "view.png"), clip={"x": 330, "y": 130, "width": 9, "height": 9})
        return np.asarray(PIL.Image.open(path).convert("L")).mean()

    open_image(page, server, "ceph", "first")
    sella, menton = place(page, "S"), place(page, "Me")
    page.mouse.move(*sella)
    page.mouse.wheel(0, -200)
    until(lambda: np.linalg.norm(place(page, "Me") - sella) > 1.3 * np.linalg.norm(menton - sella))
    assert place(page, "S") == pytest.approx(sella, abs=1)
    drag(page, (340, 600), (30, -20))
    assert place(page, "S") == pytest.approx(sella + np.array((30, -20)), abs=1)
    plain = grey()
    press(page, "Invert")
    assert grey() == pytest.approx(255 - plain, abs=3)
    press(page, "Invert")
    page.get_by_role("slider", name="Brightness").fill("-1")
    assert grey() == pytest.approx(plain / 2, abs=3)
    page.get_by_role("slider", name="Contrast").fill("-1")
    assert grey() == pytest.approx(plain / 4 + 64, abs=3)
    assert not page.evaluate(WOULD_ASK)


def test_two_films_are_compared_as_they_were_saved(page, server, tmp_path):
    def changes():
        expect(page.locator("main img")).to_be_visible()
        return page.locator("#changes tr:has(.beyond)").evaluate_all("rows => rows.map(row => row.dataset.id)")

    page.goto(server.url)
    page.locator(".patient", has_text="Anna Berg").get_by_role("link", name="Compare films").click()
    assert changes() == []
    opened = server.ask("POST", "/ceph/review/open", params={"image": "turned"})
    (point,) = (each for each in opened["edit"]["landmarks"] if each["id"] == "A")
    point |= {"y": point["y"] + 30, "placed_by": "person", "radius95": None}  # 6 mm forward, on a film on its side.
    server.ask(
        "PUT", "/ceph/review/label", params={"image": "turned", "revision": opened["revision"]}, json=opened["edit"]
    )
    page.reload()
    assert {"SNA", "ANB"} <= set(changes()) and "SNB" not in changes()
    page.screenshot(path=tmp_path / "compared.png")
    shown = page.locator("#changes [data-id='SNA'] .change").inner_text()
    assert float(shown[:-1]) == pytest.approx(5.7, abs=1)
    assert shown in pdf_text(download(page, tmp_path))
    page.get_by_label("Before").select_option("turned")
    expect(page.locator("#changes [data-id='SNA'] .change")).to_have_text("(0.0°)")


def test_a_film_on_its_side_is_shown_upright_and_corrected_by_keyboard(page, server, tmp_path):
    points = proposed(server, "turned")
    open_image(page, server, "ceph", "turned")
    with page.expect_response("**/proposal?*"):
        press(page, "Back to the model\N{RIGHT SINGLE QUOTATION MARK}s result")
    expect(page.locator("#state")).to_have_text("Unsaved changes")
    assert place(page, "Me")[1] > place(page, "N")[1] + 300
    expect(page.get_by_text("0.2 mm per pixel")).to_be_visible()
    nasion = place(page, "N")
    keys(page, "n n Shift+ArrowDown ArrowDown")
    assert np.sign((place(page, "N") - nasion).round()).tolist() == [0, 1]
    keys(page, "n Delete Control+z c Enter Shift+ArrowUp Shift+ArrowUp Enter 9 Enter")
    expect(page.get_by_text("from the ruler")).to_be_visible()
    page.screenshot(path=tmp_path / "turned.png")
    keys(page, "Control+z Control+s")
    expect(page.locator("#state")).to_have_text("Saved")
    assert positions(path := server.labels("ceph", "turned")[-1].path) == (
        points | {"N": pytest.approx(np.add(points["N"], (11, 0)))}
    )
    assert (read_result(path).patient.date, read_result(path).image.spacing_mm) == ("2026-09-14", (0.2, 0.2))


def test_no_work_is_lost_or_overwritten(page, server, tmp_path):
    open_image(page, server, "ceph", "IM1")
    other, points = open_image(page.context.new_page(), server, "ceph", "IM1"), proposed(server, "IM1")
    keys(other, "n ArrowRight")
    page.bring_to_front()
    keys(page, "n ArrowLeft")
    assert page.evaluate(WOULD_ASK)
    press(page, "All images")
    press(page, "Stay")

    # A file stands where the label's folder has to go.
    labels = server.studies / "monai-dental" / "ceph" / "labels"
    labels.mkdir(exist_ok=True)
    labels.rename(tmp_path / "labels")
    labels.touch()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: the server could not read or write a file")
    page.screenshot(path=tmp_path / "failed.png")
    labels.unlink()
    (tmp_path / "labels").rename(labels)
    expect(page.locator("#state")).to_have_text("Unsaved changes")
    press(page, "All images")
    press(page.get_by_role("dialog"), "Save")
    expect(card(page, "IM1")).to_contain_text("Saved")

    other.bring_to_front()
    press(other, "Save")
    expect(other.get_by_role("dialog")).to_contain_text("Another tab or viewer saved this image")
    other.screenshot(path=tmp_path / "conflict.png")
    press(other, "Cancel")
    expect(other.get_by_role("alert")).to_contain_text("Not saved")
    press(other, "Save")
    press(other, "Replace it with mine")
    expect(other.locator("#state")).to_have_text("Saved")
    moves = [positions(each.path)["S"][0] - points["S"][0] for each in server.labels("ceph", "IM1")]
    assert moves == pytest.approx([-1, 1])


def test_a_photo_is_renumbered_and_painted(page, server, tmp_path):
    def label():
        save(page)
        return read_mask(server.labels("teeth", "Tom/photo")[-1].path)

    open_image(page, server, "teeth", "Tom/photo")
    first, at = label(), {fdi: place(page, fdi) for fdi in (14, 18, 25, 26, 28)}
    assert len(np.unique(first)) == 17
    page.mouse.click(*at[18])
    press(page, "Delete tooth")
    page.mouse.click(*at[14])
    page.get_by_role("combobox", name="Number", exact=True).select_option("15")
    expect(page.get_by_role("dialog")).to_contain_text("15 → 16, 16 → 17, 17 → 18")
    page.screenshot(path=tmp_path / "renumbering.png")
    press(page, "Shift the neighbours")
    expect(page.locator(".chart .missing")).to_have_text(["14"])
    assert np.array_equal(label(), np.where(first == 18, 0, first + np.isin(first, (14, 15, 16, 17))))
    keys(page, "r ArrowDown Enter")
    press(page, "Shift the neighbours")
    assert np.array_equal(second := label(), np.where(first == 18, 0, first))

    page.mouse.click(*at[25])
    press(page, "Brush")
    drag(page, at[25], (90, 0))
    press(page, "26")
    press(page, "Erase")
    drag(page, at[26], (0, 90))
    page.screenshot(path=tmp_path / "painted.png")
    painted = label()
    assert set(zip(second[second != painted], painted[second != painted], strict=True)) == {(0, 25), (26, 0)}
    keys(page, "Control+z Control+z")
    page.get_by_label("Taken in a mirror").check()
    page.get_by_role("combobox", name="View").select_option("lower")
    assert np.array_equal(label(), np.select([second > 20, second > 0], [second + 10, second + 30]))
    result = read_result(server.labels("teeth", "Tom/photo")[-1].folder / "label.json")
    assert (result.jaw, result.mirrored, result.corrected, len(result.teeth)) == ("lower", True, True, 15)
    page.reload()
    expect(page.get_by_label("Taken in a mirror")).to_be_checked()
    assert "Taken in a mirror, as stated" in pdf_text(download(page, tmp_path))
    assert np.array_equal(read_mask(download(page, tmp_path, "Mask (PNG)")), label())

    # Without SAM, a tooth is added with the brush.
    page.route("**/open?*", lambda route: route.fulfill(json=route.fetch().json() | {"clicks": False}))
    page.reload()
    press(page, "Add tooth")
    page.mouse.click(*place(page, 47) + np.array((0, -70)))
    assert (label() == 48).sum() > 100


def test_no_edit_is_overwritten_while_the_model_works_and_the_mirror_stays(page, server):
    open_image(page, server, "teeth", "Tom/photo")
    page.get_by_label("Taken in a mirror").check()
    held = []
    page.route("**/proposal?*", lambda route: held.append(route))
    for cancelled in (True, False):
        press(page, "Back to the model\N{RIGHT SINGLE QUOTATION MARK}s result")
        expect(page.get_by_role("dialog")).to_contain_text("The model is working")
        teeth = page.locator(".marks text").all_text_contents()
        keys(page, "n Delete")
        if cancelled:
            press(page, "Cancel")
        with page.expect_response("**/proposal?*"):
            held.pop().continue_()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.locator(".marks text")).to_have_count(len(teeth) if cancelled else 16)
        expect(page.get_by_label("Taken in a mirror")).to_be_checked()
    assert place(page, 16)[0] < place(page, 26)[0]


def test_a_click_adds_a_tooth(page, server, tmp_path):
    page.goto(server.url)
    download_sam()
    open_image(page, server, "teeth", "upper")
    expect(page.get_by_label("Taken in a mirror")).to_be_checked()
    save(page)
    page.mouse.click(*(molar := place(page, 16)))
    assert molar[0] < place(page, 26)[0]  # Without the manifest's mirror, it is on the right.
    press(page, "Delete tooth")
    press(page, "16")
    page.mouse.click(*molar)
    expect(page.locator(".chart .missing")).to_have_count(0, timeout=300_000)
    page.screenshot(path=tmp_path / "clicked.png")
    save(page)
    before, after = (read_mask(each.path) == 16 for each in server.labels("teeth", "upper"))
    assert (before & after).sum() / (before | after).sum() > 0.7


@pytest.mark.parametrize(("width", "height"), [(768, 1024), (1024, 768)])
def test_a_finger_moves_a_point_on_a_tablet(width, height, browser, server, tmp_path):
    with tab(browser, width, height, has_touch=True, is_mobile=True) as page:
        for name, address in (("list", ""), ("photo", "?task=teeth&image=upper"), ("film", "?task=ceph&image=first")):
            page.goto(f"{server.url}/{address}")
            page.locator(".card, .marks [data-id]").first.wait_for()
            page.screenshot(path=tmp_path / f"{name}.png")
            assert page.evaluate("document.documentElement.scrollWidth") == width
        for each in (page.get_by_role("button", name="Save", exact=True), page.locator("#summary")):
            expect(each).to_be_in_viewport()
        gonion, screen = place(page, "Go"), page.context.new_cdp_session(page)

        def touch(*moments):
            for kind, fingers in zip(("touchStart", "touchMove", "touchEnd"), (*moments, []), strict=True):
                points = [{"x": float(x), "y": float(y), "id": id_} for id_, (x, y) in enumerate(fingers)]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        touch([gonion + 12], [gonion + 42])
        until(lambda: place(page, "Go") == pytest.approx(gonion + 30, abs=1), 20)
        height = place(page, "Me")[1] - place(page, "N")[1]
        touch([(30, 250), (30, 350)], [(30, 200), (30, 400)])
        until(lambda: place(page, "Me")[1] - place(page, "N")[1] == pytest.approx(2 * height, rel=0.02), 20)


def test_dropped_files_join_the_folder_and_replace_nothing(page, server, film):
    def drop(name, content, answer):
        page.evaluate(DROP, [name, base64.b64encode(content).decode()])
        expect(page.get_by_role("alert")).to_contain_text(answer)
        press(page.get_by_role("alert"), "Close")

    page.goto(server.url)
    expect(page.locator(".card")).to_have_count(8)
    original = (server.studies / "first.jpg").read_bytes()
    for answer in ("Added 1 image", "1 image was there already"):
        drop("first.jpg", film.read_bytes(), answer)
    drop("notes.txt", b"words", "Not added: notes.txt: it is damaged, or not PNG")
    expect(card(page, "first (2).jpg")).to_contain_text("Lateral film")
    expect(page.locator(".card")).to_have_count(9)
    assert [(server.studies / name).read_bytes() for name in ("first.jpg", "first (2).jpg")] == [
        original,
        film.read_bytes(),
    ]


def test_a_childs_visit_makes_one_chart(page, server, shared, tmp_path):
    (folder := server.studies / "Mia").mkdir()
    for name in ("child03_023_frontal", "child03_027_lower", "child03_028_right"):
        shutil.copy(shared / "five_views" / f"{name}.jpg", folder / f"{name.rpartition('_')[2]}.jpg")
    until(lambda: [row["state"] for id_, row in server.rows().items() if id_.startswith("Mia")] == ["new"] * 3, 300)
    open_image(page, server, "teeth", "Mia/frontal")
    visit = page.locator("section", has_text="This visit")
    expect(visit).to_contain_text("From this photo alone")
    press(page, "Enter patient")
    press(page, "Save patient")
    expect(page.get_by_role("combobox", name="View")).to_have_value("frontal")
    expect(page.get_by_role("combobox", name="Dentition")).to_have_value("deciduous")
    expect(visit.get_by_role("link")).to_have_count(2)
    expect(page.get_by_role("region", name="Findings")).to_contain_text("Lower midline")
    assert np.sign(place(page, 71) - place(page, 51)).tolist() == [1, 1]
    page.screenshot(path=tmp_path / "child.png")

    page.mouse.click(*place(page, 81))
    page.get_by_role("combobox", name="Number", exact=True).select_option("41")
    expect(visit).to_contain_text("The photos disagree on")
    page.get_by_role("combobox", name="Numbers").select_option("universal")
    expect(page.locator(".marks text[data-id='51']")).to_have_text("E")
    save(page)
    page.reload()
    expect(page.get_by_role("combobox", name="Dentition")).to_have_value("mixed")
    expect(page.locator(".marks text[data-id='41']")).to_have_text("25")
    page.screenshot(path=tmp_path / "corrected.png")
    result = read_result(server.labels("teeth", "Mia/frontal")[-1].folder / "label.json")
    assert (result.view, result.jaw, result.dentition) == ("frontal", "both", "mixed")
    assert {41, 51, 61, 71} <= {each.fdi for each in result.teeth}
