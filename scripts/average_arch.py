"""Compute the demo's arch: the mean surface of the complete upper scans, in the colours of a scan.

python scripts/average_arch.py SCANS
"""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage
from scipy.interpolate import RBFInterpolator

from monai_dental.bundle.locate import find_bundle
from monai_dental.io.teeth.scans import read_scan
from monai_dental.rendering.camera import Camera, look
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.paint import mix, ramp

TEETH = [10 * quadrant + number for quadrant in (1, 2) for number in range(1, 8)]
CELLS, HALF_SIDE_MM = 300, 40
IVORY, GUM, BACKDROP = (0.95, 0.91, 0.82), (0.82, 0.5, 0.48), (0.08, 0.09, 0.11)


def top_view(cast: Cast) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth in mm, labels, and each tooth's centre in both pixels and mm."""
    sight = look(cast, Camera(400, distance=3000, fill=0.75))
    points = sight.spread(sight.points)
    nearest = ndimage.distance_transform_edt(~sight.hit, return_distances=False, return_indices=True)
    centres = [[*np.argwhere(sight.labels == fdi).mean(0), *points[sight.labels == fdi, :2].mean(0)] for fdi in TEETH]
    return points[..., 2][tuple(nearest)], sight.labels, np.array(centres)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path)
    casts = [Cast.posed(read_scan(path)) for path in sorted(parser.parse_args().scans.glob("*_U.ply"))]
    views = [top_view(cast) for cast in casts if cast.teeth == TEETH]
    mean_centres = np.mean([centres[:, 2:] for _, _, centres in views], axis=0)
    grid = np.stack(np.meshgrid(*[np.linspace(-HALF_SIDE_MM, HALF_SIDE_MM, CELLS)] * 2), axis=-1).reshape(-1, 2)

    depths, labels = [], []
    for depth, mask, centres in views:
        places = RBFInterpolator(mean_centres, centres[:, :2])(grid).T
        depths.append(ndimage.map_coordinates(depth, places, order=1, mode="nearest"))
        labels.append(ndimage.map_coordinates(mask, places, order=0))
    numbers = np.array([0, *TEETH], np.uint8)
    votes = np.array([(np.array(labels) == fdi).mean(axis=0) for fdi in numbers])
    votes[0] *= 0.6  # Where scans disagree, a tooth's edge would otherwise go to the gingiva.

    corners = np.arange(CELLS**2).reshape(CELLS, CELLS)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corners + np.array(offsets) for offsets in ((0, 1, CELLS), (1, CELLS + 1, CELLS))])
    vertices = np.column_stack([grid, np.mean(depths, axis=0)])
    cast = Cast(
        vertices.astype(np.float32), faces.astype(np.int32), numbers[votes[:, faces].sum(axis=2).argmax(axis=0)]
    )
    sight = look(cast, Camera(900, fill=0.78))
    light = (0.45 + 0.55 * np.abs(sight.normals @ (0.2, -0.3, 0.93))) * (1 - 0.3 * ramp(sight.hollows, 0, 0.6))
    surface = sight.spread(mix(GUM, IVORY, sight.labels[sight.hit] > 0) * light[:, None])
    on_jaw = np.maximum(
        ramp(sight.from_teeth, 3, 1.5),
        ramp(np.abs(sight.points[:, 0]), 21, 19) * ramp(np.abs(sight.points[:, 1] + 3), 22, 16),
    )
    colours = mix(BACKDROP, surface, sight.spread(on_jaw))
    picture = PIL.Image.fromarray((255 * colours.clip(0, 1)).astype(np.uint8))
    picture.save(find_bundle("teeth") / "docs" / "average_arch.jpg", quality=92)
    print(f"Averaged {len(views)} scans.")


if __name__ == "__main__":
    main()
