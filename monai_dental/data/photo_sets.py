"""Three public sets of intraoral photos whose labels are partial, and the tenth of each that is never trained on."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

#: The caries set photographs many people twice, with and without retractors, under two ids. A vision-language model
#: took these for second ids of validation patients, from the occlusal photos. It may have missed some.
_SECOND_IDS = {
    f"p{number:03d}"
    for number in (
        12,
        53,
        71,
        113,
        138,
        159,
        170,
        179,
        202,
        216,
        258,
        271,
        319,
        327,
        369,
        377,
        384,
        396,
        401,
        403,
        420,
        427,
        432,
        440,
        448,
    )
}
#: The set of outlines has no ids. A vision-language model thought that these may show a validation photo's person.
_SECOND_IDS |= {f"d{number}" for number in (113, 168, 199, 204, 242, 308, 742, 753, 780, 786, 792)}


@dataclass(frozen=True)
class Box:
    """A box that a person drew, as (left, top, right, bottom), and what it holds.

    Attributes:
        kind: ``deciduous`` or ``permanent`` for one tooth; ``canine`` or ``molar`` for an upper tooth and its opponent.
        relation: of such a pair, in premolar widths toward Class II.
    """

    kind: str
    corners: tuple[int, ...]
    relation: float | None = None

    def fullest(self, labels: np.ndarray) -> int:
        """The label above 0 that covers most of the box, or 0 if there is none."""
        left, top, right, bottom = np.maximum(self.corners, 0)
        inside = labels[top:bottom, left:right]
        return int(np.bincount(inside[inside > 0], minlength=1).argmax())


@dataclass(frozen=True)
class BoxedPhoto:
    """``view`` is ``upper``, ``lower``, ``side`` or ``frontal``, or empty if the set does not say."""

    path: Path
    patient: str
    view: str
    boxes: tuple[Box, ...]

    @property
    def validation(self) -> bool:
        return self.patient.endswith("5")

    @property
    def training(self) -> bool:
        return not self.validation and self.patient not in _SECOND_IDS

    def outlines(self) -> np.ndarray:
        """In the set that has them, a value above 0 for each tooth that a person outlined, in no order."""
        return np.array(PIL.Image.open(self.path.parents[1] / "instances" / f"{self.path.stem}.png"))


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.is_file() else []


def boxed_photos(root: Path) -> list[BoxedPhoto]:
    """The photos in ``root/images``, with what ``index.csv`` and ``boxes.csv`` say of them, where those exist.

    A photo whose patient is unknown is its own patient.
    """
    index, boxes = {row["photo"]: row for row in _rows(root / "index.csv")}, defaultdict(list)
    for row in _rows(root / "boxes.csv"):
        corners = tuple(round(float(row[name])) for name in ("x0", "y0", "x1", "y1"))
        boxes[row["photo"]].append(
            Box(row.get("tooth") or row["pair"], corners, float(row["relation"]) if "relation" in row else None)
        )
    photos = []
    for path in sorted((root / "images").iterdir()):
        row = index.get(path.stem, {"patient": path.stem, "view": "side" if path.stem in boxes else ""})
        photos.append(BoxedPhoto(path, row["patient"], row["view"], tuple(boxes.get(path.stem, ()))))
    return photos
