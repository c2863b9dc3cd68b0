"""What lies around the teeth: an occlusal view painted at random, or any view taken from a labelled photo."""

from dataclasses import dataclass

import numpy as np
import PIL.Image
from scipy import ndimage

from monai_dental.anatomy.arch import is_bite, orient_arch, photo_view, tooth_centres
from monai_dental.anatomy.teeth import Jaw, PhotoView
from monai_dental.rendering.paint import Rng, mix, near, noise, ramp, resized

SKINS = ((0.8, 0.58, 0.48), (0.62, 0.42, 0.33), (0.4, 0.26, 0.2), (0.88, 0.68, 0.6))
RETRACTORS = ((0.88, 0.8, 0.82), (0.92, 0.88, 0.86), (0.04, 0.04, 0.04), (0.6, 0.58, 0.56), (0.85, 0.65, 0.62))
_GLOVES = ((0.4, 0.68, 0.88), (0.07, 0.07, 0.08), (0.92, 0.88, 0.7), (0.4, 0.42, 0.8), (0.92, 0.92, 0.9))


def arch_coordinates(size: int, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x and y of each pixel, running from -1 to 1 across the teeth's box."""
    x, y = ((2 * np.arange(size) - box[axis] - box[axis + 2]) / (box[axis + 2] - box[axis]) for axis in (0, 1))
    return x.astype(np.float32)[None], y.astype(np.float32)[:, None]


def painted_mouth(rng: Rng, size: int, box: np.ndarray, jaw: Jaw, gum: np.ndarray) -> np.ndarray:
    """Palate or tongue, cheeks, lips, skin, retractors, a mirror's edge and gloves: (size, size, 3)."""
    x, y = arch_coordinates(size, box)
    wobble, streaks = noise(rng, size, 5), noise(rng, size, rng.uniform(8, 30), rng.uniform(8, 30))
    image = mix(gum, gum * near(rng, (0.8, 0.68, 0.7), 0.05), ramp(noise(rng, size, 6) + 0.5 * streaks, -1.5, 2))
    vault = np.hypot(x / 0.6, (y + 0.7) / 1.2)
    if jaw is Jaw.UPPER:
        image = mix(image, near(rng, gum * (1.05, 1.2, 1.12), 0.025), ramp(vault, 1.1, 0.2) * float(rng.random()))
        rugae = noise(rng, size, 10, 45) * ramp(np.hypot(x / 0.5, (y - 0.35) / 0.4), 1.1, 0.6)
        image *= (1 + 0.08 * rugae + 0.1 * ramp(np.abs(x + 0.01 * wobble), 0.04, 0) * ramp(vault, 1.1, 0.8))[..., None]
    else:
        image *= (1 - ramp(vault, 1.2, 0.7) * (float(rng.uniform(0, 0.5)) + 0.1 * streaks))[..., None]
        tongue = np.hypot(x / rng.uniform(0.55, 0.8), (y + 1) / rng.uniform(0.4, 1.6)) + 0.03 * wobble
        relief = 1.05 - 0.45 * tongue**4 + 0.05 * noise(rng, size, size / 3)
        image = mix(image, relief[..., None] * near(rng, gum * (1.03, 1.12, 1.18), 0.035), ramp(tongue, 1, 0.96))
    image *= 1 - ramp(y, -0.6, -1.4)[..., None] * float(rng.uniform(0, 0.8))

    rim = np.hypot(x / rng.uniform(1.2, 1.7), (y + 0.35) / rng.uniform(1.5, 1.9)) + 0.03 * wobble
    image *= (1 - float(rng.uniform(0, 0.7)) * ramp(rim, 0.75, 1))[..., None]
    gloss = (1 + 0.08 * streaks)[..., None]
    lips = near(rng, RETRACTORS[rng.integers(len(RETRACTORS))] if rng.random() < 0.55 else (0.75, 0.42, 0.42), 0.06)
    image = mix(image, lips * gloss, ramp(rim, 1, 1.02))
    image = mix(image, near(rng, SKINS[rng.integers(len(SKINS))]), ramp(rim - rng.uniform(0.1, 0.5), 1, 1.05))
    if rng.random() < 0.5:
        edge = np.maximum(np.abs(x + rng.normal(0, 0.1) * y) / rng.uniform(1.15, 1.5), -y / rng.uniform(1, 1.3))
        image = mix(image, np.full(3, rng.choice([0.05, 0.6])), ramp(np.abs(edge - 1), 0.025, 0.01))
    glove = near(rng, _GLOVES[rng.integers(len(_GLOVES))])
    for _ in range(rng.choice(4, p=(0.35, 0.2, 0.35, 0.1))):
        across, down = rng.choice([-1, 1]) * rng.uniform(1, 1.6), rng.uniform(0.2, 1.5)
        finger = np.hypot((x - across) / rng.uniform(0.2, 0.45), (y - down) / rng.uniform(0.3, 0.8)) + 0.06 * wobble
        image = mix(image, glove * gloss * (1 - 0.35 * finger[..., None] ** 3), ramp(finger, 1, 0.96))
    return image


@dataclass(frozen=True)
class PhotoBackdrop:
    """A labelled photo, upright, with its teeth painted out.

    Attributes:
        box: where the teeth were.
        gum: the colour beside them.
    """

    picture: PIL.Image.Image
    box: np.ndarray
    view: PhotoView | None
    gum: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, mask: np.ndarray) -> "PhotoBackdrop | None":
        """Prepare an RGB photo and its FDI mask. Gives None unless it shows enough of an arch to line up with."""
        centres = tooth_centres(mask)
        both_sides = len({fdi // 10 % 2 for fdi in centres if fdi % 10 >= 5}) == 2
        if not (both_sides or is_bite(centres)) or len(centres) < 9:
            return None
        mirror, turns = orient_arch(centres)
        stride = max(1, max(mask.shape) // 600)
        pixels, mask = (np.rot90(each[::stride, :: -stride if mirror else stride], -turns) for each in (pixels, mask))
        rows, columns = np.nonzero(mask)
        distance = ndimage.distance_transform_edt(mask == 0) / np.ptp(columns)
        image, known = pixels.astype(np.float32) / 255, ramp(distance, 0.015, 0.03).astype(np.float32)
        gum = np.median(image[(distance > 0.015) & (distance < 0.05)], axis=0)
        size, small = (mask.shape[1], mask.shape[0]), (mask.shape[1] // 6, mask.shape[0] // 6)
        weighted = resized(np.dstack([image * known[..., None], known]), small)
        blurred = sum(ndimage.gaussian_filter(weighted, (sigma, sigma, 0)) / sigma**3 for sigma in (1, 3, 9))
        filled = resized(blurred[..., :3] / blurred[..., 3:].clip(min=1e-9), size)  # type: ignore[index]
        picture = PIL.Image.fromarray((255 * mix(filled, image, known).clip(0, 1)).astype(np.uint8))
        box = np.array([columns.min(), rows.min(), columns.max(), rows.max()])
        return cls(picture, box, photo_view(mask), gum)

    def behind(self, rng: Rng, size: int, box: np.ndarray, flip: bool | None = None) -> np.ndarray:
        """The photo, by default flipped at random, stretched to have its teeth where ``box`` is: (size, size, 3)."""
        sign = rng.choice([-1, 1]) if flip is None else -1 if flip else 1
        scale = (self.box[2:] - self.box[:2]) / (box[2:] - box[:2]) * (sign, 1)
        offset = (self.box[:2] + self.box[2:] - scale * (box[:2] + box[2:])) / 2
        matrix = (scale[0], 0, offset[0], 0, scale[1], offset[1])
        shown = self.picture.transform((size, size), PIL.Image.Transform.AFFINE, matrix, PIL.Image.Resampling.BILINEAR)
        return np.asarray(shown, np.float32) / 255
