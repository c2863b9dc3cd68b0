"""Build the model-labelled photo set that the teeth bundle trains on.

``photo_boxes.csv`` gives a box and an FDI number for each tooth, and SAM 2.1 outlines the tooth in each box. A
vision-language model placed the boxes and numbers; no clinician has checked them. Numbers are as if no mirror was
used. The sets in DIR are ``arches`` and ``bites`` of adults, ``children``, and pictures to refuse in ``others``.
SAM's outlines are kept in DIR/outlines, so a second run goes on from the first. SAM takes a quarter of an hour;
``--bundle`` takes the outlines from a model that has already learned them instead.

    python scripts/label_photos.py ALPHADENT FIVE_VIEWS ISBI -o DIR
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import PIL.Image
import skimage.data
import torch
from scipy import ndimage
from skimage.measure import regionprops
from tqdm import tqdm
from transformers import Sam2Model, Sam2Processor

from monai_dental import TeethModel
from monai_dental.anatomy.arch import is_bite, orient_arch, tooth_centres
from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.data import landmark_cases
from monai_dental.data.photo_sets import Box
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.rendering.braces import with_braces
from monai_dental.rendering.dataset import Entry
from monai_dental.rendering.paint import mix, near, noise, ramp
from monai_dental.rendering.surroundings import SKINS

SAM = "facebook/sam2.1-hiera-tiny"
LONGEST = 768
#: Photos with real brackets on the faces of the teeth.
BRACKETS = ("121", "perm04")
XRAYS = 12
#: Of scikit-image's samples.
PICTURES = (
    *("astronaut", "camera", "coffee", "chelsea", "coins", "gravel", "brick", "retina", "rocket", "page", "text"),
    *("colorwheel", "immunohistochemistry", "hubble_deep_field"),
)
PATTERNS = 24

Boxes = dict[int, list[int]]


def read_boxes() -> dict[str, Boxes]:
    photos: dict[str, Boxes] = defaultdict(dict)
    with Path(__file__).with_name("photo_boxes.csv").open(newline="") as file:
        for photo, fdi, *box in list(csv.reader(file))[1:]:
            photos[photo].update({int(fdi): list(map(int, box))})
    return photos


def outline(logits: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Give each pixel to the tooth that SAM is surest of, within that tooth's box."""
    best, winner = np.zeros(logits.shape[1:]), np.zeros(logits.shape[1:], np.uint8)
    for logit, (fdi, (left, top, right, bottom)) in zip(logits, boxes.items(), strict=True):
        ys = (2 * np.arange(logit.shape[0]) - top - bottom) / (bottom - top)
        xs = (2 * np.arange(logit.shape[1]) - left - right) / (right - left)
        window = rows, columns = np.ix_(np.abs(ys) < 1.06, np.abs(xs) < 1.06)
        # SAM tends to leave out fillings and the stained backs of incisors; the middle of a box is surely tooth.
        score = logit[window] + np.clip(12 * (0.8 - np.hypot(ys[rows], xs[columns])), 0, 6) + 0.5
        winner[window] = np.where(score > best[window], fdi, winner[window])
        best[window] = np.maximum(score, best[window])
    mask = np.zeros_like(winner)
    for fdi, window in enumerate(ndimage.find_objects(winner), 1):
        if window:
            mask[window][ndimage.binary_opening(winner[window] == fdi, iterations=3)] = fdi
    return mask


def with_brackets(mask: np.ndarray) -> np.ndarray:
    """SAM cuts brackets and wires out of a tooth, but they count as part of it."""
    filled = mask.copy()
    for tooth in regionprops(mask):
        window = filled[tooth.slice]
        window[tooth.image_convex & (window == 0)] = tooth.label
    return filled


def save(picture: PIL.Image.Image, mask: np.ndarray, name: str, output: Path) -> tuple[Path, Entry]:
    """Returns the set's folder, and the picture's entry in its datalist."""
    group = "bites" if is_bite(tooth_centres(mask)) else "arches" if mask.any() else "others"
    output /= "children" if name.startswith("child") else group
    entry = {"image": f"images/{name}.png", "label": f"labels/{name}.png", "patient": name.split("_")[0]}
    (picture := picture.copy()).thumbnail((LONGEST, LONGEST), PIL.Image.Resampling.LANCZOS)
    (output / "images").mkdir(parents=True, exist_ok=True)
    picture.save(output / entry["image"], compress_level=1)
    small = PIL.Image.fromarray(mask).resize(picture.size, PIL.Image.Resampling.NEAREST)
    write_mask(np.asarray(small), output / entry["label"])
    return output, entry


def braced(picture: PIL.Image.Image, mask: np.ndarray, seed: int) -> tuple[PIL.Image.Image, np.ndarray]:
    """An upright copy with drawn braces, since few people in the photos wear any."""
    turns = orient_arch(tooth_centres(mask))[1]
    picture, mask = PIL.Image.fromarray(np.rot90(np.asarray(picture), -turns)), np.rot90(mask, -turns)
    return with_braces(picture, mask, np.random.default_rng(seed)), mask


@cache
def sam() -> tuple[Sam2Model, Sam2Processor]:
    return Sam2Model.from_pretrained(SAM).eval(), Sam2Processor.from_pretrained(SAM)


@torch.inference_mode()
def sam_logits(picture: PIL.Image.Image, boxes: Boxes) -> np.ndarray:
    model, processor = sam()
    inputs = processor(images=picture, input_boxes=[list(boxes.values())], return_tensors="pt")
    found = model(pixel_values=inputs["pixel_values"], input_boxes=inputs["input_boxes"], multimask_output=False)
    return torch.nn.functional.interpolate(found.pred_masks[0], picture.size[::-1], mode="bilinear")[:, 0].numpy()


def model_logits(model: TeethModel, picture: PIL.Image.Image, boxes: Boxes) -> np.ndarray:
    """For each box, the model's tooth that covers most of it, whatever its number."""
    mask = np.asarray(model.predict(picture, force=True).mask)
    teeth = [Box("tooth", tuple(box)).fullest(mask) for box in boxes.values()]
    return np.array([np.where((mask == fdi) & (mask > 0), 4, -4) for fdi in teeth], np.int8)


def without_teeth(isbi: Path) -> Iterator[tuple[str, PIL.Image.Image]]:
    """Films, their jaws alone, those mirrored into something like a panoramic film; everyday pictures; and patterns."""
    rng = np.random.default_rng(0)
    for case in landmark_cases(isbi, ISBI_LANDMARKS, "train")[:XRAYS]:
        film, (x, y) = (
            np.asarray(PIL.Image.open(case["image"]).convert("L")),
            case["label"][ISBI_LANDMARKS.index("UIT")],
        )
        x, y = int(x), int(y)
        half = film[y - 450 : y + 400, x - 900 : x - 20]
        parts = {
            "film": film,
            "jaws": film[y - 330 : y + 270, x - 650 : x + 120],
            "panorama": np.hstack([half, half[:, ::-1]]),
        }
        yield from ((f"{kind}{case['patient']}", PIL.Image.fromarray(each)) for kind, each in parts.items())
    for name in PICTURES:
        yield name, (picture := PIL.Image.fromarray(getattr(skimage.data, name)()))
        for index, (left, top) in enumerate(rng.uniform(0, 0.5, (2, 2)) * picture.size):
            yield f"{name}{index}", picture.crop((left, top, left + picture.width / 2, top + picture.height / 2))
    for index, box in enumerate([(150, 20, 300, 200), (175, 70, 275, 180), (110, 0, 350, 260)] * 3):
        yield f"face{index}", PIL.Image.fromarray(skimage.data.astronaut()).crop(tuple(box + rng.integers(0, 20, 4)))
    for index in range(PATTERNS):
        pattern = np.full((320, 320, 3), near(rng, SKINS[index % len(SKINS)], 0.2))
        for cells, edge in zip(rng.uniform(2, 14, 3), rng.uniform(0.05, 2, 3), strict=True):
            colour = rng.random(3) if rng.random() < 0.5 else near(rng, (0.85, 0.6, 0.55), 0.15)
            pattern = mix(pattern, colour, ramp(noise(rng, 320, cells), 0.3, 0.3 + edge))
        yield f"pattern{index}", PIL.Image.fromarray((255 * pattern.clip(0, 1)).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("alphadent", "five_views", "isbi"):
        parser.add_argument(name, type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--validation", nargs="*", default=(), metavar="PERSON", help="such as child05")
    parser.add_argument("--bundle", help="a teeth bundle that outlines the boxed teeth, in place of SAM")
    arguments = parser.parse_args()
    logits = partial(model_logits, TeethModel(arguments.bundle, fast=True)) if arguments.bundle else sam_logits

    saved, output = [], arguments.output
    for index, (name, boxes) in enumerate(tqdm(read_boxes().items())):
        picture = PIL.Image.open((arguments.alphadent if name.isdecimal() else arguments.five_views) / f"{name}.jpg")
        if not (kept := output / "outlines" / f"{name}.png").exists():
            write_mask(outline(logits(picture, boxes), boxes), kept)
        mask = with_brackets(read_mask(kept)) if name.startswith(BRACKETS) else read_mask(kept)
        saved.append(save(picture, mask, name, output))
        if index % 2 and not name.startswith(("child", *BRACKETS)):
            saved.append(save(*braced(picture, mask, index), f"{name}_braces", output))
    for name, other in without_teeth(arguments.isbi):
        saved.append(save(other, np.zeros(other.size[::-1], np.uint8), name, output))

    datalists: dict[Path, dict[str, list[Entry]]] = {folder: {"training": [], "validation": []} for folder, _ in saved}
    for folder, entry in saved:
        datalists[folder]["validation" if entry["patient"] in arguments.validation else "training"].append(entry)
    for folder, datalist in datalists.items():
        (folder / "datalist.json").write_text(json.dumps(datalist, indent=1))


if __name__ == "__main__":
    main()
