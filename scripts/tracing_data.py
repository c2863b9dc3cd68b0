"""Write a datalist of ISBI 2015's films 001-300 with CL-Detection 2023's 38 landmarks.

The first 19 points are the mean of ISBI's two raters, and the others are CL-Detection's, where a film has them. Films
151-180 are for validation, less those that repeat a training film. CL is a CSV of isbi, id, x and y, in ISBI's pixels.

    python scripts/tracing_data.py ISBI CL -o DIR
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path

from monai_dental.anatomy.landmarks import CL2023_LANDMARKS, ISBI_LANDMARKS
from monai_dental.io.tables import write_table

RATERS = ("400_junior", "400_senior")
VALIDATION = range(151, 181)
#: Repeats that ISBI's duplicate_pairs.csv does not list.
REPEATS = ((159, 278), (188, 294), (196, 277))
#: Points that are plainly misplaced, as (film, number).
SUSPECT = {(208, 25), (170, 33), (299, 38)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isbi", type=Path)
    parser.add_argument("cl", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    isbi, added = arguments.isbi.resolve(), defaultdict(list)
    for row in csv.DictReader(arguments.cl.read_text().splitlines()):
        film, number = int(row["isbi"]), CL2023_LANDMARKS.index(row["id"]) + 1
        if row["id"] not in ISBI_LANDMARKS and (film, number) not in SUSPECT:
            added[film].append({key: row[key] for key in ("id", "x", "y")})
    _, *listed = csv.reader((isbi / "duplicate_pairs.csv").read_text().splitlines())
    pairs = [*REPEATS, *((int(row[0]), int(row[1])) for row in listed)]
    repeated = {one for pair in pairs for one, other in (pair, pair[::-1]) if other <= 300 and other not in VALIDATION}

    datalist: dict[str, list] = {"training": [], "validation": []}
    for film in (film for film in range(1, 301) if not (film in VALIDATION and film in repeated)):
        labels = [str(isbi / rater / f"{film:03d}.txt") for rater in RATERS]
        if film in added:
            write_table(("id", "x", "y"), added[film], arguments.output / f"{film:03d}.csv")
            labels.append(f"{film:03d}.csv")
        case = {"image": str(isbi / "images" / f"{film:03d}.jpg"), "label": labels, "spacing": 0.1}
        datalist["validation" if film in VALIDATION else "training"].append(case)
    (arguments.output / "datalist.json").write_text(json.dumps(datalist, indent=1))
    print(", ".join(f"{len(cases)} films for {role}" for role, cases in datalist.items()))


if __name__ == "__main__":
    main()
