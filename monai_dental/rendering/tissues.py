"""Teeth and gingiva in colour, as a flash shows them."""

import numpy as np

from monai_dental.anatomy.teeth import DENTITION, MASK_VALUES, Kind
from monai_dental.rendering.camera import Sight
from monai_dental.rendering.paint import Rng, light_direction, mix, near, noise, ramp

GUMS = (
    (0.8, 0.45, 0.42),
    (0.72, 0.36, 0.34),
    (0.86, 0.55, 0.48),
    (0.62, 0.33, 0.33),
    (0.78, 0.47, 0.37),
    (0.72, 0.48, 0.46),
)
_ENAMELS = ((0.92, 0.84, 0.7), (0.9, 0.77, 0.58), (0.93, 0.89, 0.82), (0.85, 0.72, 0.56), (0.92, 0.76, 0.62))
_FILLINGS = ((0.2, 0.19, 0.18), (0.45, 0.43, 0.4), (0.95, 0.92, 0.84), (0.85, 0.75, 0.55), (0.4, 0.24, 0.12))
_CROWNS = ((0.95, 0.93, 0.88), (0.9, 0.86, 0.74), (0.5, 0.48, 0.45), (0.75, 0.58, 0.28))


def _tooth_colours(sight: Sight, rng: Rng, gum: np.ndarray) -> np.ndarray:
    """Enamel that yellows towards the gum, with stained fissures, fillings and crowns: a row for each hit."""
    size, labels = len(sight.hit), sight.labels[sight.hit]
    blotches, specks = noise(rng, size, 22)[sight.hit], noise(rng, size, 70)[sight.hit]
    shades = near(rng, _ENAMELS[rng.integers(len(_ENAMELS))], 0.015) * np.exp(rng.normal(0, 0.03, (49, 1)))
    crowned = rng.random(49) < rng.choice([0, 0, 0, 0.08, 0.2])
    shades[crowned] = near(rng, _CROWNS[rng.choice(4, p=(0.5, 0.38, 0.08, 0.04))], 0.02)
    if labels.max(initial=0) >= len(shades):  # Deciduous teeth are whiter.
        milky = mix(shades[0], (0.95, 0.92, 0.88), rng.uniform(0.1, 0.8, 1))
        shades = np.vstack([shades, milky * np.exp(rng.normal(0, 0.02, (len(MASK_VALUES), 1)))])
    colour = shades.astype(np.float32).take(labels, axis=0)
    dentine = ramp(sight.from_gum_line, 4, 0) * float(rng.random()) + ramp(sight.hollows + 0.12 * blotches, -0.4, 0.4)
    colour = mix(colour, colour * near(rng, (0.92, 0.78, 0.58), 0.02), dentine * float(rng.uniform(0.2, 0.8)))
    stain = ramp(sight.creases + 0.03 * specks + 0.03 * blotches, 0.09, 0.24) * float(rng.random() ** 2.5)
    stain *= np.where(labels % 10 < 4, 0.3, 1)
    colour = mix(colour, near(rng, (0.35, 0.2, 0.1), 0.1), stain)
    share = rng.choice([0, 0.2, 0.6])
    for fdi in np.unique(labels[labels % 10 >= 4]):
        if rng.random() < share:
            own = np.flatnonzero(labels == fdi)
            away = sight.points[own, :2] - sight.points[own, :2].mean(axis=0) - rng.normal(0, 0.7, 2)
            reach = np.linalg.norm(away / rng.uniform(0.8, 1.4, 2), axis=1) + 0.5 * blotches[own] + 0.15 * specks[own]
            radius = rng.uniform(0.8, 3 if DENTITION[fdi].kind is Kind.MOLAR else 1.8)
            filling = near(rng, _FILLINGS[rng.integers(len(_FILLINGS))]) * (1 + 0.1 * specks[own, None])
            colour[own] = mix(colour[own], filling, ramp(reach, radius, radius - 0.3))
    return mix(colour, gum, ramp(sight.from_gum_line, 1.2, 0) * float(rng.uniform(0, 0.45)))


def lit_teeth(sight: Sight, rng: Rng, gum: np.ndarray) -> np.ndarray:
    """Teeth and gingiva, lit by a flash: (H, W, 3), black where nothing is hit."""
    size, is_tooth = len(sight.hit), sight.labels[sight.hit] > 0
    gingiva = mix(gum, near(rng, gum * (1.05, 1.15, 1.12)), ramp(sight.from_teeth, 3, 0))
    gingiva *= 1 + 0.04 * noise(rng, size, 30)[sight.hit, None]
    colour = np.where(is_tooth[:, None], _tooth_colours(sight, rng, gum), gingiva)
    facing = np.abs(sight.normals @ light_direction(rng, 0.2))
    # Light scatters inside enamel and comes back from the red walls, so shadows are shallow and warm.
    shade = float(rng.uniform(0.15, 0.6)) * (1 - facing) + float(rng.uniform(0.1, 0.6)) * ramp(sight.hollows, 0, 0.7)
    colour = mix(colour, colour * near(rng, (0.35, 0.15, 0.1), 0.1), shade.clip(0, 1))
    wet = ramp(facing + 0.006 * noise(rng, size, 90)[sight.hit], float(rng.uniform(0.99, 1.005)), 1.012)
    return sight.spread(mix(colour, np.ones(3), wet))
