"""The mouth look: a randomised imitation of an occlusal flash photo."""

from collections.abc import Sequence

import numpy as np

from monai_dental.anatomy.teeth import Jaw
from monai_dental.rendering.camera import Sight
from monai_dental.rendering.paint import Rng, mix, near, noise, ramp
from monai_dental.rendering.plaster import plain_backdrop
from monai_dental.rendering.surroundings import PhotoBackdrop, arch_coordinates, painted_mouth
from monai_dental.rendering.tissues import GUMS, lit_teeth


def mouth(sight: Sight, other: Sight | None, jaw: Jaw, rng: Rng, backdrops: Sequence[PhotoBackdrop] = ()) -> np.ndarray:
    """Shade a sight as an intraoral photo: (H, W, 3).

    Args:
        other: a second arch to paint behind the first, unless a photo is the backdrop.
        backdrops: photos, of which one of the same jaw replaces the painted surroundings half of the time.
    """
    size = len(sight.hit)
    photos = [backdrop for backdrop in backdrops if backdrop.view == jaw]
    gum = near(rng, GUMS[rng.integers(len(GUMS))], 0.035)
    reach, exposure = float(rng.uniform(2.5, 9)), 1.0
    if photos and rng.random() < 0.5:
        photo = photos[rng.integers(len(photos))]
        exposure = float(np.clip(photo.gum[0] / 0.75, 0.5, 1.1))
        gum, image, reach = photo.gum / exposure, photo.behind(rng, size, sight.box) / exposure, reach / 2
    elif rng.random() < 0.08:  # A colour scan.
        image, reach = plain_backdrop(rng, size), 1000.0
    else:
        image = painted_mouth(rng, size, sight.box, jaw, gum)
        image = mix(image, np.ones(3), ramp(noise(rng, size, 110) + noise(rng, size, 7), 3.2, 4))
        if other is not None:
            image = mix(image, lit_teeth(other, rng, gum) * 1.1, other.spread(ramp(other.from_teeth, 5, 1)))
    image = mix(image, lit_teeth(sight, rng, gum), sight.spread(ramp(sight.from_teeth, reach, reach / 4)))

    x, y = arch_coordinates(size, sight.box)
    depth = ramp(y, 0.8, -1) * ramp(y, -1.5, -1.05) * ramp(np.abs(x), 1.6, 1.1)
    light = (1 - float(rng.uniform(0, 0.85) ** 2) * depth) * (1 + 0.08 * noise(rng, size, 3))
    return image * light[..., None] * (exposure * float(rng.uniform(0.7, 1.15)))
