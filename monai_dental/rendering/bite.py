"""Fitting a patient's two casts into a bite. Only its picture is used, so cusps may pass through each other."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from monai_dental.rendering.cast import Cast
from monai_dental.rendering.paint import Rng

#: The jaw joint's place in mm, from the upper incisors' edge.
_HINGE = np.array([0, -85, -35])
#: How far behind the incisors the back teeth meet, and by how much their cusps overlap there, in mm.
_BACK, _CUSPS = 30, 1.5


@dataclass(frozen=True)
class Occlusion:
    """How the lower jaw stands to the upper, in mm.

    Attributes:
        shift: of the lower midline, to the patient's left.
        width: the lower arch's, as a share of the upper's. Above 1 is a crossbite.
        opening: of the mouth, in degrees.
    """

    overjet: float = 2.5
    overbite: float = 2.5
    shift: float = 0.0
    width: float = 0.92
    opening: float = 0.0

    @classmethod
    def random(cls, rng: Rng) -> "Occlusion":
        overjet = rng.uniform(-3, 9) if rng.random() < 0.3 else rng.uniform(2, 4.5)
        overbite = rng.uniform(-3, 7) if rng.random() < 0.4 else rng.uniform(1, 4)
        return cls(
            overjet,
            overbite if abs(overjet) > 1.8 else min(overbite, 0.3),  # Edges that meet cannot overlap.
            shift=rng.normal(0, 1.2),
            width=rng.uniform(0.88, 0.94) if rng.random() < 0.9 else rng.uniform(0.94, 1.08),
            opening=rng.uniform(1.5, 9) * (rng.random() < 0.35),
        )


def _levelled(cast: Cast) -> tuple[np.ndarray, float]:
    """The vertices, with the teeth's tips about z = 0 and the front teeth's edge at the origin; and half the width."""
    crowns = [cast.crown(fdi) for fdi in cast.teeth]
    tips = np.array([crown[crown[:, 2] <= np.quantile(crown[:, 2], 0.1)].mean(axis=0) for crown in crowns])
    orders = np.array(cast.teeth) % 10
    level = np.argsort(orders, kind="stable")[:12]
    plane = np.linalg.lstsq(np.column_stack([tips[level, :2], np.ones(len(level))]), tips[level, 2], rcond=None)[0]
    front = tips[level[:2]].mean(axis=0) * (np.count_nonzero(orders == orders.min()) > 1, 1, 0)
    vertices = cast.vertices - front
    vertices[:, 2] -= cast.vertices[:, :2] @ plane[:2] + plane[2]
    behind = np.abs(front[1] - tips[:, 1] - 0.8 * _BACK)
    return vertices, float(np.average(np.abs(tips[:, 0]), weights=np.exp(-behind / 4)))


def bite(upper: Cast, lower: Cast, occlusion: Occlusion) -> Cast:
    """Both jaws in the lower's occlusal frame, which a camera with a pitch of 90 degrees sees from the front."""
    (above, upper_width), (below, lower_width) = _levelled(upper), _levelled(lower)
    below[:, 0] *= np.clip(occlusion.width * upper_width / lower_width, 0.85, 1.15)
    below[:, 2] -= np.interp(-below[:, 1], (4, _BACK), (occlusion.overbite - 1, _CUSPS - 1))
    below += (occlusion.shift, -occlusion.overjet, 0)
    below = Rotation.from_euler("x", occlusion.opening, degrees=True).apply(below - _HINGE) + _HINGE
    both = replace(upper, vertices=above * (-1, 1, -1)).joined(replace(lower, vertices=below))
    return replace(both, vertices=both.vertices - both.vertices[both.touches(both.labels > 0)].mean(axis=0))
