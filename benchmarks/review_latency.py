"""How long the review page takes in Chromium: to open a scored film, to follow a drag, and to list 5,000 images."""

import argparse
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import requests
from playwright.sync_api import Page, sync_playwright
from serving import started

#: Milliseconds from each move of the pointer to the frame that shows new measurements.
_WATCH = """() => {
  let moved;
  window.delays = [];
  addEventListener('pointermove', () => (moved = performance.now()), true);
  new MutationObserver(() => requestAnimationFrame(() => delays.push(performance.now() - moved)))
    .observe(document.querySelector('#measurements'), { childList: true, subtree: true });
}"""


def shown(page: Page, url: str, selector: str) -> float:
    page.goto("about:blank")
    began = time.monotonic()
    page.goto(url, wait_until="commit")
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    return time.monotonic() - began


def drag(page: Page) -> list[float]:
    x, y = page.evaluate("""() => {
      const { x, y, width } = document.querySelector('.marks [data-id=A] .handle').getBoundingClientRect();
      return [x + width / 2, y + width / 2];
    }""")
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(_WATCH)
    for step in range(1, 21):
        page.mouse.move(x + 3 * step, y)
        page.wait_for_function(f"delays.length >= {step}")
    page.mouse.up()
    return [each / 1000 for each in page.evaluate("delays")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path, nargs="+")
    films = parser.parse_args().films
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        copies = [Path(shutil.copy(film, folder)) for film in films]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with started("review", folder) as url:
            while '"waiting"' in requests.get(f"{url}/review/images").text:
                time.sleep(1)
            times = {"open": [shown(page, f"{url}/?task=ceph&image={each.stem}", ".marks .point") for each in copies]}
            times["drag"] = drag(page)
            for number in range(5000 - len(copies)):
                (patient := Path(folder, f"Patient {number // 10}")).mkdir(exist_ok=True)
                (patient / f"{number}{copies[0].suffix}").hardlink_to(copies[0])
            times["list"] = [shown(page, url, ".card") for _ in range(5)]
    for name, each in times.items():
        print(f"{name}: median {median(each):.3f} s, first {each[0]:.3f} s, slowest of {len(each)} {max(each):.3f} s")


if __name__ == "__main__":
    main()
