"""Where an arch lies in an image, from its teeth's centres."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from monai_dental.anatomy.teeth import ARCH_TEMPLATE, DENTITION, Jaw, PhotoView, Side, jaw_of, position_of

#: A bite is a side view when this share of its teeth's area is of one side.
_ONE_SIDED = 0.68


@dataclass(frozen=True)
class ArchPose:
    """The similarity that lays the upright template arch on an image.

    Attributes:
        factor: scale and clockwise rotation, as a complex number.
        origin: where the template's origin, between the central incisors, lands.
        residual: root-mean-square misfit, in the template's mm.
    """

    factor: complex
    origin: complex
    residual: float

    @property
    def quarter_turns(self) -> int:
        """The clockwise quarter turns, 0 to 3, that bring the incisors to the bottom."""
        return round(-np.angle(self.factor, deg=True) / 90) % 4

    def bearing(self, points: np.ndarray) -> np.ndarray:
        """An angle for each point (N, 2) that grows along the arch, from its left end to its right."""
        local = (points @ [1, 1j] - self.origin) / self.factor
        return np.arctan2(local.real, local.imag + 30)


def fit_arch(centres: np.ndarray, positions: np.ndarray) -> ArchPose:
    """Least-squares pose from tooth centres (N, 2) and their positions (N,). One tooth gives an upright pose."""
    seen = centres @ [1, 1j]
    model = np.array(ARCH_TEMPLATE)[np.asarray(positions) - 1] @ [1, 1j]
    spread = model - model.mean()
    energy = np.vdot(spread, spread).real
    factor = (np.vdot(spread, seen - seen.mean()) / energy if energy else 0) or 1
    origin = seen.mean() - factor * model.mean()
    return ArchPose(factor, origin, float(np.sqrt(np.mean(np.abs((seen - origin) / factor - model) ** 2))))


def tooth_centres(mask: np.ndarray) -> dict[int, np.ndarray]:
    """The centroid (x, y) of each tooth in an FDI mask."""
    rows, columns = np.nonzero(mask)
    values = mask[rows, columns]
    areas, xs, ys = (np.bincount(values, weights) for weights in (None, columns, rows))
    return {int(fdi): np.array([xs[fdi], ys[fdi]]) / areas[fdi] for fdi in areas.nonzero()[0] if fdi in DENTITION}


def is_bite(teeth: Collection[int]) -> bool:
    """Whether there are teeth of both jaws, as only a frontal or side view has."""
    return len({jaw_of(fdi) for fdi in teeth}) > 1


def bite_view(areas: Mapping[int, float]) -> PhotoView:
    """Frontal, right or left, from the area that each tooth covers."""
    right, left = (sum(area for fdi, area in areas.items() if DENTITION[fdi].side is side) for side in Side)
    if max(right, left) <= _ONE_SIDED * (right + left):
        return PhotoView.FRONTAL
    return PhotoView.RIGHT if right > left else PhotoView.LEFT


def photo_view(mask: np.ndarray) -> PhotoView | None:
    """The view that an FDI mask shows, unless it is empty."""
    counts = np.bincount(mask[mask > 0])
    areas = {int(fdi): counts[fdi] for fdi in counts.nonzero()[0]}
    return bite_view(areas) if is_bite(areas) else PhotoView(jaw_of(min(areas))) if areas else None


def bite_axes(centres: Mapping[int, np.ndarray]) -> tuple[complex, complex]:
    """In a bite, the directions towards the patient's left and from the upper row to the lower, as x + iy."""
    seen = np.array(list(centres.values())) @ [1, 1j]
    across = np.array([DENTITION[fdi].order - 0.5 for fdi in centres])
    across *= [1 if DENTITION[fdi].side is Side.LEFT else -1 for fdi in centres]
    design = np.column_stack([across, [jaw_of(fdi) is Jaw.LOWER for fdi in centres]])
    left, down = np.linalg.lstsq(design - design.mean(axis=0), seen - seen.mean(), rcond=None)[0]
    return complex(left), complex(down)


def orient_arch(centres: Mapping[int, np.ndarray]) -> tuple[bool, int]:
    """Whether to mirror a labelled image, and the clockwise quarter turns after that, to show its teeth upright.

    An arch counts as mirrored only where that fits clearly better, since a few teeth in a row fit either way.
    """
    if len(centres) < 2:
        return False, 0
    if is_bite(centres):
        left, down = bite_axes(centres) if len(centres) > 2 else (1, 1j)
        mirror = bool((down * np.conj(left)).imag < 0)
        return mirror, round(-np.angle(-np.conj(left) if mirror else left, deg=True) / 90) % 4
    points, positions = np.array(list(centres.values())), np.array([position_of(fdi) for fdi in centres])
    direct, mirrored = fit_arch(points, positions), fit_arch(points * [-1, 1], positions)
    if direct.residual > mirrored.residual + 2:
        return True, mirrored.quarter_turns
    return False, direct.quarter_turns
