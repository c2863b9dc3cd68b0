"""Crowding and Little's irregularity of the six front teeth, from their outlines in an occlusal view.

Points are x + iy. Both are in mean widths of the arch's four incisors.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from monai_dental.anatomy.teeth import DENTITION, Side


class FrontTeeth(NamedTuple):
    """``crowding`` is the teeth's widths less the room that they have, so spacing is negative.

    Attributes:
        widths: of the six teeth, in the points' unit.
    """

    crowding: float
    irregularity: float
    widths: np.ndarray

    @property
    def incisor_width(self) -> float:
        return float(self.widths[1:5].mean())


def arch_line(centres: Mapping[int, complex]) -> np.ndarray:
    """A smooth line through the teeth up to the second premolars, from the patient's right to left."""
    near = [fdi for fdi in centres if DENTITION[fdi].order <= 5]
    places = np.array([(DENTITION[fdi].order - 0.5) * (1 if DENTITION[fdi].side is Side.LEFT else -1) for fdi in near])
    curve = np.polyfit(places, [centres[fdi] for fdi in near], 3 if len(near) > 7 else 2)
    return np.polyval(curve, np.linspace(-4, 4, 321))


def headings(line: np.ndarray, centres: Sequence[complex]) -> np.ndarray:
    """The line's direction where it is nearest to each point."""
    ahead = np.gradient(line)[np.abs(line - np.array(centres)[:, None]).argmin(axis=1)]
    return np.exp(1j * np.angle(ahead))


def contacts(tooth: np.ndarray, heading: complex, lean: float = 0.0) -> np.ndarray:
    """Where a tooth's points begin and end in a direction. ``lean`` prefers points to the right of that direction."""
    turned, ends = tooth / heading, []
    low, high = np.quantile(turned.real, (0.002, 0.998))
    for end, way in ((low, -1), (high, 1)):
        reach = (way * turned.real + lean * turned.imag) / (0.06 * (high - low) or 1)
        ends.append(complex(end, np.average(turned.imag, weights=np.exp(reach - reach.max()))))
    return np.array(ends) * heading


def from_contacts(ends: np.ndarray, ways: np.ndarray) -> FrontTeeth:
    """From each tooth's two contacts (6, 2), and the arch's direction at each."""
    widths, gaps = np.abs(ends[:, 1] - ends[:, 0]), ends[1:, 0] - ends[:-1, 1]
    between = np.exp(1j * np.angle(ways[1:] + ways[:-1]))
    room = ((ends[:, 1] - ends[:, 0]) / ways).real.sum() + (gaps / between).real.sum()
    unit = widths[1:5].mean()
    return FrontTeeth(float((widths.sum() - room) / unit), float(np.abs(gaps).sum() / unit), widths)


def front_teeth(teeth: Mapping[int, np.ndarray], front: Sequence[int]) -> FrontTeeth:
    """``teeth`` has each tooth's pixels, and ``front`` the six numbers from the patient's right to left."""
    centres = {fdi: complex(each.mean()) for fdi, each in teeth.items()}
    ways = headings(line := arch_line(centres), [centres[fdi] for fdi in front])
    labial = np.sign(((line.mean() - line[0]) / (line[-1] - line[0])).imag)
    # A crown's base shows behind its edge, and must not be taken for a contact that is out of line.
    plain, leaning = (
        from_contacts(np.array([contacts(teeth[fdi], way, lean) for fdi, way in zip(front, ways, strict=True)]), ways)
        for lean in (0, 0.3 * labial)
    )
    return plain._replace(irregularity=leaning.irregularity)
