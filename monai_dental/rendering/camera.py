"""Ray casting: what each pixel sees of a cast."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.spatial.transform import Rotation

from monai_dental.rendering.cast import Cast, unit


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that frames the teeth in a square image.

    Attributes:
        pitch: degrees about the image's x axis. A positive pitch shows the fronts of the incisors.
        yaw: degrees about its y axis.
        roll: degrees in the image plane.
        distance: mm from the teeth.
        fill: the share of the image's side that the teeth span.
        shift: where their middle lies, in image sides from the centre.
    """

    size: int
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0
    distance: float = 250.0
    fill: float = 0.85
    shift: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Sight:
    """What a camera sees. ``hit`` and ``labels`` are (H, W); the other arrays have a row for each pixel hit.

    Attributes:
        points: position on the cast, in its own frame.
        normals: smooth normals in the camera's frame, whose z points at the viewer.
        facets: the same for the flat faces.
        creases, hollows: how concave the surface is, at a small and a large scale, in mm.
        from_gum_line, from_teeth: distances in mm.
        depths: how far behind the nearest tooth a point is, in mm.
        box: the teeth's bounding box in pixels, (left, top, right, bottom). It may reach past the image.
    """

    hit: np.ndarray
    labels: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    facets: np.ndarray
    creases: np.ndarray
    hollows: np.ndarray
    from_gum_line: np.ndarray
    from_teeth: np.ndarray
    depths: np.ndarray
    box: np.ndarray

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Lay one row for each hit out as an image, with zeros elsewhere."""
        image = np.zeros(self.hit.shape + values.shape[1:], values.dtype)
        image[self.hit] = values
        return image

    def without(self, hidden: np.ndarray) -> "Sight":
        """As if the pixels ``hidden`` (H, W) had hit nothing."""
        whole = {"hit": self.hit & ~hidden, "labels": self.labels * ~hidden, "box": self.box}
        return Sight(**{key: each[~hidden[self.hit]] for key, each in vars(self).items() if key not in whole}, **whole)


def look(cast: Cast, camera: Camera) -> Sight:
    """Cast one ray through each pixel's centre."""
    rotation = Rotation.from_euler("xyz", [-camera.pitch, camera.yaw, camera.roll], degrees=True).as_matrix()
    rotation = rotation.astype(np.float32)
    vertices = cast.vertices @ rotation.T + np.array([0, 0, camera.distance], np.float32)
    crowns = vertices[cast.touches(cast.labels > 0)]
    slopes = crowns[:, :2] / crowns[:, 2:]
    low, high = slopes.min(axis=0), slopes.max(axis=0)
    step = (high - low).max() / (camera.fill * camera.size)
    first = (low + high) / 2 - step * ((camera.size - 1) / 2 + np.multiply(camera.shift, camera.size))
    rays = np.ones((camera.size, camera.size, 3), np.float32)
    rays[..., 0], rays[..., 1] = (
        first[0] + step * np.arange(camera.size),
        first[1] + step * np.arange(camera.size)[:, None],
    )

    scene = EmbreeScene()
    TriangleMesh(scene, vertices, cast.faces)
    found = scene.run(np.zeros((camera.size**2, 3), np.float32), rays.reshape(-1, 3), output=1)
    hit = found["primID"] >= 0
    faces, u, v = found["primID"][hit], found["u"][hit, None], found["v"][hit, None]
    table = np.column_stack([cast.vertices, cast.surface])
    a, b, c = (table.take(corner, axis=0) for corner in cast.faces.take(faces, axis=0).T)
    values = a + u * (b - a) + v * (c - a)

    to_viewer = rotation.T * np.array([1, 1, -1], np.float32)
    labels = np.zeros(hit.shape, np.uint8)
    labels[hit] = cast.labels[faces]
    return Sight(
        hit.reshape(rays.shape[:2]),
        labels.reshape(rays.shape[:2]),
        values[:, :3],
        unit(values[:, 3:6] @ to_viewer),
        unit(cast.face_normals @ to_viewer).take(faces, axis=0),
        creases=values[:, 6],
        hollows=values[:, 7],
        from_gum_line=values[:, 8],
        from_teeth=values[:, 9],
        depths=values[:, :3] @ rotation[2] + camera.distance - crowns[:, 2].min(),
        box=np.concatenate([low - first, high - first]) / step,
    )
