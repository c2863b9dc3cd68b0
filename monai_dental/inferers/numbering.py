"""From per-pixel scores to whole, numbered teeth.

A plain argmax splits teeth between two numbers and repeats numbers. So teeth are first separated at their
contacts, and then numbered together, in arch order.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage, special

from monai_dental.anatomy.arch import fit_arch
from monai_dental.anatomy.teeth import ARCH_ORDER, DENTITION, PER_SIDE, POSITIONS, PREDECESSORS, Jaw, Kind, fdi_of

_KINDS = [DENTITION[fdi_of(position, Jaw.UPPER)].kind for position in ARCH_ORDER]
#: Below this share of a typical tooth's area, a region may be only a piece of a tooth.
SLIVER = 0.35
#: It is taken for one if it shares this much of its probability with a neighbour.
_ALIKE = 0.6
#: A region without a number is a tooth if its pixels are this likely to be. Gloves and glints are less so.
_SURELY_A_TOOTH = 0.85
#: Added to the position of a deciduous tooth that stands beside its successor.
RETAINED = 2 * len(POSITIONS)


@dataclass(frozen=True)
class ToothScores:
    """Probabilities on an upright arch: ``foreground`` and ``contact`` are (H, W), and ``teeth`` is (16, H, W).

    In a bite, ``teeth`` is (32, H, W): the upper jaw's positions, and then the lower's.
    """

    foreground: np.ndarray
    contact: np.ndarray
    teeth: np.ndarray

    def entropy(self) -> float:
        """The mean entropy over background and the positions, of the pixels that are likely to be tooth."""
        foreground, teeth = self.foreground[::4, ::4], self.teeth[:, ::4, ::4]
        each = special.entr(np.concatenate([1 - foreground[None], foreground * teeth]).clip(0, 1)).sum(axis=0)
        return float(np.average(each, weights=foreground + 1e-9))


def _pieces(scores: ToothScores) -> np.ndarray:
    """Cut the foreground at contacts and wherever the likeliest number changes."""
    foreground = scores.foreground > 0.5
    cores = (foreground & (scores.contact < 0.2)).astype(np.uint8)
    cores[cores > 0] = scores.teeth[:, cores > 0].argmax(0) + 1
    seeds = np.zeros(foreground.shape, int)
    for position, box in enumerate(ndimage.find_objects(cores), 1):
        if box is not None:
            found = ndimage.label(cores[box] == position)[0]
            seeds[box] += np.where(found > 0, found + seeds.max(), 0)
    seeds[np.bincount(seeds.ravel())[seeds] < foreground.size * 1e-4] = 0
    if not seeds.any():
        return seeds
    nearest = ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True)
    return seeds[tuple(nearest)] * foreground


def sums_over(labels: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Each map's sum over each label above 0: (H, W), (C, H, W) -> (C, highest label + 1)."""
    inside = labels > 0
    return np.array([np.bincount(labels[inside], each, 1) for each in maps[:, inside]])


def separate_teeth(scores: ToothScores) -> np.ndarray:
    """Label each tooth with an arbitrary number, by rejoining pieces that have no contact along their border."""
    pieces = _pieces(scores)
    sides: list[tuple[Any, Any]] = [(np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])]
    first, second = (np.concatenate([pieces[side[end]].ravel() for side in sides]) for end in (0, 1))
    contact = np.concatenate([(scores.contact[one] + scores.contact[other]).ravel() / 2 for one, other in sides])
    border = (first != second) & (first > 0) & (second > 0)
    first, second, contact = first[border], second[border], contact[border]
    sizes, sums = np.bincount(pieces.ravel()), sums_over(pieces, scores.teeth)
    owner = np.arange(pieces.max() + 1)
    while (apart := owner[first] != owner[second]).any():
        pairs, index = np.unique(np.sort([owner[first], owner[second]], axis=0)[:, apart], axis=1, return_inverse=True)
        # The added term makes a short border, which is weak evidence, count as a contact.
        strengths = (np.bincount(index.ravel(), contact[apart]) + len(pieces) / 128) / np.bincount(index.ravel())
        # So do two large pieces with clearly different numbers; the halves of one tooth have mixed ones.
        areas = np.bincount(owner, sizes)[pairs]
        beliefs = np.array([np.bincount(owner, each) for each in sums])[:, pairs] / areas
        difference = np.abs(beliefs[:, 0] - beliefs[:, 1]).sum(axis=0) / 2
        strengths += np.clip(difference - 0.45, 0, 1) * (areas.min(axis=0) > 0.002 * pieces.size)
        if strengths.min() > 0.27:
            break
        kept, joined = pairs[:, strengths.argmin()]
        owner[owner == joined] = kept
    return owner[pieces]


def assign_in_order(gains: np.ndarray, steps: np.ndarray) -> dict[int, int]:
    """Give some rows strictly increasing columns, for the highest total gain.

    Args:
        gains: (N, C), of giving a row a column.
        steps: (N, C, N, C), of following one such choice directly with another.
    """
    best = gains.astype(float)
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for row, column in np.ndindex(*gains.shape):
        arrivals = best[:row, :column] + steps[:row, :column, row, column]
        if arrivals.size and arrivals.max() > 0:
            best[row, column] += arrivals.max()
            previous[row, column] = divmod(int(arrivals.argmax()), column)
    chosen = {}
    choice = divmod(int(best.argmax()), best.shape[1]) if best.max() > 0 else None
    while choice is not None:
        chosen[choice[0]] = choice[1]
        choice = previous.get(choice)
    return chosen


def step_gains(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Teeth that touch seldom skip a number, and teeth with room for another between them usually do."""
    room = (np.linalg.norm(centres[:, None] - centres, axis=-1) - radii[:, None] - radii) / (2 * np.median(radii))
    # The gap of an extracted premolar is often closed.
    rarity = np.array([0.4 if kind is Kind.PREMOLAR else 1.0 for kind in _KINDS]).cumsum()
    skipped = np.append(0, rarity[:-1]) - rarity[:, None]
    closed, open_ = np.clip(2 - 4 * room, 0, 1), np.clip(2.5 * room - 1.25, 0, 1)
    return -3 * closed[:, None, :, None] * skipped[:, None] - 2 * open_[:, None, :, None] * (skipped == 0)[:, None]


@dataclass(frozen=True)
class Candidates:
    """The N separate teeth of an image, before they have numbers.

    Attributes:
        labels: (H, W), 0 for the background, and a tooth's index plus 1.
        beliefs: (N, 16), or (N, 32) in a bite: the mean probability of each position.
        sureness: (N,), the mean probability that its pixels are tooth.
        sizes: (N,), areas against a typical tooth's.
        centres, radii: (N, 2) and (N,), in pixels.
        rows: the indices of an arch's teeth, or of each jaw's in a bite, from the image's left to its right.
    """

    labels: np.ndarray
    beliefs: np.ndarray
    sureness: np.ndarray
    sizes: np.ndarray
    centres: np.ndarray
    radii: np.ndarray
    rows: list[np.ndarray]

    @property
    def worth(self) -> np.ndarray:
        """The gain of numbering each. A whole, certain tooth is worth an unlikely number; a scrap is not."""
        return 1 + 5 * np.minimum(self.sizes, 1) ** 0.5 * (2 * self.sureness - 1)


def find_teeth(scores: ToothScores, outlines: np.ndarray | None = None) -> Candidates | None:
    """Separate the teeth, leave out specks, and put the rest in order. None if there is no tooth.

    Args:
        outlines: (H, W), a label above 0 for each tooth, where they are known.
    """
    teeth, bite = separate_teeth(scores) if outlines is None else outlines, len(scores.teeth) > len(POSITIONS)
    areas = np.bincount(teeth.ravel())
    ids = np.flatnonzero(areas[1:]) + 1
    if not len(ids):
        return None
    typical = np.median(np.sort(areas[ids])[-12:])
    # Little shows of a bite's farthest teeth.
    ids = ids[areas[ids] > (0.04 if bite else 0.12) * typical]
    pixels = np.indices(teeth.shape)[::-1]
    beliefs, sureness, centres = (
        (sums_over(teeth, maps)[:, ids] / areas[ids]).T for maps in (scores.teeth, scores.foreground[None], pixels)
    )
    if bite:
        spreads = sums_over(teeth, pixels[:1] ** 2)[0, ids] / areas[ids] - centres[:, 0] ** 2
        radii, order = 1.9 * np.sqrt(spreads.clip(min=1)), centres[:, 0].argsort()
        jaws = beliefs.reshape(len(ids), 2, -1).sum(axis=2).argmax(axis=1)
        rows = [order[jaws[order] == jaw] for jaw in (0, 1)]
    else:
        radii = np.sqrt(areas[ids] / np.pi)
        rows = [fit_arch(centres, beliefs.argmax(axis=1) + 1).bearing(centres).argsort()]
    labels = np.zeros(len(areas), np.int16)
    labels[ids] = np.arange(1, len(ids) + 1)
    return Candidates(labels[teeth], beliefs, sureness[:, 0], areas[ids] / typical, centres, radii, rows)


def _touched_by_slivers(teeth: Candidates) -> Iterator[tuple[int, np.ndarray]]:
    """Each sliver's index, and those of the larger teeth that it touches, the longest border first."""
    for index, box in enumerate(ndimage.find_objects(teeth.labels)):
        if box and teeth.sizes[index] < SLIVER:
            near = teeth.labels[tuple(np.s_[max(0, each.start - 2) : each.stop + 2] for each in box)]
            around = near[ndimage.binary_dilation(near == index + 1, iterations=2) & (near > 0)] - 1
            others, borders = np.unique(around[teeth.sizes[around] > teeth.sizes[index]], return_counts=True)
            yield index, others[np.argsort(-borders)]


def _pieces_of_others(teeth: Candidates) -> list[int]:
    """The slivers of which the network believes much the same as of a tooth beside them."""
    return [
        index
        for index, others in _touched_by_slivers(teeth)
        if (np.minimum(teeth.beliefs[index], teeth.beliefs[others]).sum(axis=1) > _ALIKE).any()
    ]


def paint_numbers(teeth: Candidates, numbers: Mapping[int, int]) -> np.ndarray:
    """The map of the numbers that teeth have by their index. A sliver without one joins the tooth it touches most."""
    table = np.array([0, *(numbers.get(index, 0) for index in range(len(teeth.sizes)))], np.uint8)
    for index, others in _touched_by_slivers(teeth):
        table[index + 1] = next((numbers[each] for each in (index, *others) if each in numbers), 0)
    return table[teeth.labels]


def _retained(teeth: Candidates, deciduous: np.ndarray) -> dict[int, int]:
    """By position, each whole deciduous tooth whose place the network also gives to a permanent one close by."""
    slots, clear = teeth.beliefs.argmax(axis=1), (teeth.beliefs.max(axis=1) > 0.7) & (teeth.sizes > SLIVER)
    near = np.linalg.norm(teeth.centres[:, None] - teeth.centres, axis=-1) < 1.5 * (teeth.radii[:, None] + teeth.radii)
    beside = (near & (slots[:, None] == slots) & clear & (deciduous < 0.3)).any(axis=1)
    found = np.flatnonzero(beside & clear & (deciduous > 0.7) & (slots % PER_SIDE < len(PREDECESSORS) // 4))
    return {int(slots[index]) + 1: int(index) for index in found}


def _contested(teeth: Candidates, chosen: Mapping[int, int]) -> set[int]:
    """For each whole tooth without a number, the position that it was denied or, if that is free, the nearest."""
    whole = np.flatnonzero((teeth.sizes > SLIVER) & (teeth.sureness > _SURELY_A_TOOTH))
    contested, taken = set(), list(chosen)
    for index in set(whole) - set(chosen.values()) if chosen else ():
        likeliest = int(teeth.beliefs[index].argmax()) + 1
        distances = np.linalg.norm(teeth.centres[list(chosen.values())] - teeth.centres[index], axis=1)
        contested.add(likeliest if likeliest in chosen else taken[distances.argmin()])
    return contested


def number_teeth(scores: ToothScores, deciduous: np.ndarray | None = None) -> tuple[np.ndarray, dict[int, float]]:
    """A map of positions, each at most once and in arch order, and each position's confidence.

    A bite's tooth that is out of that order keeps its number, if that is likely and free. Confidence is the mean
    probability, over the tooth, that a pixel is tooth and has that number. It is halved where another tooth goes
    without a number, as a supernumerary or a displaced one does, so that a person looks there.

    Args:
        deciduous: (H, W), the probability that a tooth is. With it, there may be ``RETAINED`` positions.
    """
    if (teeth := find_teeth(scores)) is None:
        return np.zeros(scores.foreground.shape, np.uint8), {}
    gains, chosen = np.log(teeth.beliefs + 1e-3) + teeth.worth[:, None], {}
    areas = np.bincount(teeth.labels.ravel())[1:]
    retained = {} if deciduous is None else _retained(teeth, sums_over(teeth.labels, deciduous[None])[0, 1:] / areas)
    aside = [*_pieces_of_others(teeth), *retained.values()]
    for jaw, whole_row in enumerate(teeth.rows):
        if len(row := whole_row[~np.isin(whole_row, aside)]):
            positions = np.array(ARCH_ORDER) + jaw * len(POSITIONS)
            steps = step_gains(teeth.centres[row], teeth.radii[row])
            for place, slot in assign_in_order(gains[row][:, positions - 1], steps).items():
                chosen[int(positions[slot])] = row[place]
    if len(teeth.rows) > 1:  # From a side, the far teeth run back across the picture, against their row's order.
        for index, slot in np.argwhere(teeth.beliefs > 0.5).tolist():
            if index not in (*chosen.values(), *aside):
                chosen.setdefault(slot + 1, index)
    chosen |= {at + RETAINED * (at in chosen): index for at, index in retained.items()}
    confidence = {
        at: float(teeth.beliefs[index, (at - 1) % RETAINED] * teeth.sureness[index]) for at, index in chosen.items()
    }
    confidence |= {at: confidence[at] / 2 for at in _contested(teeth, chosen)}
    return paint_numbers(teeth, {index: position for position, index in chosen.items()}), confidence
