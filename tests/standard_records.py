"""Pictures that stand in for the records which no model analyses, and a camera's way of saving them."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageOps
from PIL.ExifTags import IFD, Base


def face(seed=0, profile=False):
    picture = PIL.Image.new("RGB", (450, 600), (200, 215 + seed, 235))
    draw, skin = PIL.ImageDraw.Draw(picture), (215 - 9 * seed, 165 - 9 * seed, 135 - 9 * seed)
    draw.rectangle((170, 400, 280, 600), skin)
    draw.ellipse((90, 60, 360, 400), (60, 40, 30))
    draw.ellipse((170, 120, 370, 470) if profile else (105, 120, 345, 470), skin)
    if profile:
        draw.polygon([(360, 260), (415, 330), (355, 345)], skin)
    for x in (320,) if profile else (175, 275):
        draw.ellipse((x - 14, 250, x + 14, 266), (50, 50, 70))
    draw.ellipse((315, 380, 355, 395) if profile else (185, 380, 265, 395 + 8 * (seed % 2)), (170, 80, 80))
    return picture


def both_sides(film, size):
    """A lateral film's face beside its mirror image: wide like a panoramic film, or narrow like a frontal one."""
    grey = PIL.Image.open(film).convert("L")
    half = grey.crop((grey.width // 5, grey.height // 3, 4 * grey.width // 5, 9 * grey.height // 10))
    return PIL.Image.fromarray(np.hstack([half, PIL.ImageOps.mirror(half)])).resize(size)


def save_as_camera(picture, path, day=None):
    exif = PIL.Image.Exif()
    if day:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{day.replace('-', ':')} 10:00:00"
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, quality=92, exif=exif)
