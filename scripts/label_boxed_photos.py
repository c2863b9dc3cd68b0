"""Label the training part of sets of boxed photos with the model, numbering the teeth as the boxes demand.

People drew only the boxes, so the photos are model-labelled. One is kept if its numbers are clear and fit its boxes.
``photo_points.csv`` overrules that for photos whose overlays a vision-language model corrected, and no clinician: it
gives a number and a point for each tooth, or nothing for a photo to leave out.

The sets in DIR are ``arches`` and ``bites`` of adults, and ``child_arches`` and ``child_bites``. Look at DIR/overlays.
What the model sees is kept in DIR/teeth, so a second run goes on from the first.

    python scripts/label_boxed_photos.py ARCHES BITES --bundle BUNDLE -o DIR
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import torch
from constrained_numbering import SeenTeeth, is_consistent, number_patient
from monai.bundle import ConfigParser
from skimage.segmentation import find_boundaries
from tqdm import tqdm

from monai_dental.anatomy.arch import is_bite, tooth_centres
from monai_dental.anatomy.teeth import DENTITION, Jaw
from monai_dental.data.photo_sets import BoxedPhoto, boxed_photos
from monai_dental.inferers.arch import ArchScores
from monai_dental.inferers.numbering import Candidates, find_teeth, paint_numbers, sums_over
from monai_dental.io.files import replacing
from monai_dental.io.teeth.masks import write_mask
from monai_dental.transforms.labels import smooth_labels

Scorer = Callable[[BoxedPhoto], ArchScores]


def read_pixels(photo: BoxedPhoto) -> np.ndarray:
    return np.array(PIL.Image.open(photo.path).convert("RGB"))


def load_scorer(bundle: Path) -> Scorer:
    """The bundle's network and inferer, on a crop and its mirror image."""
    config = ConfigParser(ConfigParser.load_config_file(bundle / "configs" / "inference.json"))
    config["inferer#views"] = 2
    network, inferer = config.get_parsed_content("network").eval(), config.get_parsed_content("inferer")
    network.load_state_dict(torch.load(bundle / "models" / "model.pt", map_location="cpu", weights_only=True))

    def score(photo: BoxedPhoto) -> ArchScores:
        image = torch.from_numpy(read_pixels(photo)).permute(2, 0, 1)[None].to(config.get_parsed_content("device"))
        return inferer.scores(image, network, "frontal" if photo.view == "side" else photo.view)

    return score


def deciduous_odds(teeth: Candidates, rows: np.ndarray) -> np.ndarray:
    """Each tooth's mean probability of being deciduous."""
    return sums_over(teeth.labels, rows)[1, 1:] / np.bincount(teeth.labels.ravel())[1:]


def save_teeth(scores: ArchScores, path: Path) -> None:
    """The separate teeth, with their outlines in the photo's own pixels."""
    saved = {}
    if (teeth := find_teeth(scores.teeth)) and scores.rows is not None:
        saved = asdict(replace(teeth, labels=smooth_labels(teeth.labels.astype(np.uint8), scores.view.inverse())))
        saved |= {"order": np.concatenate(teeth.rows), "ends": np.cumsum([len(row) for row in saved.pop("rows")])}
        saved["deciduous"] = deciduous_odds(teeth, scores.rows)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **saved)


def seen_teeth(photo: BoxedPhoto, scorer: Scorer, folder: Path) -> SeenTeeth | None:
    if not (path := folder / f"{photo.path.stem}.npz").exists():
        save_teeth(scorer(photo), path)
    if not (saved := dict(np.load(path))):
        return None
    saved["rows"] = np.split(saved["order"], saved["ends"][:-1])
    teeth = Candidates(*(saved[each.name] for each in fields(Candidates)))
    jaws = (Jaw(photo.view),) if photo.view in tuple(Jaw) else tuple(Jaw)
    return SeenTeeth(teeth, saved["deciduous"], jaws, photo.boxes)


def read_points() -> dict[str, np.ndarray]:
    """For each corrected photo, (N, 3): an FDI number, x and y."""
    _, *rows = csv.reader(Path(__file__).with_name("photo_points.csv").read_text().splitlines())
    return {name: np.array([each.split(":") for each in teeth.split()], int).reshape(-1, 3) for name, teeth in rows}


def numbered_by_points(teeth: Candidates, points: np.ndarray) -> np.ndarray:
    """Give each tooth the number of the point on it. Several points share a tooth out by distance."""
    under = teeth.labels[points[:, 2], points[:, 1]]
    mask = paint_numbers(teeth, {label - 1: fdi for label, fdi in zip(under.tolist(), points[:, 0], strict=True)})
    for label in set(under) - {0}:
        (ys, xs), own = np.nonzero(teeth.labels == label), points[under == label]
        mask[ys, xs] = own[np.hypot(xs - own[:, 1:2], ys - own[:, 2:]).argmin(axis=0), 0]
    return mask


def overlay(photo: BoxedPhoto, mask: np.ndarray) -> PIL.Image.Image:
    picture = PIL.Image.fromarray(read_pixels(photo) * ~find_boundaries(mask, mode="inner")[..., None])
    draw = PIL.ImageDraw.Draw(picture)
    for box in photo.boxes:
        draw.rectangle(box.corners, outline="lime" if box.kind in ("deciduous", "canine") else "blue")
    for fdi, (x, y) in tooth_centres(mask).items():
        draw.text((x, y), str(fdi), "black", anchor="mm", font_size=20)
    return picture


def save_label(photo: BoxedPhoto, mask: np.ndarray, output: Path) -> tuple[Path, dict[str, str]]:
    """Returns the set's folder, and the photo's entry in its datalist."""
    name, teeth = photo.path.stem, tooth_centres(mask)
    group = "child_" * any(DENTITION[fdi].deciduous for fdi in teeth) + ("bites" if is_bite(teeth) else "arches")
    write_mask(mask, output / "labels" / f"{name}.png")
    overlay(photo, mask).save(output / "overlays" / f"{name}.jpg")
    return output / group, {"image": str(photo.path), "label": f"../labels/{name}.png", "patient": photo.patient}


def save_datalists(datalists: dict[Path, list[dict[str, str]]]) -> None:
    for folder, entries in datalists.items():
        folder.mkdir(exist_ok=True)
        (folder / "datalist.json").write_text(json.dumps({"training": entries}, indent=1))
        print(f"{folder}: {len(entries)} photos")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--bundle", type=Path, required=True, help="the folder of a teeth bundle")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    output, scorer, corrected = arguments.output, load_scorer(arguments.bundle), read_points()
    (output / "overlays").mkdir(parents=True, exist_ok=True)

    patients, datalists = defaultdict(list), defaultdict(list)
    for photo in (each for root in arguments.sets for each in boxed_photos(root.resolve()) if each.training):
        patients[photo.patient].append(photo)
    for photos in tqdm(patients.values()):
        seen = {photo: teeth for photo in photos if (teeth := seen_teeth(photo, scorer, output / "teeth"))}
        for (photo, teeth), numbers in zip(seen.items(), number_patient(list(seen.values())), strict=True):
            if photo.path.stem in corrected:
                mask = numbered_by_points(teeth.teeth, corrected[photo.path.stem])
            else:
                kept = {index: each.fdi for index, each in numbers.items()} if is_consistent(teeth, numbers) else {}
                mask = paint_numbers(teeth.teeth, kept)
            if mask.any():
                folder, entry = save_label(photo, mask, output)
                datalists[folder].append(entry)
    save_datalists(datalists)


if __name__ == "__main__":
    main()
