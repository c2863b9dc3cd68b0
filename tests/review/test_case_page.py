import json

import PIL.Image
from playwright.sync_api import expect

from tests.label.servers import Review
from tests.needs import pdf_text
from tests.review.browser import chromium, drag, place, press, save, tab
from tests.standard_records import both_sides, face, save_as_camera

SHIFT = """async ([present, from, to]) => {
    const { Chart } = await import('/apps/review/chart.js');
    const opened = await (await fetch(`/teeth/review/open${location.search}`, { method: 'POST' })).json();
    const chart = new Chart({ edit: opened.edit }, { teeth: new Map(present.map(fdi => [fdi, [0, 0]])) }, opened);
    return Object.fromEntries(chart.shifted(from, to));
}"""


def pinch(page, start):
    """With the brush in hand, and the first finger already moving."""
    press(page, "Brush")
    screen = page.context.new_cdp_session(page)
    for kind, *steps in (
        ("touchStart", 0),
        ("touchMove", 60),
        ("touchStart", 60, 120),
        ("touchMove", 30, 160),
        ("touchEnd",),
    ):
        points = [{"x": start[0] + step, "y": start[1], "id": index} for index, step in enumerate(steps)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_from_a_cameras_folder_to_a_report_with_a_persons_own_words(film, arch, command, tmp_path):
    for number, each in enumerate([face(), PIL.Image.open(arch), both_sides(film, (900, 450)), PIL.Image.open(film)]):
        save_as_camera(each, tmp_path / "camera" / "Ana" / "before" / f"IMG_{number}.JPG", "2024-03-14" * (number < 2))
    (clinic := tmp_path / "clinic").mkdir()
    with Review(clinic, tmp_path) as server, chromium() as browser, tab(browser, has_touch=True) as page:
        page.goto(server.url)
        page.locator("input[webkitdirectory]").set_input_files(tmp_path / "camera" / "Ana")
        expect(page.locator("#notices")).to_contain_text("Added 4 images")
        page.get_by_role("link", name="Open the case").click()
        expect(page.locator("[data-slot='lower']")).to_contain_text("Lacking")
        expect(page.locator("figure:has(img) figcaption")).to_have_text(
            ["Face", "Upper arch", "Lateral film", "Panoramic film"]
        )
        page.get_by_label("Move Ana/before/IMG_0.JPG").select_option("smile")
        expect(page.locator("[data-slot='smile'] img")).to_be_visible()

        page.screenshot(path=tmp_path / "case.png")
        press(page, "Strike: Vertical pattern")
        expect(page.locator("tr.struck")).to_contain_text("Vertical pattern")
        for name, text in (("Edit: Incisors", "<b>Flared</b> by a habit"), ("Add notes", "Sucks her thumb")):
            press(page, name)
            page.get_by_label("Your words").fill(text)
            press(page, "Save")
            expect(page.locator(".problems")).to_contain_text(text)
        press(page, "Report settings")
        page.get_by_label("Clinic").fill("Smile & Co")
        press(page, "Save settings")

        other = page.context.new_page()
        other.goto(page.locator("[data-slot='lateral film'] a").evaluate("link => link.href"))
        drag(other, place(other, "A"), (25, 0))
        save(other)
        expect(page.locator("tr", has_text="Skeletal class")).to_contain_text("Checked")
        with page.expect_download() as file:
            press(page, "Case report")
        file.value.save_as(tmp_path / "case.pdf")
        text = pdf_text(tmp_path / "case.pdf")

        page.locator("[data-slot='upper'] a").click()
        pinch(page, place(page, 16))
        expect(page.locator("#state")).to_have_text("To review")
        assert page.evaluate(SHIFT, [[63, 25, 26, 27], 25, 64]) == {"26": 65, "27": 26}
        press(page, "All look right")
        save(page)
        press(page, "The case")
        expect(page.locator("tr", has_text="Missing teeth")).to_contain_text("Checked")
    assert all(
        each in text for each in ("Smile & Co", "<b>Flared</b> by a habit", "Sucks her thumb", "Struck by a person")
    )

    (clinic / "Ana").rename(clinic / "Ana Silva")
    assert command("case", clinic / "Ana Silva", "-o", tmp_path / "out")[0] == 0
    (visit,) = json.loads((tmp_path / "out" / "case.json").read_text())["visits"]
    assert (visit["date"], visit["notes"], visit["others"][0]["slot"]) == ("2024-03-14", "Sucks her thumb", "smile")
    assert [each["topic"] for each in visit["problems"] if each["struck"] or each["edited"]] == [
        "Vertical pattern",
        "Incisors",
    ]
