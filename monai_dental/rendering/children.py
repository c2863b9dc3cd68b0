"""A child's arch from an adult's cast: the teeth are taken out, and scaled copies are set in their place."""

from dataclasses import dataclass, replace

import numpy as np

from monai_dental.anatomy.teeth import ERUPTION, PREDECESSORS, Jaw
from monai_dental.rendering.cast import Cast, unit
from monai_dental.rendering.paint import Rng

#: For each deciduous tooth: the order of the tooth that it is copied from, and its size against that, along the arch,
#: across it, and in height. The arch stays an adult's, so all are an eighth larger than in life.
_COPIES = {
    Jaw.UPPER: (
        (1, 0.86, 0.85, 0.68),
        (2, 0.88, 0.85, 0.72),
        (3, 0.97, 0.88, 0.72),
        (6, 0.75, 0.82, 0.9),
        (6, 0.95, 0.98, 0.92),
    ),
    Jaw.LOWER: (
        (1, 0.88, 0.8, 0.75),
        (2, 0.88, 0.8, 0.75),
        (3, 0.95, 0.85, 0.75),
        (6, 0.78, 0.72, 0.95),
        (6, 0.98, 0.9, 0.92),
    ),
}


@dataclass(frozen=True)
class _Crown:
    """A tooth with a collar of gum, about the middle of its gum line."""

    mesh: Cast
    base: np.ndarray
    width: float
    along: np.ndarray

    def set_at(self, base: np.ndarray, along: np.ndarray, scale: np.ndarray, fdi: int) -> Cast:
        old, new = (np.array([each, np.cross((0, 0, 1), each), (0, 0, 1)]) for each in (self.along, along))
        vertices = ((self.mesh.vertices - self.base) @ old.T * scale) @ new + base
        return replace(self.mesh, vertices=vertices, labels=(self.mesh.labels > 0) * np.uint8(fdi))


def _crowns(cast: Cast, quadrant: int) -> list[_Crown]:
    """From the central incisor to the first molar."""
    teeth, gum = range(10 * quadrant + 1, 10 * quadrant + 7), cast.labels == 0
    owns = [cast.touches(cast.labels == fdi) for fdi in teeth]
    centres = np.array([cast.vertices[own].mean(axis=0) for own in owns])
    crowns = []
    for fdi, own, centre, along in zip(
        teeth, owns, centres, unit(np.gradient(centres, axis=0) * (1, 1, 0)), strict=True
    ):
        mesh = cast.only((cast.labels == fdi) | (gum & own[cast.faces].any(axis=1)))
        base = np.append(centre[:2], np.quantile(cast.vertices[own, 2], 0.9))
        crowns.append(_Crown(mesh, base, 0.93 * float(np.ptp(cast.vertices[own] @ along)), along))
    return crowns


def _quadrant(crowns: list[_Crown], quadrant: int, jaw: Jaw, years: np.ndarray, rng: Rng) -> list[Cast]:
    """``years`` are those since each permanent tooth appeared. Shortly before, its place is empty."""
    path = np.array([each.base for each in crowns])
    path = np.vstack([path, path[-1] + 15 * crowns[-1].along])
    lengths = np.append(0, np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1).cumsum())

    def point(length: float) -> np.ndarray:
        return np.array([np.interp(length, lengths, axis) for axis in path.T])

    teeth, end = [], 0.0
    for index, since in enumerate(years):
        fdi, source, scale = (
            10 * quadrant + index + 1,
            crowns[index],
            np.array([1, 1, np.clip(0.55 + 0.3 * since, 0, 1)]),
        )
        if since < 0 and fdi in PREDECESSORS:
            order, *size = _COPIES[jaw][index]
            fdi, source, scale = PREDECESSORS[fdi], crowns[order - 1], size * rng.uniform(0.95, 1.05, 3)
        width = source.width * scale[0]
        middle = lengths[index] if index < 3 else end + width / 2
        end = middle + width / 2
        along = source.along if index < 3 else unit((point(middle + 4) - point(middle - 4)) * (1, 1, 0))
        if since >= 0 or (since < -0.3 and index < 5):
            teeth.append(source.set_at(point(middle), along, scale, fdi))
    return teeth


def childs(cast: Cast, age: float, rng: Rng) -> Cast | None:
    """The arch at an age of about 4 to 12, or None if the cast lacks one of the teeth up to its first molars."""
    quadrants = (1, 2) if cast.jaw is Jaw.UPPER else (3, 4)
    if not {10 * quadrant + order for quadrant in quadrants for order in range(1, 7)} <= set(cast.teeth):
        return None
    years = age - np.array(ERUPTION[cast.jaw][:6]) + rng.normal(0, 0.35, 6)
    teeth = [
        tooth
        for quadrant in quadrants
        for tooth in _quadrant(_crowns(cast, quadrant), quadrant, cast.jaw, years + rng.normal(0, 0.2, 6), rng)
    ]
    gums, last = cast.without(cast.teeth), min(tooth.vertices[:, 1].min() for tooth in teeth)
    return gums.only(gums.vertices[gums.faces[:, 0], 1] > last - 7).joined(*teeth)
