"""Whether a table's numbers are pixels of its film, with y down. Few tables say, and others measure otherwise."""

from functools import cache

import numpy as np
import PIL.Image
from scipy import ndimage

from monai_dental.analysis.conventions import Points, face_scale, table
from monai_dental.analysis.measurements import faces_left, head_axes
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM
from monai_dental.anatomy.results import CephResult
from monai_dental.errors import InputError
from monai_dental.io.files import shipped
from monai_dental.io.images.files import read_image

_FEWEST_POINTS = 4
#: A face that spans less of a film's longer side is looked for in the pixels.
_SMALL = 0.3
#: The least correlation with the average film at which a head lies under some points. On 79 of Aariz's films,
#: the true points had at least 0.29, and those in mm, in percent or with y up at most 0.24.
_ALIKE = 0.26
#: Where the average film has these points, as shares of its sides.
_ON_THE_AVERAGE = {"S": (0.418, 0.431), "N": (0.719, 0.404), "Me": (0.667, 0.850), "Go": (0.376, 0.717)}
_STEP_MM = 3
#: The places on the mean face at which two films are compared.
_GRID = np.arange(-25, 95, _STEP_MM) + 1j * np.arange(-25, 115, _STEP_MM)[:, None]


def check_coordinates(result: CephResult, film: Image | None) -> None:
    """Raise ``InputError`` if points from a file that does not state its image are in other units, or have y up.

    A head may be small on a screenshot, or upside down on a scan. So where the points suggest either, the film decides.
    """
    points = {each.id: complex(each.x, each.y) for each in result.landmarks if each.id in table("mean")}
    if result.image.width or result.model or len(points) < _FEWEST_POINTS:
        return
    if all(0 <= point.real <= 1 and 0 <= point.imag <= 1 for point in points.values()):
        raise InputError("its numbers do not seem to be pixels: all are between 0 and 1. Give pixels of the film")
    if film is None:
        return
    height, width = film.pixels.shape[:2]
    share = abs(_pose(points)[0]) * HEAD_EXTENT_MM / max(width, height)
    down = head_axes(points)[1]
    if (share >= _SMALL and down.imag >= abs(down.real)) or (likeness := _likeness(film, points)) >= 1.5 * _ALIKE:
        return
    flipped = {id_: point.conjugate() + 1j * (height - 1) for id_, point in points.items()}
    if _likeness(film, flipped) > max(_ALIKE, 1.5 * likeness):
        raise InputError(
            f"its y seems to point up, from the bottom of {film.info.name or 'the film'}. Give y from the top"
        )
    if 0 < round(share, 6) < _SMALL and likeness < _ALIKE:
        raise InputError(
            f"its numbers do not seem to be pixels: they span {100 * share:.0f} % of {film.info.name or 'the film'}, "
            "and no head lies there. Give pixels of that film, not mm or percent"
        )


def _pose(points: Points) -> tuple[complex, np.ndarray]:
    """The turn and enlargement from the mean face to the points, and where they put the grid."""
    mirror, face = np.conjugate if faces_left(points) else np.positive, table("mean")
    facing_right = {id_: mirror(point) for id_, point in points.items()}
    scale = face_scale(facing_right, face)
    shift = np.mean([point - scale * face[id_] for id_, point in facing_right.items()])
    return scale, mirror(scale * _GRID + shift)


def _detail(film: Image, points: Points) -> np.ndarray:
    """The film around a face, without its slow changes of brightness, as a unit vector."""
    scale, places = _pose(points)
    step = max(1, round(abs(scale) * _STEP_MM))
    small = np.asarray(PIL.Image.fromarray(film.pixels).reduce(step).convert("L"), float)
    places = (places + 0.5 + 0.5j) / step - (0.5 + 0.5j)
    seen = ndimage.map_coordinates(small, [places.imag, places.real], order=1, mode="nearest")
    detail = (ndimage.gaussian_filter(seen, 0.7) - ndimage.gaussian_filter(seen, 3)).ravel()
    return detail / (np.linalg.norm(detail) + 1)


@cache
def _average() -> np.ndarray:
    film = read_image(shipped("bundles") / "ceph_tracing" / "docs" / "average_cephalogram.jpg")
    height, width = film.pixels.shape[:2]
    return _detail(film, {id_: complex(x * width, y * height) for id_, (x, y) in _ON_THE_AVERAGE.items()})


def _likeness(film: Image, points: Points) -> float:
    """From 0 to 1. A negative is as alike as a positive."""
    return abs(float(_detail(film, points) @ _average()))
