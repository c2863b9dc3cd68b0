"""Write a datalist of ISBI 2015's films 001-300 and Aariz's, with CL-Detection 2023's 38 landmarks in one convention.

On ISBI's films, the first 19 points are the mean of its two raters, and the others are CL-Detection's, where a film has
them. Aariz has 24 of the 38, and its molar cusps stand in for two more. Each source's offsets
(analysis/conventions.csv) are taken out of its labels. Validation is Aariz's own, and ISBI's 151-180 less those that
repeat a training film.

CL is a CSV of isbi, id, x and y, in ISBI's pixels. AARIZ is a folder with images/FILM.webp, an index.csv of film, split
and spacing, and a labels.csv of film, id, x and y.

    python scripts/tracing_data.py ISBI CL AARIZ -o DIR
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monai_dental.analysis.conventions import without_offsets
from monai_dental.anatomy.landmarks import CL2023_LANDMARKS, ISBI_LANDMARKS
from monai_dental.io.tables import write_table

RATERS = ("400_junior", "400_senior")
VALIDATION = range(151, 181)
#: Repeats that ISBI's duplicate_pairs.csv does not list.
REPEATS = ((159, 278), (188, 294), (196, 277))
#: Points that are plainly misplaced, as (film, id).
SUSPECT = {(208, "Co"), (170, "sMe"), (299, "L6")}
#: The point of the same tooth for which each of Aariz's cusps stands in.
MOLARS = {"UMT": "U6", "LMT": "L6"}


class Film(NamedTuple):
    image: Path
    split: str
    spacing: float
    points: dict[str, complex]


def read_points(path: Path, film_column: str) -> dict[str, dict[str, complex]]:
    points: dict[str, dict[str, complex]] = defaultdict(dict)
    for row in csv.DictReader(path.read_text().splitlines()):
        if (id_ := MOLARS.get(row["id"], row["id"])) in CL2023_LANDMARKS:
            points[row[film_column]][id_] = complex(float(row["x"]), float(row["y"]))
    return points


def isbi_films(isbi: Path, cl: Path) -> Iterator[Film]:
    added = {int(film): points for film, points in read_points(cl, "isbi").items()}
    _, *listed = csv.reader((isbi / "duplicate_pairs.csv").read_text().splitlines())
    pairs = [*REPEATS, *((int(row[0]), int(row[1])) for row in listed)]
    repeated = {one for pair in pairs for one, other in (pair, pair[::-1]) if other <= 300 and other not in VALIDATION}
    for film in (film for film in range(1, 301) if not (film in VALIDATION and film in repeated)):
        rated = [np.loadtxt(isbi / rater / f"{film:03d}.txt", delimiter=",", max_rows=19) for rater in RATERS]
        points = {id_: point for id_, point in added.get(film, {}).items() if (film, id_) not in SUSPECT}
        points |= dict(zip(ISBI_LANDMARKS, np.mean(rated, axis=0) @ [1, 1j], strict=True))
        yield Film(isbi / "images" / f"{film:03d}.jpg", "validation" if film in VALIDATION else "train", 0.1, points)


def aariz_films(aariz: Path) -> Iterator[Film]:
    points = read_points(aariz / "labels.csv", "film")
    for row in csv.DictReader((aariz / "index.csv").read_text().splitlines()):
        yield Film(aariz / "images" / f"{row['film']}.webp", row["split"], float(row["spacing"]), points[row["film"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for source in ("isbi", "cl", "aariz"):
        parser.add_argument(source, type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    sources = {"isbi": isbi_films(arguments.isbi, arguments.cl), "aariz": aariz_films(arguments.aariz)}

    datalist = defaultdict(list)
    for convention, films in sources.items():
        for film in films:
            points, label = without_offsets(film.points, convention), f"{film.image.stem}.csv"
            rows = ({"id": id_, "x": round(each.real, 2), "y": round(each.imag, 2)} for id_, each in points.items())
            write_table(("id", "x", "y"), rows, arguments.output / label)
            datalist[film.split].append({"image": str(film.image.resolve()), "label": label, "spacing": film.spacing})
    (arguments.output / "datalist.json").write_text(json.dumps(datalist, indent=1))
    print(", ".join(f"{len(cases)} films in {split}" for split, cases in datalist.items()))


if __name__ == "__main__":
    main()
