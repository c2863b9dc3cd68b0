"""How well a change's interval holds, and how many rulers are read, on simulated retakes of Aariz's validation films.

A retake is the film with its jaws moved by a known amount, and then turned, stretched, rescaled, cropped, blurred,
toned and noised. The true change is that of the raters' points, moved in the same way. A retake leaves out what a
second exposure would add: another turn of the head in depth, another device's filters, growth and new appliances.

    python benchmarks/retakes.py AARIZ [--bundle BUNDLE]
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage
from scipy.special import expit

from monai_dental import CephModel, analyze
from monai_dental.analysis.comparison import compare
from monai_dental.anatomy.landmarks import CL2023_LANDMARKS

Points = dict[str, complex]
Warp = Callable[[np.ndarray], np.ndarray]
NAMED = ("SNA", "SNB", "ANB", "SN-GoGn", "U1-SN", "IMPA")


def treatment(points: Points, spacing: float, rng: np.random.Generator) -> Warp:
    """For each place in the retake, how far the tissue has moved: the maxilla and the mandible by some mm each."""
    maxilla, mandible = rng.normal(0, (2, 1), (2, 2)) @ (1, 1j) / spacing
    orbit, bite = points["Or"].imag + 8 / spacing, (points["UIT"].imag + points["LIT"].imag) / 2

    def moved(at: np.ndarray) -> np.ndarray:
        upper, lower = (expit((at.imag - level) * spacing / 4) for level in (orbit, bite))
        return maxilla * (upper - lower) + mandible * lower

    return moved


def retake(
    film: np.ndarray, points: Points, spacing: float, rng: np.random.Generator
) -> tuple[np.ndarray, float, Points]:
    """Its pixels, its spacing, and the raters' points after the treatment, in the first film's pixels."""
    moved, zoom = treatment(points, spacing, rng), rng.uniform(0.75, 1.4)
    size = (np.array(film.shape) * zoom * rng.uniform(0.94, 1, 2)).astype(int)
    rows, columns = np.indices(size) - size[:, None, None] / 2
    # A head that is turned by a few degrees in depth looks shorter.
    at = (columns * rng.uniform(1, 1.006) + 1j * rows) * np.exp(1j * np.radians(rng.uniform(-6, 6))) / zoom
    at += complex(*film.shape[::-1]) / 2
    at -= moved(at)
    pixels = ndimage.map_coordinates(ndimage.gaussian_filter(film, rng.uniform(0, 1)), (at.imag, at.real), order=1)
    pixels = 255 * (pixels / 255) ** np.exp(rng.uniform(-0.4, 0.4)) + rng.normal(0, rng.uniform(0, 5), pixels.shape)
    after = before = np.array(list(points.values()))
    for _ in range(20):
        after = before + moved(after)
    return pixels.clip(0, 255).astype(np.uint8), spacing / zoom, dict(zip(points, after, strict=True))


def values(points: Points, spacing: float) -> dict[str, float]:
    result = analyze({id_: (at.real, at.imag) for id_, at in points.items()}, spacing=spacing)
    return {each.name: each.value for each in result.measurements}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aariz", type=Path)
    parser.add_argument("--bundle")
    arguments = parser.parse_args()
    model, rng, labels = CephModel(arguments.bundle), np.random.default_rng(0), defaultdict(dict)
    for row in csv.DictReader((arguments.aariz / "labels.csv").open()):
        labels[row["film"]][row["id"]] = complex(float(row["x"]), float(row["y"]))
    changes, rulers = defaultdict(list), defaultdict(list)
    for row in (row for row in csv.DictReader((arguments.aariz / "index.csv").open()) if row["split"] == "validation"):
        film = np.asarray(PIL.Image.open(arguments.aariz / "images" / f"{row['film']}.webp").convert("L"))
        points = {id_: at for id_, at in labels[row["film"]].items() if id_ in CL2023_LANDMARKS}
        second, second_spacing, treated = retake(film.astype(float), points, spacing := float(row["spacing"]), rng)
        before, after = model.predict(film, spacing=spacing), model.predict(second, spacing=second_spacing)
        old, new = values(points, spacing), values(treated, spacing)
        for each in (each for each in compare(before, after).changes if each.name in old):
            changes[each.id].append((each.change - (new[each.name] - old[each.name]), np.ptp(each.interval95) / 2))
        for name, result in (("films", before), ("retakes", after)) if row["spacing_source"] == "ruler" else ():
            rulers[name].append(abs((result.ruler_ratio or np.nan) - 1))

    changes["all"] = [each for rows in changes.values() for each in rows]
    for id_ in (*NAMED, "all"):
        error, width = np.abs(changes[id_]).T
        print(f"{id_:<9} error {error.mean():.2f}, half-width {np.median(width):.1f},", end=" ")
        print(f"holds {np.mean(error <= width):.0%},", end=" ")
        print(f"would hold 95 % at {np.percentile(error / width, 95):.2f} of that width")
    for name, errors in rulers.items():
        within = np.sum(np.less(errors, 0.015))
        print(f"{name}: {within} of {len(errors)} rulers within 1.5 %, worst {np.nanmax(errors):.1%}")


if __name__ == "__main__":
    main()
