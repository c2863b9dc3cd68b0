"""Moving single teeth of a cast, to imitate the arches that orthodontists see."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from monai_dental.rendering.cast import Cast, unit
from monai_dental.rendering.paint import Rng, ramp


def _centre(cast: Cast, fdi: int) -> np.ndarray:
    return cast.crown(fdi).mean(axis=0)


def _share(cast: Cast, faces: np.ndarray, of_gum: np.ndarray) -> np.ndarray:
    """How far each vertex follows the chosen teeth: wholly on them, half at a contact, not at all on other teeth."""
    own, other = cast.touches(faces), cast.touches(~faces & (cast.labels > 0))
    return np.where(own | other, own / (1 + other), of_gum)[:, None]


def crowded(cast: Cast, rng: Rng) -> Cast:
    """Turn, tip, resize and push a few teeth out of line. The gum near each follows."""
    teeth = np.array(cast.teeth)
    odds = np.array([0, 1, 2, 2, 1, 1.5, 0.3, 0.7, 0.7])[teeth % 10]
    vertices = cast.vertices.copy()
    for fdi in rng.choice(teeth, min(rng.integers(2, 8), len(teeth)), replace=False, p=odds / odds.sum()):
        centre, faces = _centre(cast, fdi), cast.labels == fdi
        distance = KDTree(cast.vertices[cast.touches(faces)]).query(cast.vertices, distance_upper_bound=5)[0]
        amount = 0.5 if fdi % 10 >= 6 else 1.0
        turn = Rotation.from_rotvec(rng.normal(0, (8, 8, 18)) * amount, degrees=True).as_matrix()
        outwards = unit((centre - (0, min(centre[1], 0), 0)) * (1, 1, 0))
        shift = outwards * rng.normal(0, 1.7) * amount + (0, 0, rng.normal(0.3, 0.9))
        moved = (cast.vertices - centre) @ turn.T * rng.uniform(0.88, 1.1) + centre + shift
        vertices += _share(cast, faces, ramp(distance, 5, 0) ** 2) * (moved - cast.vertices)
    return replace(cast, vertices=vertices)


def closed(cast: Cast, fdi: int, amount: float) -> Cast:
    """Extract a tooth that has both neighbours, and draw those behind it forward by ``amount`` of its width."""
    centre = _centre(cast, fdi)
    forward = unit((_centre(cast, fdi - 1) - _centre(cast, fdi + 1)) * (1, 1, 0))
    width = np.ptp(cast.crown(fdi) @ forward) * 0.9
    cast = cast.without([fdi])
    of_gum = ramp((cast.vertices - centre) @ forward, width / 2, -width / 2)
    of_gum *= ramp(cast.vertices[:, 0] / centre[0], 0, 0.7)
    behind = (cast.labels > fdi) & (cast.labels // 10 == fdi // 10)
    vertices = cast.vertices + _share(cast, behind, of_gum) * forward * width * amount
    return replace(cast, vertices=vertices.astype(np.float32))
