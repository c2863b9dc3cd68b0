"""The midline shift, the overbite and signs of a crossbite, from the outlines in a frontal view."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from monai_dental.anatomy.arch import bite_axes, tooth_centres
from monai_dental.anatomy.teeth import DENTITION, MASK_VALUES, Jaw, place_of

#: A lower central incisor's crown is usually this share of an upper one's height. Its covered part cannot be seen.
_LOWER_HEIGHT = 0.85
CENTRALS = (11, 21, 41, 31)
#: The teeth that tell a posterior crossbite, counted from the midline.
BACK_ORDERS = (4, 5, 6)
_IN_JAW = {jaw: np.array([fdi in DENTITION and DENTITION[fdi].jaw is jaw for fdi in MASK_VALUES]) for jaw in Jaw}


def incisor_relation(mask: np.ndarray) -> tuple[float | None, float | None]:
    """``TeethResult``'s midline shift and overbite. Both take all central incisors, and the second a closed bite."""
    front = {fdi: at for fdi, at in tooth_centres(mask).items() if DENTITION[fdi].order <= 3}
    numbers = {place_of(fdi): fdi for fdi in sorted(front, reverse=True)}
    if not set(CENTRALS) <= set(numbers):
        return None, None
    left, down = bite_axes(front)
    left /= abs(left) or 1
    handed = np.sign((down * np.conj(left)).imag)
    teeth = [np.argwhere(mask == numbers[fdi]) @ [1j, 1] * np.conj(left) for fdi in CENTRALS]
    (rights, lefts), (tops, bottoms) = (
        np.array([np.quantile(part(each), (0, 1)) + np.array([-0.5, 0.5]) for each in teeth]).T
        for part in (np.real, lambda each: handed * each.imag)
    )
    width, height = (lefts - rights)[:2].mean(), _LOWER_HEIGHT * (bottoms - tops)[:2].mean()
    shift = round(float((lefts[2] + rights[3] - lefts[0] - rights[1]) / 2 / width), 2) + 0.0

    reached = ndimage.maximum_filter(_IN_JAW[Jaw.UPPER][mask], 2 * round(0.06 * width) + 3)
    touching = set(np.unique(mask[reached & _IN_JAW[Jaw.LOWER][mask]]).tolist())
    # An open bite still closes at the back, on both sides.
    if len({DENTITION[fdi].side for fdi in touching}) < 2:
        return shift, None
    if touching.isdisjoint(numbers[fdi] for fdi in CENTRALS):
        return shift, round(float(min(0, bottoms[:2].mean() - tops[2:].mean()) / height), 2) + 0.0
    return shift, round(float(max(0, 1 - (bottoms[2:].mean() - bottoms[:2].mean()) / height)), 2)


def crossbite_signs(teeth: Mapping[int, np.ndarray]) -> tuple[float | None, float | None]:
    """From the pixels (x + iy) of the tooth at each place. Both hold only for a closed bite.

    Returns:
        The height that shows of the lower central incisors, over the upper ones'. And how far the upper back teeth
        stand outside the lower on each side, in upper incisor widths.
    """
    if not set(CENTRALS) <= teeth.keys():
        return None, None
    centres = {fdi: complex(each.mean()) for fdi, each in teeth.items()}
    left = np.exp(1j * np.angle(centres[21] + centres[31] - centres[11] - centres[41]))
    widths = np.array([np.ptp((teeth[fdi] / left).real) + 1 for fdi in CENTRALS])
    heights = [len(teeth[fdi]) for fdi in CENTRALS] / widths
    sides = [
        [
            way * ((centres[upper + order] - centres[lower + order]) / left).real
            for order in BACK_ORDERS
            if {upper + order, lower + order} <= teeth.keys()
        ]
        for upper, lower, way in ((10, 40, -1), (20, 30, 1))
    ]
    outside = float(np.mean([np.mean(each) for each in sides]) / widths[:2].mean()) if all(sides) else None
    return float(heights[2:].sum() / heights[:2].sum()), outside
