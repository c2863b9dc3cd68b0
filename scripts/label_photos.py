"""Build the model-labelled photo set that the teeth bundle trains on.

``photo_boxes.csv`` gives a box and an FDI number for each tooth of the training photos, and SAM 2.1 outlines the
tooth in each box. A vision-language model placed the boxes and numbers; no clinician has checked them. Numbers are
as if no mirror was used. A photo with no boxes is a frontal or side view, and gets an empty mask, as do the X-rays.
Those go to DIR/others, and the rest to DIR/arches.

    python scripts/label_photos.py PHOTOS ISBI -o DIR
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from scipy import ndimage
from tqdm import tqdm
from transformers import Sam2Model, Sam2Processor

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.data import landmark_cases
from monai_dental.io.teeth.masks import write_mask
from monai_dental.transforms.labels import smooth_labels
from monai_dental.transforms.view import View

SAM = "facebook/sam2.1-hiera-tiny"
LONGEST = 768
XRAYS = 8

Boxes = dict[int, list[int]]


def read_boxes() -> dict[str, Boxes]:
    photos: dict[str, Boxes] = defaultdict(dict)
    with Path(__file__).with_name("photo_boxes.csv").open(newline="") as file:
        for photo, fdi, *box in list(csv.reader(file))[1:]:
            photos[photo].update({int(fdi): list(map(int, box))} if fdi else {})
    return photos


def outline(logits: np.ndarray, boxes: Boxes) -> np.ndarray:
    """Give each pixel to the tooth that SAM is surest of, within that tooth's box."""
    ys, xs = np.indices(logits.shape[1:])
    scores = [np.zeros(logits.shape[1:])]
    for logit, (left, top, right, bottom) in zip(logits, boxes.values(), strict=True):
        reach = np.stack([(2 * xs - left - right) / (right - left), (2 * ys - top - bottom) / (bottom - top)])
        # SAM tends to leave out fillings and the stained backs of incisors; the middle of a box is surely tooth.
        prior = np.clip(12 * (0.8 - np.hypot(*reach)), 0, 6)
        scores.append(np.where(np.abs(reach).max(axis=0) < 1.06, logit + prior + 0.5, -1))
    winner = np.argmax(scores, axis=0)
    mask = np.zeros(winner.shape, np.uint8)
    for index, fdi in enumerate(boxes, 1):
        mask[ndimage.binary_opening(winner == index, iterations=3)] = fdi
    return mask


def save(picture: PIL.Image.Image, mask: np.ndarray, name: str, output: Path) -> None:
    source, output = picture.size, output / ("arches" if mask.any() else "others")
    picture.thumbnail((LONGEST, LONGEST), PIL.Image.Resampling.LANCZOS)
    (output / "images").mkdir(parents=True, exist_ok=True)
    picture.save(output / "images" / f"{name}.png")
    write_mask(smooth_labels(mask, View.resize(source, picture.size)), output / "labels" / f"{name}.png")


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("isbi", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    model, processor = Sam2Model.from_pretrained(SAM).eval(), Sam2Processor.from_pretrained(SAM)

    for name, boxes in tqdm(read_boxes().items()):
        picture = PIL.Image.open(arguments.photos / f"{name}.jpg")
        mask = np.zeros(picture.size[::-1], np.uint8)
        if boxes:
            inputs = processor(images=picture, input_boxes=[list(boxes.values())], return_tensors="pt")
            embeddings = model.get_image_embeddings(inputs["pixel_values"])
            found = model(image_embeddings=embeddings, input_boxes=inputs["input_boxes"], multimask_output=False)
            logits = torch.nn.functional.interpolate(found.pred_masks[0], mask.shape, mode="bilinear")
            mask = outline(logits[:, 0].numpy(), boxes)
        save(picture, mask, name, arguments.output)
    for case in landmark_cases(arguments.isbi, ISBI_LANDMARKS, "train")[:XRAYS]:
        picture = PIL.Image.open(case["image"])
        save(picture, np.zeros(picture.size[::-1], np.uint8), f"xray{case['patient']}", arguments.output)


if __name__ == "__main__":
    main()
