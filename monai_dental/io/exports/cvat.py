"""The XML that CVAT calls "CVAT for images"."""

from pathlib import Path
from xml.etree import ElementTree

from monai_dental.errors import InputError
from monai_dental.io.exports.drawing import Drawing


def cvat_drawings(path: Path) -> list[Drawing]:
    """None for some other XML."""
    with path.open("rb") as file:
        if b"<annotations>" not in file.read(1024):
            return []
    root = ElementTree.parse(path).getroot()
    if root.find("track") is not None:
        raise InputError('it is in the format "CVAT for video"; export "CVAT for images"')
    return [_drawing(image) for image in root.iterfind("image")]


def _drawing(image: ElementTree.Element) -> Drawing:
    drawing = Drawing(image.attrib["name"], (int(image.attrib["width"]), int(image.attrib["height"])))
    for shape in sorted(image.iterfind(".//*[@label]"), key=lambda each: int(each.get("z_order", 0))):
        if shape.tag in ("skeleton", "tag") or shape.get("outside") == "1":  # A skeleton's points are shapes too.
            continue
        label = shape.attrib["label"]
        places = [[float(each) for each in pair.split(",")] for pair in shape.get("points", "").split(";") if pair]
        if shape.tag == "polygon":
            drawing.add_polygon(label, places)
        elif shape.tag == "points":
            drawing.points.extend((label, x, y) for x, y in places)
        else:
            drawing.others.append((label, shape.tag))
    return drawing
