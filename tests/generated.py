"""Data that the tests make for themselves."""

import json
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageDraw
import trimesh
from PIL.ExifTags import IFD, Base
from pydicom import Dataset

from monai_dental.analysis.dentition import list_teeth, with_teeth
from monai_dental.analysis.occlusion import measured
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, TeethResult
from monai_dental.anatomy.teeth import ARCH_TEMPLATE, CHART_ROWS, DENTITION, POSITIONS, PREDECESSORS, Jaw, fdi_of
from monai_dental.io.teeth.scans import Scan

#: An invented head in mm, facing right, with a level Frankfort plane and round numbers for working by hand.
HEAD = {
    **{"S": (60, 60), "N": (130, 50), "Or": (120, 80), "Po": (40, 80), "A": (132, 108), "B": (126, 146)},
    **{"Pog": (128, 160), "Me": (120, 168), "Gn": (126, 166), "Go": (56, 136), "LIT": (133, 127), "UIT": (136, 131)},
    **{"Ls": (148, 120), "Li": (146, 136), "Sn": (146, 108), "sPog": (140, 160), "PNS": (84, 100), "ANS": (136, 102)},
    **{"Ar": (45, 92), "Pn": (160, 96), "R": (52, 116), "Co": (50, 80), "LPM": (115, 124), "LMT": (100, 122)},
    **{"UPM": (115, 126), "UIA": (126, 109), "UMT": (100, 124), "LIA": (123, 146), "sN": (136, 52)},
}
#: The same head with CL-Detection's 38 points, which have no cusps and no premolars.
FULL_HEAD = {id_: point for id_, point in HEAD.items() if id_ not in ("R", "LPM", "LMT", "UPM", "UMT")} | {
    **{"D": (121, 158), "Cm": (154, 104), "Ptm": (84, 90), "Ba": (32, 100), "Pt": (83, 76), "Bo": (14, 100)},
    **{"ULv": (147, 116), "LLv": (142, 140), "sGn": (134, 172), "sMe": (122, 175), "G": (140, 38), "C": (88, 176)},
    **{"U6": (104, 120), "L6": (106, 126)},
}


def head(points=HEAD, spacing=(1.0, 1.0), radius=None):
    """A result with these landmarks, and no analysis yet."""
    landmarks = tuple(Landmark(id_, LANDMARK_NAMES[id_], x, y, radius) for id_, (x, y) in points.items())
    return CephResult(ImageInfo(200, 220, spacing, spacing and "user"), None, landmarks)


def positions(result):
    return np.array([(each.x, each.y) for each in result.landmarks])


def write_labelme(path, points, size=(200, 220)):
    shapes = [{"label": label, "points": [[x + 0.5, y + 0.5]], "shape_type": "point"} for label, (x, y) in points]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"shapes": shapes, "imageWidth": size[0], "imageHeight": size[1]}))


def write_photo(picture, path, taken):
    """With the time as a camera writes it."""
    (exif := PIL.Image.Exif()).get_ifd(IFD.Exif)[Base.DateTimeOriginal] = taken
    picture.save(path, exif=exif, quality=95)


def with_view_modifier(dataset, code):
    view, modifier = Dataset(), Dataset()
    modifier.CodeValue, modifier.CodingSchemeDesignator = code, "SCT"
    view.ViewModifierCodeSequence, dataset.ViewCodeSequence = [modifier], [view]
    return dataset


def write_shapes(folder, count, seed):
    """Images of a four-cornered shape, with its corners as S, N, Me and Go. Returns the points."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    corners = np.array([(-18, -16), (18, -18), (16, 18), (-16, 14)])
    shapes = corners + rng.normal(0, 2, (count, 4, 2)) + 60 + rng.uniform(-22, 22, (count, 1, 2))
    for index, points in enumerate(shapes):
        picture = PIL.Image.fromarray(rng.integers(0, 40, (120, 120), np.uint8))
        PIL.ImageDraw.Draw(picture).polygon(points.round().ravel().tolist(), fill=200)
        picture.save(folder / f"{index:02d}.png")
        write_labelme(
            folder / f"{index:02d}.json", zip(("S", "N", "Me", "Go"), points.tolist(), strict=True), (120, 120)
        )
    return shapes


def toy_scan(jaw=Jaw.UPPER, cells=70):
    """Fourteen domes on a plate. x is right, y is towards the incisors, and z points away from the viewer."""
    grid = np.stack(np.meshgrid(np.linspace(-38, 38, cells), np.linspace(-52, 12, cells)), axis=-1).reshape(-1, 2)
    present = [position for position in POSITIONS if position % 8]
    radii = np.array([3.6 if (position - 1) % 8 < 5 else 5.2 for position in present])
    distances = np.linalg.norm(grid[:, None] - np.array(ARCH_TEMPLATE)[np.array(present) - 1], axis=2) / radii
    nearest = distances.min(axis=1)
    labels = np.where(
        nearest < 1, np.array([fdi_of(position, jaw) for position in present])[distances.argmin(axis=1)], 0
    )
    vertices = np.column_stack([grid, -6 * np.sqrt(np.clip(1 - nearest**2, 0, 1))])
    corners = np.arange(cells**2).reshape(cells, cells)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corners + np.array(offsets) for offsets in ((0, cells, 1), (1, cells, cells + 1))])
    return Scan(
        vertices.astype(np.float32), faces.astype(np.int32), np.sort(labels[faces])[:, 1].astype(np.uint8)
    ), labels


def write_teeth3ds(path, jaw=Jaw.UPPER):
    scan, labels = toy_scan(jaw)
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(scan.vertices, scan.faces, process=False).export(path)
    path.with_suffix(".json").write_text(json.dumps({"jaw": jaw, "labels": labels.tolist()}))


def toy_mask(jaw=Jaw.UPPER, missing=()):
    """An upright arch of discs, 150 x 120, as an FDI mask."""
    mask = PIL.Image.new("L", (150, 120))
    for position, (x, y) in zip(POSITIONS, ARCH_TEMPLATE, strict=True):
        if position % 8 and position not in missing:
            PIL.ImageDraw.Draw(mask).circle((74.5 + 2 * x, 102 + 2 * y), 7.5, fill=fdi_of(position, jaw))
    return np.array(mask)


def toy_bite(shift=0, covered=8, gap=0, teeth=range(-6, 6), deciduous=(), missing=()):
    """A frontal view of tiles, 300 x 120, as an FDI mask. Each is 20 wide; the upper are 40 high, and the lower 34.

    ``teeth`` counts from the midline to the patient's left. ``gap`` opens the bite at the incisors.
    """
    mask = np.zeros((120, 300), np.uint8)
    for jaw in reversed(Jaw):
        for place in teeth:
            fdi, left = CHART_ROWS[jaw][8 + place], 150 + 20 * place + shift * (jaw is Jaw.LOWER)
            top = 60 + gap if gap and fdi % 10 < 3 else 60 - covered
            rows = np.s_[20:60] if jaw is Jaw.UPPER else np.s_[top : top + 34]
            mask[rows, left : left + 20] = 0 if fdi in missing else PREDECESSORS[fdi] if fdi % 10 in deciduous else fdi
    return mask


def teeth_result(mask, **fields):
    """A result with this mask, and all that follows from it."""
    blank = TeethResult(ImageInfo(*mask.shape[::-1], name="photo"), ModelInfo("m", "1"), Jaw.UPPER, False, 0, ())
    return replace(measured(with_teeth(blank, mask, list_teeth(mask, dict.fromkeys(DENTITION, 0.9)))), **fields)


def toothless():
    """A picture in colour that shows no teeth."""
    fractal = PIL.Image.effect_mandelbrot((256, 256), (-2, -1.4, 0.8, 1.4), 30)
    return PIL.Image.merge("RGB", (PIL.Image.linear_gradient("L"), fractal, PIL.Image.radial_gradient("L")))
