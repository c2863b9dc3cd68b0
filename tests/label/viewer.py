"""Using OHIF as a person does, and reading what it shows."""

from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from monai_dental import read_result
from tests.label.servers import until

ON_SCREEN = """([x, y]) => {
  const grid = services.viewportGridService, views = services.cornerstoneViewportService;
  const view = views.getCornerstoneViewport(grid.getActiveViewportId());
  const world = cornerstone.utilities.imageToWorldCoords(view.getCurrentImageId(), [x + .5, y + .5]);
  const [left, top] = view.worldToCanvas(world);
  const box = view.element.getBoundingClientRect();
  return [box.left + left, box.top + top];
}"""
SHOWN = """() => Object.fromEntries(services.measurementService.getMeasurements().map(each => [
  each.label, cornerstone.utilities.worldToImageCoords(each.referencedImageId, each.points[0]).map(value => value - .5),
]))"""
PAINTED = """([x, y]) => {
  const id = services.viewportGridService.getActiveViewportId();
  const view = services.cornerstoneViewportService.getCornerstoneViewport(id);
  const shown = services.segmentationService.getActiveSegmentation(id);
  const maps = shown?.representationData.Labelmap.imageIds.map(each => cornerstone.cache.getImage(each)) ?? [];
  const map = maps.find(each => each.referencedImageId === view?.getCurrentImageId());
  return map && [shown.segments[map.getPixelData()[y * map.columns + x]]?.label ?? null];
}"""
#: Chooses the teeth in turn for some seconds after a change of the pixels, and lists those that did not stay chosen.
LOST_CHOICES = """async () => {
  const service = services.segmentationService, view = services.viewportGridService.getActiveViewportId();
  const { segmentationId, segments } = service.getActiveSegmentation(view), lost = [];
  cornerstoneTools.segmentation.triggerSegmentationEvents.triggerSegmentationDataModified(segmentationId);
  for (let turn = 0, end = Date.now() + 4000; turn < 14 || Date.now() < end; turn++) {
    const { segmentIndex, label } = segments[1 + (turn % 14)];
    service.setActiveSegmentation(view, segmentationId); // As a click on its row does.
    service.setActiveSegment(segmentationId, segmentIndex);
    await new Promise(resolve => setTimeout(resolve));
    if (service.getActiveSegment(view).label !== label) lost.push(label);
  }
  return lost;
}"""
#: In one step, since the numbers are drawn anew with each frame.
NUMBER_AT = """text => {
  const number = [...document.querySelectorAll('.numbers span')].find(each => each.textContent === text);
  const { x, y, width, height } = number.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""
REMOVE_THE_SCALE = """() => {
  const marks = services.measurementService;
  marks.remove(marks.getMeasurements().find(each => each.toolName === 'Length').uid);
}"""
#: As the eye beside the first arrow's name does.
SHOW_THE_FIRST = """shown => {
  const marks = services.measurementService;
  marks.toggleVisibilityMeasurement(marks.getMeasurements().find(each => each.toolName !== 'Length').uid, shown);
}"""
#: Leaving asks first if a listener cancels this event.
WOULD_ASK = "() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def drag(page, start, end):
    page.mouse.move(*page.evaluate(ON_SCREEN, start))
    page.mouse.down()
    page.mouse.move(*page.evaluate(ON_SCREEN, end), steps=4)
    page.mouse.up()


def save(page):
    """Save through OHIF's own menus, in either mode."""
    if "/viewer" in page.url:
        if not page.get_by_text("Create SR", exact=True).is_visible():
            page.click("[data-cy=trackedMeasurements-btn]")
        page.get_by_text("Create SR", exact=True).click()
    else:
        page.click("[data-cy=segmentation-collapsed-more-btn-Labelmap]")
        page.get_by_text("Export", exact=True).click()
        page.get_by_text("DICOM SEG", exact=True).click()
    with page.expect_response(lambda response: response.request.method == "POST") as answer:
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
    return answer.value.status


def press_save(page):
    """The panel's own button."""
    with page.expect_response(lambda response: response.request.method == "POST") as answer:
        page.get_by_role("button", name="Save", exact=True).click()
    return answer.value.status


def saved_label(page, server, image, save=save):
    count = len(server.stored(image))
    assert save(page) == 200
    (path,) = server.stored(image)[count:]
    expect(page.locator("#question")).to_be_hidden()
    return path


def positions(path):
    return {each.id: (each.x, each.y) for each in read_result(path).landmarks}


def arrows(page, count=20):
    """Where the viewer shows each arrow, once it has drawn them all."""
    expect(page.locator("[data-cy=viewport-action-arrows]")).to_be_visible()
    expect(page.locator(".svg-layer text")).to_have_count(count)
    return {name: tuple(round(value, 2) for value in point) for name, point in page.evaluate(SHOWN).items()}


def move(page, name, count=20):
    x, y = arrows(page, count)[name]
    drag(page, (x, y), (x - 17, y + 11))
    return pytest.approx((x - 17, y + 11), abs=1)


def annotate(page, point, text):
    page.click("[data-cy=MeasurementTools-split-button-secondary]")
    page.get_by_role("menuitem", name="Annotation").click()
    drag(page, point, (point[0] + 30, point[1] - 20))
    page.get_by_role("dialog").get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".svg-layer text", has_text=text)).to_be_visible()


def segment(page, fdi):
    return page.locator("[data-cy=data-row]", has=page.locator("[data-cy=data-row-title]", has_text=str(fdi)))


def rename(page, old, name):
    """Rename the first segment or arrow of that name."""

    def asked():
        """A viewer that is still loading can redraw its rows, which closes the menu."""
        with suppress(BrowserTimeout):
            if not (item := page.get_by_role("menuitem", name="Rename")).count():
                segment(page, old).first.hover(timeout=10_000)
                segment(page, old).first.locator("[data-cy=actionsMenuTrigger]").click(timeout=10_000)
            item.click(timeout=10_000)
            page.get_by_role("dialog").get_by_role("textbox").wait_for(timeout=10_000)
        return page.get_by_role("dialog").get_by_role("textbox").count()

    until(asked)
    page.get_by_role("dialog").get_by_role("textbox").fill(name)
    page.keyboard.press("Enter")


def painted(page, point, count=14):
    """The name of the segment that the viewer has at a pixel of the photo on show, once it has loaded."""
    expect(page.locator("[data-cy=data-row]")).to_have_count(count)
    return until(lambda: page.evaluate(PAINTED, point))[0]


def brush(page, fdi, x, y):
    segment(page, fdi).locator("[data-cy=data-row-title]").click()
    page.click("[data-cy=Brush-btn]")
    drag(page, (x - 10, y), (x + 10, y))


def worklist(page, server):
    other = page.context.new_page()
    other.goto(server.url)
    return other
