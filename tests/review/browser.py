"""Using the review page as a person does, and reading what it shows."""

from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import numpy as np
from playwright.sync_api import expect, sync_playwright

from tests.needs import program


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=program("chromium"))


@contextmanager
def tab(browser, width=1440, height=860, **options):
    """A page that must load nothing from elsewhere, raise no error, and show no alert."""
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        hosts, faults = set(), []
        context.set_default_timeout(60_000)
        context.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).netloc))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda each: (each.type == "beforeunload" or faults.append(each.message), each.accept()))
        yield context.new_page()
        assert (len(hosts - {""}), faults) == (1, [])


def open_image(page, server, task, image):
    page.goto(f"{server.url}/?{urlencode({'task': task, 'image': image})}")
    page.locator(".marks [data-id]").first.wait_for(state="attached")
    return page


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def keys(page, text):
    for key in text.split():
        page.keyboard.press(key)


def drawn(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def place(page, name):
    """Where a landmark or a tooth's number is on the screen."""
    drawn(page)
    mark = f".marks [data-id='{name}'] .handle, .marks text[data-id='{name}']"
    page.locator(mark).wait_for(state="attached")
    # In one step, since each redrawing replaces the marks.
    box = page.evaluate("mark => document.querySelector(mark).getBoundingClientRect().toJSON()", mark)
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def to_screen(page, landmarks):
    """From the pixels of an upright film to the screen, by where sella and menton are shown."""
    (a, b), (c, d) = ([landmarks[id_] for id_ in ("S", "Me")], [place(page, id_) for id_ in ("S", "Me")])
    scale = np.linalg.norm(d - c) / np.linalg.norm(np.subtract(b, a))
    return lambda point: c + scale * np.subtract(point, a)


def drag(page, start, step, release=True):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*np.add(start, step, dtype=float), steps=3)
    if release:
        page.mouse.up()


def value(page, measurement):
    return page.locator(f"#measurements [data-id='{measurement}'] .value").first


def save(page):
    with page.expect_response(lambda answer: answer.request.method == "PUT") as answer:
        press(page, "Save")
    assert answer.value.status == 200, answer.value.text()
    expect(page.locator("#state")).to_have_text("Saved")


def download(page, folder, name="Download PDF"):
    if name != "Download PDF":
        press(page, "Other formats")
    with page.expect_download() as file:
        press(page, name)
    file.value.save_as(path := folder / file.value.suggested_filename)
    return path


def card(page, name):
    return page.locator(".card", has=page.get_by_text(name, exact=True))
