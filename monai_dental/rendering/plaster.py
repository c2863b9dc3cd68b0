"""The plaster look: a cast of one colour, as a photo or a mesh viewer shows it."""

import numpy as np

from monai_dental.rendering.camera import Sight
from monai_dental.rendering.paint import Rng, light_direction, mix, near, noise, ramp

_STONES = (
    *((0.95, 0.95, 0.93), (0.78, 0.78, 0.78), (0.92, 0.88, 0.78), (0.9, 0.86, 0.8), (0.88, 0.78, 0.5)),
    *((0.6, 0.72, 0.85), (0.65, 0.8, 0.68), (0.88, 0.68, 0.58)),
)


def plain_backdrop(rng: Rng, size: int) -> np.ndarray:
    """Black, white, grey or a colour, sometimes unevenly lit."""
    colour = (np.zeros(3), np.ones(3), np.full(3, rng.random()), rng.random(3) * 0.7)[
        rng.choice(4, p=(0.35, 0.2, 0.3, 0.15))
    ]
    return mix(colour, np.full(3, 0.5), noise(rng, size, 3) * rng.choice([0, 0.1]))


def plaster(sight: Sight, rng: Rng) -> np.ndarray:
    """Shade a sight as plaster: (H, W, 3)."""
    normals = sight.facets if rng.random() < 0.25 else sight.normals
    key, second = (np.abs(normals @ light_direction(rng, spread)) for spread in (rng.choice([0.05, 0.35]), 0.8))
    ambient, balance = float(rng.uniform(0.08, 0.55)), float(rng.uniform(0.6, 1))
    light = ambient + (1 - ambient) * (balance * key + (1 - balance) * second)
    if rng.random() < 0.5:
        light *= 1 - float(rng.uniform(0, 0.5)) * ramp(sight.hollows, 0, 0.6)
    shine = float(rng.choice([0, 0.1, 0.25])) * key ** float(rng.uniform(10, 60))
    colour = light[:, None] * near(rng, _STONES[rng.integers(len(_STONES))]) + shine[:, None]
    return mix(plain_backdrop(rng, len(sight.hit)), sight.spread(colour), sight.hit)
