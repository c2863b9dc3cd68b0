"""Where an arch lies in an image, from its teeth's centres."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from monai_dental.anatomy.teeth import ARCH_TEMPLATE, TOOTH_NAMES, position_of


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
    """The centroid (x, y) of each permanent tooth in an FDI mask."""
    rows, columns = np.nonzero(mask)
    values = mask[rows, columns]
    areas, xs, ys = (np.bincount(values, weights) for weights in (None, columns, rows))
    return {int(fdi): np.array([xs[fdi], ys[fdi]]) / areas[fdi] for fdi in areas.nonzero()[0] if fdi in TOOTH_NAMES}


def orient_arch(centres: Mapping[int, np.ndarray]) -> tuple[bool, int]:
    """Whether to mirror a labelled image, and the clockwise quarter turns after that, to show its arch upright.

    An image counts as mirrored only where that fits clearly better, since a few teeth in a row fit either way.
    """
    if len(centres) < 2:
        return False, 0
    points, positions = np.array(list(centres.values())), np.array([position_of(fdi) for fdi in centres])
    direct, mirrored = fit_arch(points, positions), fit_arch(points * [-1, 1], positions)
    if direct.residual > mirrored.residual + 2:
        return True, mirrored.quarter_turns
    return False, direct.quarter_turns
