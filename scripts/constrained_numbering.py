"""Numbering one patient's teeth from what the model believes, what people's boxes say, and the order of eruption.

The patient's age is unknown, so each of ``AGES`` is tried on all their photos, and the best one is kept. The constants
are estimates, and were checked only by looking at the labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from monai_dental.anatomy.teeth import ARCH_ORDER, DENTITION, ERUPTION, PER_SIDE, POSITIONS, PREDECESSORS, Jaw, fdi_of
from monai_dental.data.photo_sets import Box
from monai_dental.inferers.numbering import SLIVER, Candidates, assign_in_order, step_gains

AGES = (4.5, 7, 8.5, 10, 11, 12, 13.5, 25)
#: How often each deciduous tooth outlasts its successor's usual age.
RETAINED = (0.001, 0.002, 0.01, 0.003, 0.03, 0, 0, 0)
#: The model takes a deciduous molar for the permanent tooth behind it, and then miscounts the molars that follow.
TAKEN_FOR_THE_NEXT = np.array([(0, 0, 0, 0.01, 0.01, 0.1, 0.03, 0), (0, 0, 0.02, 0.1, 0.3, 0, 0, 0)])
#: The gain lost by going against a box. A few boxes are wrong.
AGAINST_A_BOX = 6.0
#: A number with this margin is clear, and a photo needs this many whole teeth.
CLEAR, FEWEST_TEETH = 0.7, 6
#: Of each column, from the image's left to its right: its position, and its place from the midline, both from 0.
_SLOTS = np.array(ARCH_ORDER) - 1
_ORDERS = _SLOTS % PER_SIDE
_BOXED_ORDERS = {"canine": 2, "molar": 5}


class Number(NamedTuple):
    """A tooth's FDI number, and by how much the next best place or dentition falls short, in log-odds."""

    fdi: int
    margin: float


@dataclass(frozen=True)
class SeenTeeth:
    """One photo's teeth.

    Attributes:
        deciduous: (N,), the model's probability that each is.
        jaws: of ``teeth.rows``.
    """

    teeth: Candidates
    deciduous: np.ndarray
    jaws: tuple[Jaw, ...]
    boxes: Sequence[Box]

    def boxed(self, box: Box) -> int:
        """The index of the tooth that a box means, or -1 if there is none."""
        labels = self.teeth.labels
        return (
            box.fullest(labels * np.isin(labels, self.teeth.rows[0] + 1) if box.kind in _BOXED_ORDERS else labels) - 1
        )

    def box_gains(self) -> np.ndarray:
        """(N, 2, 16), of each tooth as a permanent or a deciduous one in each column."""
        gains = np.zeros((len(self.deciduous), 2, len(POSITIONS)))
        for box in self.boxes:
            if (index := self.boxed(box)) >= 0 and box.kind in _BOXED_ORDERS:
                gains[index, 0, _BOXED_ORDERS[box.kind] == _ORDERS] += AGAINST_A_BOX
                gains[:, 1] -= AGAINST_A_BOX  # Angle's classes are graded on permanent dentitions.
            elif index >= 0:
                gains[index, int(box.kind == "deciduous")] += AGAINST_A_BOX
        return gains


def fits(box: Box, fdi: int) -> bool:
    if box.kind in _BOXED_ORDERS:
        return DENTITION[fdi].order - 1 == _BOXED_ORDERS[box.kind] and not DENTITION[fdi].deciduous
    return DENTITION[fdi].deciduous == (box.kind == "deciduous")


def is_consistent(photo: SeenTeeth, numbers: dict[int, Number]) -> bool:
    """Whether each box has a tooth of its own that fits it, and each tooth that is no sliver has a clear number."""
    boxed, whole = [photo.boxed(box) for box in photo.boxes], np.flatnonzero(photo.teeth.sizes > SLIVER)
    return (
        len(whole) >= FEWEST_TEETH
        and len(set(boxed)) == len(boxed)
        and all(at in numbers and fits(box, numbers[at].fdi) for at, box in zip(boxed, photo.boxes, strict=True))
        and all(index in numbers and numbers[index].margin > CLEAR for index in whole)
    )


def _gains(photo: SeenTeeth, row: int, age: float, box_gains: np.ndarray) -> np.ndarray:
    teeth, index = photo.teeth, photo.teeth.rows[row]
    beliefs = teeth.beliefs.reshape(len(teeth.beliefs), -1, 2, PER_SIDE)[index, row, None]
    looks = beliefs + TAKEN_FOR_THE_NEXT[:, None] * np.roll(beliefs, -1, axis=-1) + 1e-3
    kinds = np.column_stack([1.02 - photo.deciduous[index], photo.deciduous[index] + 0.15])
    erupted = special.expit((age - np.array(ERUPTION[photo.jaws[row]])) / 0.7)
    prior = np.array([erupted + 0.02, (1 - erupted + RETAINED) * np.greater(RETAINED, 0) + 1e-12])
    odds = (looks * kinds[..., None, None] * prior[:, None]).reshape(len(index), 2, -1)[..., _SLOTS]
    return np.log(odds) + teeth.worth[index, None, None] + box_gains[index]


def _best_totals(gains: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each tooth and column, the best total of ``assign_in_order`` among the choices that include it."""

    def arriving(gains: np.ndarray, steps: np.ndarray) -> np.ndarray:
        best = gains.copy()
        for row, column in np.ndindex(*gains.shape):
            best[row, column] += (best[:row, :column] + steps[:row, :column, row, column]).max(initial=0)
        return best

    return arriving(gains, steps) + np.flip(arriving(np.flip(gains), np.flip(steps).transpose(2, 3, 0, 1))) - gains


def number_patient(photos: Sequence[SeenTeeth]) -> list[dict[int, Number]]:
    """For each photo, the numbers of its teeth by their index. A tooth that fits nowhere has none."""
    rows = []
    for number, photo in enumerate(photos):
        box_gains = photo.box_gains()
        for row, index in enumerate(photo.teeth.rows):
            if len(index):
                gains = np.array([_gains(photo, row, age, box_gains) for age in AGES])
                steps = step_gains(photo.teeth.centres[index], photo.teeth.radii[index])
                totals = np.array([_best_totals(each.max(axis=1), steps) for each in gains])
                rows.append((number, row, gains, steps, totals[:, :, None] + gains - gains.max(axis=2, keepdims=True)))
    by_age = sum(totals.max(axis=(1, 2, 3)) for *_, totals in rows)

    numbers: list[dict[int, Number]] = [{} for _ in photos]
    for number, row, gains, steps, totals in rows:
        photo, best = photos[number], gains[np.argmax(by_age)]
        at_any_age = (totals + (by_age - totals.max(axis=(1, 2, 3)))[:, None, None, None]).max(axis=0)
        for place, column in assign_in_order(best.max(axis=1), steps).items():
            fdi = fdi_of(ARCH_ORDER[column], photo.jaws[row], bite=len(photo.jaws) > 1)
            second, first = np.sort(at_any_age[place], axis=None)[-2:]
            fdi = PREDECESSORS[fdi] if best[place, :, column].argmax() else fdi
            numbers[number][int(photo.teeth.rows[row][place])] = Number(fdi, first - second)
    return numbers
