"""How often each finding comes from the points of Aariz's raters, so that one that nearly everybody gets stands out.

It also measures, on the training films, how far the columella's skin lies in front of the line from Sn to Pn.

    python benchmarks/findings.py AARIZ
"""

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import PIL.Image
from scipy.ndimage import map_coordinates

from monai_dental import analyze
from monai_dental.analysis.isbi_classes import BENCHMARK
from monai_dental.analysis.skin import on_the_skin


def columella(image: Path, points: dict[str, complex]) -> float:
    """The angle at Sn from Pn to the skin halfway between them, on a head that faces right."""
    grey, tip, chord = np.asarray(PIL.Image.open(image).convert("L")), points["Pn"], points["Sn"] - points["Pn"]
    along = np.linspace(0, 1, 30)
    guess = {"nose": tip + chord * (along - 0.6j * along * (1 - along))}
    line = on_the_skin(guess, points, lambda at: map_coordinates(grey, (at.imag, at.real), float, 1))["nose"]
    from_base = (points["Sn"] - line) / chord
    return float(np.angle(from_base[np.abs(from_base.real - 0.5).argmin()], deg=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aariz", type=Path)
    aariz, points, findings, angles = parser.parse_args().aariz, defaultdict(dict), defaultdict(Counter), []
    for row in csv.DictReader((aariz / "labels.csv").open()):
        points[row["film"]][row["id"]] = float(row["x"]), float(row["y"])
    for row in csv.DictReader((aariz / "index.csv").open()):
        result = analyze(own := points[row["film"]], spacing=float(row["spacing"]))
        values = {each.id: each.value for each in result.measurements}
        for analysis in (each for each in result.analyses if each.name != BENCHMARK):
            for each in (each for each in analysis.comparisons if each.normal):
                findings[f"{analysis.name}, {each.id}"][("low", "normal", "high")[each.side(values[each.id]) + 1]] += 1
        if row["split"] == "train":
            angles.append(
                columella(aariz / "images" / f"{row['film']}.webp", {id_: complex(*at) for id_, at in own.items()})
            )
    for name, counts in findings.items():
        print(f"{name:<34}", *(f"{side} {counts[side] / counts.total():4.0%} " for side in ("low", "normal", "high")))
    print(f"The columella lies {np.mean(angles):.1f} degrees in front of Sn-Pn, with an SD of {np.std(angles):.1f}.")


if __name__ == "__main__":
    main()
