"""One random view of a cast or a bite, and its FDI mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import PIL.Image
import PIL.ImageFilter
from scipy.spatial.transform import Rotation

from monai_dental.anatomy.teeth import DENTITION, Jaw, PhotoView
from monai_dental.rendering.bite import Occlusion, bite
from monai_dental.rendering.braces import with_braces
from monai_dental.rendering.camera import Camera, look
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.children import childs
from monai_dental.rendering.crowding import closed, crowded
from monai_dental.rendering.mouth import mouth
from monai_dental.rendering.paint import Rng
from monai_dental.rendering.plaster import plaster
from monai_dental.rendering.smile import smile
from monai_dental.rendering.surroundings import PhotoBackdrop
from monai_dental.rendering.trimming import trimmed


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
        negatives: the share of views taken from the front, with an empty mask. They teach a model to refuse those.
        children: the share of views whose teeth are rebuilt as a child's, where the scan has all that this takes.
        trim: the share of occlusal views whose gum is cut to a horseshoe, and perhaps filled again. In a mouth, these
            get either jaw's surroundings.
        bite: the frontal and side views to draw in turn, of each patient's two jaws, in place of occlusal ones.
        closed_gaps: the share of adults' views that lack a premolar on each side, with its gap closed.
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
    children: float = 0.0
    trim: float = 0.0
    bite: Sequence[str] = ()
    closed_gaps: float = 0.0


def _extracted(cast: Cast, rng: Rng) -> Cast:
    teeth = np.array(cast.teeth)
    odds = np.array([0, 0.5, 0.7, 0.4, 1.5, 1.5, 2, 1.5, 1])[teeth % 10]
    count = min(rng.choice([1, 1, 2, 2, 3, 4]), len(teeth) - 2)
    return cast.without(rng.choice(teeth, count, replace=False, p=odds / odds.sum()).tolist())


def _premolars(cast: Cast) -> list[int]:
    """Those that have both neighbours."""
    return [fdi for fdi in cast.teeth if fdi % 10 in (4, 5) and {fdi - 1, fdi + 1} <= set(cast.teeth)]


def _treated(cast: Cast, order: int, rng: Rng) -> Cast:
    """As after orthodontic extractions of the first (4) or second (5) premolars."""
    for fdi in _premolars(cast):
        if fdi % 10 == order:
            cast = closed(cast, fdi, rng.uniform(0.85, 1))
    return cast


def _out_of_line(cast: Cast, rng: Rng) -> Cast:
    premolars = _premolars(cast)
    if premolars and rng.random() < 1 / 6:
        cast = closed(cast, int(rng.choice(premolars)), rng.uniform(0.7, 1))
    return crowded(cast, rng)


def _varied(casts: Sequence[Cast], options: RenderOptions, rng: Rng) -> list[Cast]:
    """One patient's casts, changed as the options allow."""
    age = rng.uniform(4, 11.5) if options.children and rng.random() < options.children else None
    order = rng.choice([4, 4, 5]) if options.closed_gaps and rng.random() < options.closed_gaps else None
    varied = []
    for cast in casts:
        child = childs(cast, age, rng) if age else None
        if not child and order:
            cast = _treated(cast, order, rng)
        if not child and options.crowding and rng.random() < options.crowding:
            cast = _out_of_line(cast, rng)
        if not child and rng.random() < options.extractions:
            cast = _extracted(cast, rng)
        cast = child or cast
        varied.append(cast.reshaped(rng) if rng.random() < options.reshape else cast)
    return varied


def _as_mouth(options: RenderOptions, rng: Rng) -> bool:
    return options.look == "mouth" or (options.look == "mixed" and rng.random() < 2 / 3)


def _picture(colours: np.ndarray, mask: np.ndarray, as_mouth: bool, braces: float, rng: Rng) -> PIL.Image.Image:
    picture = PIL.Image.fromarray((255 * colours.clip(0, 1) + 0.5).astype(np.uint8))
    if as_mouth and mask.any() and braces and rng.random() < braces:
        picture = with_braces(picture, mask, rng)
    return picture.filter(PIL.ImageFilter.GaussianBlur(rng.uniform(0.3, 0.9) if as_mouth else rng.uniform(0, 0.5)))


def render_bite(
    casts: Sequence[Cast],
    view: PhotoView,
    options: RenderOptions,
    rng: Rng,
    backdrops: Sequence[PhotoBackdrop] = (),
    occlusion: Occlusion | None = None,
) -> tuple[PIL.Image.Image, np.ndarray]:
    """Draw an upper and a lower cast from the front or a side. Returns the RGB picture and its FDI mask."""
    as_mouth = _as_mouth(options, rng)
    upper, lower = _varied(casts, options, rng)
    both = bite(upper, lower, occlusion or Occlusion.random(rng))
    lean = Rotation.from_rotvec(rng.uniform(-0.5, 0.5, 3) * (options.tilt, 0.6 * options.tilt, 0), degrees=True)
    side = {PhotoView.FRONTAL: 0, PhotoView.RIGHT: -1, PhotoView.LEFT: 1}[view]
    camera = Camera(
        options.size,
        pitch=90,
        yaw=side * rng.triangular(35, 50, 80) if side else rng.uniform(-8, 8),
        roll=rng.uniform(-options.roll, options.roll),
        distance=rng.uniform(110, 350),
        fill=rng.uniform(0.7, 0.98) if as_mouth else rng.uniform(0.75, 0.92),
    )
    sight = look(replace(both, vertices=lean.apply(both.vertices).astype(np.float32)), camera)
    if as_mouth and side:
        sight = sight.without(_far_side(sight.labels, view))
    colours, mask = smile(sight, view, rng, backdrops) if as_mouth else (plaster(sight, rng), sight.labels)
    return _picture(colours, mask, as_mouth, options.braces, rng), mask


def _far_side(mask: np.ndarray, view: PhotoView) -> np.ndarray:
    """The other side's back teeth, which the tongue hides in a mouth."""
    return np.isin(mask, [fdi for fdi, tooth in DENTITION.items() if tooth.side != view and tooth.order > 4])


def render_view(
    cast: Cast, options: RenderOptions, rng: Rng, backdrops: Sequence[PhotoBackdrop] = ()
) -> tuple[PIL.Image.Image, np.ndarray]:
    """Draw a view with the incisors at the bottom. Returns the RGB picture and its FDI mask."""
    as_mouth = _as_mouth(options, rng)
    (cast,) = _varied([cast], options, rng)
    trim = options.trim and rng.random() < options.trim
    cast = trimmed(cast, rng) if trim else cast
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
        colours = mouth(sight, other, list(Jaw)[rng.integers(2)] if trim else cast.jaw, rng, backdrops)
    else:
        colours = plaster(sight, rng)
    mask = np.zeros_like(sight.labels) if frontal else sight.labels
    return _picture(colours, mask, as_mouth, options.braces, rng), mask
