"""The mouth look of a bite: gums, the dark behind the teeth, and lips or retractors in front of them."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFilter
from scipy.spatial import ConvexHull

from monai_dental.anatomy.teeth import Jaws, PhotoView
from monai_dental.rendering.camera import Sight
from monai_dental.rendering.paint import Rng, mix, near, noise, ramp
from monai_dental.rendering.surroundings import RETRACTORS, SKINS, PhotoBackdrop, arch_coordinates
from monai_dental.rendering.tissues import GUMS, lit_teeth


def _between_the_rows(labels: np.ndarray) -> np.ndarray:
    """1 inside the hull of the teeth, less a margin."""
    points, hull = np.argwhere(labels[::3, ::3])[:, ::-1] * 3.0, PIL.Image.new("L", list(labels.shape[::-1]))
    if len(points) > 3:
        corners = points[ConvexHull(points, qhull_options="QJ").vertices]
        PIL.ImageDraw.Draw(hull).polygon((corners + 0.15 * (points.mean(axis=0) - corners)).ravel().tolist(), 255)
    return np.asarray(hull.filter(PIL.ImageFilter.BoxBlur(len(labels) / 100)), np.float32) / 255


def _cheeks(rng: Rng, x: np.ndarray, y: np.ndarray, gum: np.ndarray) -> np.ndarray:
    """Wet mucosa that darkens towards the corners of the mouth."""
    size = x.size
    image = mix(gum, gum * near(rng, (0.85, 0.62, 0.66), 0.05), ramp(noise(rng, size, 24, 8) + 2 * np.abs(y), 1, 4))
    image *= (1 - float(rng.uniform(0.1, 0.9)) * ramp(np.abs(x), 0.6, 1.05) * ramp(np.abs(y), 1.6, 0.4))[..., None]
    return mix(image, np.ones(3), ramp(noise(rng, size, 110) + noise(rng, size, 7), 3, 3.8))


def _lips(rng: Rng, image: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """Lips or retractors, and then skin, where ``rim`` is above 1."""
    gloss = (1 + 0.1 * noise(rng, len(rim), 9, 30))[..., None]
    lips = near(rng, RETRACTORS[rng.integers(len(RETRACTORS))] if rng.random() < 0.5 else (0.75, 0.42, 0.42), 0.06)
    image = mix(
        image * (1 - float(rng.uniform(0, 0.6)) * ramp(rim, 0.85, 1))[..., None], lips * gloss, ramp(rim, 0.99, 1.01)
    )
    return mix(image, near(rng, SKINS[rng.integers(len(SKINS))]), ramp(rim - rng.uniform(0.15, 0.6), 1, 1.05))


def smile(
    sight: Sight, view: PhotoView, rng: Rng, backdrops: Sequence[PhotoBackdrop] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Shade a bite as a photo: (H, W, 3), and the FDI mask of what the lips leave in sight.

    Args:
        backdrops: photos, of which a frontal or a side one replaces the painted surroundings half of the time.
    """
    size, frontal = len(sight.hit), view is PhotoView.FRONTAL
    x, y = arch_coordinates(size, sight.box)
    photos = [each for each in backdrops if each.view and each.view.jaw is Jaws.BOTH]
    photos = [each for each in photos if (each.view is PhotoView.FRONTAL) == frontal]
    photo = photos[rng.integers(len(photos))] if photos and rng.random() < 0.5 else None
    gum, exposure = near(rng, GUMS[rng.integers(len(GUMS))], 0.035), 1.0
    if photo:
        exposure = float(np.clip(photo.gum[0] / 0.75, 0.5, 1.1))
        gum = photo.gum / exposure
        image = photo.behind(rng, size, sight.box, None if frontal else photo.view is not view) / exposure
    else:
        image = _cheeks(rng, x, y, gum)
    tongue = gum * (rng.uniform(0.05, 0.9) + 0.12 * noise(rng, size, 8)[..., None])
    image = mix(image, tongue, _between_the_rows(sight.labels))
    # The flash fades towards the back of the mouth, where the cheeks shade it too.
    fading = float(rng.uniform(0.15, 0.85)) * ramp(sight.depths, 8, 45)
    teeth = lit_teeth(sight, rng, gum)
    teeth = mix(teeth, teeth * near(rng, (0.25, 0.1, 0.08), 0.1), sight.spread(fading))
    reach = float(rng.uniform(2, 6))
    image = mix(image, teeth, sight.spread(ramp(sight.from_teeth, reach, reach / 4)))

    labels = sight.labels
    if not photo:
        forward = 0 if frontal else rng.uniform(0, 0.4) * (1 if view is PhotoView.RIGHT else -1)
        rim = np.hypot((x - forward) / rng.uniform(1.05, 1.5), (y - rng.normal(0, 0.15)) / rng.uniform(1.1, 2.2))
        rim += 0.025 * noise(rng, size, 5)
        image, labels = _lips(rng, image, rim), labels * (rim < 1)
    return image * (1 + 0.08 * noise(rng, size, 3))[..., None] * (exposure * float(rng.uniform(0.75, 1.2))), labels
