"""Compute the demo's cephalogram: the mean of the training films, each warped onto the mean shape.

python scripts/average_cephalogram.py ISBI
"""

import argparse

import numpy as np
import PIL.Image
from scipy import ndimage
from scipy.interpolate import RBFInterpolator
from tqdm import tqdm

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.bundle.locate import find_bundle
from monai_dental.data import landmark_cases
from monai_dental.io.landmarks.isbi import IMAGE_SIZE

SHRINK = 2  # From 0.1 to 0.2 mm per pixel.
GRID_STEP = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isbi")
    cases = landmark_cases(parser.parse_args().isbi, ISBI_LANDMARKS, "train")
    shapes = np.array([(case["label"] + 0.5) / SHRINK - 0.5 for case in cases])
    width, height = (side // SHRINK for side in IMAGE_SIZE)
    xs, ys = (np.linspace(0, side - 1, side // GRID_STEP) for side in (width, height))
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)

    total = np.zeros((height, width))
    for case, shape in zip(tqdm(cases), shapes, strict=True):
        # A little smoothing keeps the raters' disagreement on neighbouring points from folding the image.
        places = RBFInterpolator(shapes.mean(axis=0), shape, smoothing=300)(grid.reshape(-1, 2)).reshape(grid.shape)
        x, y = (ndimage.zoom(places[..., axis], (height / len(ys), width / len(xs)), order=1) for axis in (0, 1))
        film = np.asarray(PIL.Image.open(case["image"]).convert("L").reduce(SHRINK), float)
        total += ndimage.map_coordinates(film, (y, x), order=1, mode="nearest")
    mean = total / len(cases)
    sharpened = mean + 1.2 * (mean - ndimage.gaussian_filter(mean, 6))  # Averaging blurs what does not line up.
    picture = PIL.Image.fromarray(sharpened.clip(0, 255).round().astype(np.uint8))
    picture.save(find_bundle("ceph") / "docs" / "average_cephalogram.jpg", quality=92)


if __name__ == "__main__":
    main()
