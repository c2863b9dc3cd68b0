"""Changing what lies between a cast's teeth, so that a model cannot tell the jaw by the palate."""

import numpy as np

from monai_dental.rendering.cast import Cast
from monai_dental.rendering.paint import Rng


def _floor(cast: Cast, rng: Rng, size: float, vault: float) -> Cast:
    """A sheet under the gum line, ``size`` times as large as the arch, whose middle lies ``vault`` mm deeper."""
    teeth = cast.vertices[cast.touches(cast.labels > 0)]
    low, high = teeth.min(axis=0), teeth.max(axis=0)
    rings, spokes = 16, 33
    radius, angle = np.meshgrid(np.linspace(0, 1, rings), np.linspace(0, np.pi, spokes), indexing="ij")
    back = low[1] + rng.uniform(-3, 12) * (size < 1) - 4 * (size > 1)
    x = (low[0] + high[0]) / 2 + size * radius * np.cos(angle) * (high[0] - low[0]) / 2
    y = back + size * radius * np.abs(np.sin(angle)) ** 0.8 * (high[1] - back)
    z = np.quantile(teeth[:, 2], 0.95) + rng.uniform(2, 5) + vault * (1 - radius**3)
    z += rng.uniform(0, 0.4) * np.sin(y * rng.uniform(0.5, 1.5) + np.abs(x) / 4) * (vault > 0)
    corner = np.arange(rings * spokes).reshape(rings, spokes)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corner + np.array([0, 1, spokes]), corner + np.array([1, spokes + 1, spokes])])
    return Cast(np.stack([x, y, z], axis=-1).reshape(-1, 3), faces, np.zeros(len(faces), np.uint8))


def trimmed(cast: Cast, rng: Rng) -> Cast:
    """Cut the gum back to a horseshoe and, half of the time, add a vault or a base, whichever the jaw."""
    reach = cast.from_teeth[cast.faces].mean(axis=1)
    horseshoe = cast.only((cast.labels > 0) | (reach < rng.uniform(1.5, 7)))
    kind = rng.random()
    if kind < 0.3:
        return horseshoe.joined(_floor(cast, rng, 0.95, rng.uniform(4, 14)))
    return horseshoe.joined(_floor(cast, rng, rng.uniform(1.1, 1.3), 0)) if kind < 0.5 else horseshoe
