"""One random view of a cast, and its FDI mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import PIL.Image
import PIL.ImageFilter

from monai_dental.rendering.braces import with_braces
from monai_dental.rendering.camera import Camera, look
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.crowding import closed, crowded
from monai_dental.rendering.mouth import mouth
from monai_dental.rendering.paint import Rng
from monai_dental.rendering.plaster import plaster
from monai_dental.rendering.surroundings import PhotoBackdrop


@dataclass(frozen=True)
class RenderOptions:
    """How views are drawn.

    Attributes:
        size: the side of the square image, in pixels.
        look: ``mixed`` is a mouth two times in three, and plaster otherwise.
        tilt: the largest angle between the camera and the occlusal axis, in degrees.
        roll: the largest turn in the image plane, in degrees.
        extractions: the share of views with teeth removed.
        reshape: the share of views whose arch is slightly deformed.
        crowding: the share of views with single teeth out of line. One in six also has a premolar's gap closed.
        braces: the share of mouths with fixed braces or a retainer.
        negatives: the share of views taken from the front, with an empty mask. They teach the model to refuse.
    """

    size: int = 336
    look: Literal["plaster", "mouth", "mixed"] = "mixed"
    tilt: float = 30.0
    roll: float = 15.0
    extractions: float = 0.0
    reshape: float = 0.0
    negatives: float = 0.0
    crowding: float = 0.0
    braces: float = 0.0


def _extracted(cast: Cast, rng: Rng) -> Cast:
    teeth = np.array(cast.teeth)
    odds = np.array([0, 0.5, 0.7, 0.4, 1.5, 1.5, 2, 1.5, 1])[teeth % 10]
    count = min(rng.choice([1, 1, 2, 2, 3, 4]), len(teeth) - 2)
    return cast.without(rng.choice(teeth, count, replace=False, p=odds / odds.sum()).tolist())


def _out_of_line(cast: Cast, rng: Rng) -> Cast:
    premolars = [fdi for fdi in cast.teeth if fdi % 10 in (4, 5) and {fdi - 1, fdi + 1} <= set(cast.teeth)]
    if premolars and rng.random() < 1 / 6:
        cast = closed(cast, int(rng.choice(premolars)), rng.uniform(0.7, 1))
    return crowded(cast, rng)


def render_view(
    cast: Cast, options: RenderOptions, rng: Rng, backdrops: Sequence[PhotoBackdrop] = ()
) -> tuple[PIL.Image.Image, np.ndarray]:
    """Draw a view with the incisors at the bottom. Returns the RGB picture and its FDI mask."""
    as_mouth = options.look == "mouth" or (options.look == "mixed" and rng.random() < 2 / 3)
    if options.crowding and rng.random() < options.crowding:
        cast = _out_of_line(cast, rng)
    if rng.random() < options.extractions:
        cast = _extracted(cast, rng)
    if rng.random() < options.reshape:
        cast = cast.reshaped(rng)
    tilt, direction = options.tilt * rng.random() ** 0.7, rng.uniform(0, 2 * np.pi)
    camera = Camera(
        options.size,
        pitch=tilt * np.cos(direction),
        yaw=tilt * np.sin(direction) * (0.6 if as_mouth else 1),  # Cheeks leave little room to look from the side.
        roll=rng.uniform(-options.roll, options.roll),
        distance=rng.uniform(110, 350),
        fill=rng.uniform(0.55, 0.95) if as_mouth else rng.uniform(0.75, 0.92),
        shift=(rng.uniform(-0.03, 0.03), rng.uniform(-0.03, 0.03)),
    )
    frontal = rng.random() < options.negatives
    if frontal:
        camera = replace(camera, pitch=rng.uniform(80, 100), yaw=rng.uniform(-20, 20))
    sight = look(cast, camera)

    if as_mouth:
        other = None
        if rng.random() < 0.6:  # In a mirror shot, the front teeth also show directly, behind the molars.
            edge = sight.box[1] / options.size - 0.5 - camera.fill * rng.uniform(0.05, 0.2)
            front = replace(camera, pitch=rng.uniform(60, 105), roll=camera.roll + 180, fill=camera.fill * 1.15)
            other = look(cast, replace(front, shift=(0, edge)))
        colours = mouth(sight, other, cast.jaw, rng, backdrops)
    else:
        colours = plaster(sight, rng)
    picture = PIL.Image.fromarray((255 * colours.clip(0, 1) + 0.5).astype(np.uint8))
    if as_mouth and not frontal and options.braces and rng.random() < options.braces:
        picture = with_braces(picture, sight.labels, rng)
    blur = PIL.ImageFilter.GaussianBlur(rng.uniform(0.3, 0.9) if as_mouth else rng.uniform(0, 0.5))
    return picture.filter(blur), np.zeros_like(sight.labels) if frontal else sight.labels
