"""A landmark model's errors, radii, flags and measurements on validation films, by device and by point.

DATA is the folder that scripts/tracing_data.py wrote. Aariz's raters mean other places for Li and the molars, so those
are scored apart, with their offsets taken out.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from monai_dental import CephModel
from monai_dental.analysis.agreement import classes_of
from monai_dental.analysis.conventions import table
from monai_dental.anatomy.landmarks import CL2023_LANDMARKS
from monai_dental.data.cases import Case
from monai_dental.data.cephalograms import read_landmark_cases
from monai_dental.tasks.ceph_scoring import labelled

MEASUREMENTS = ("SNA", "SNB", "ANB", "SN-GoGn", "U1-SN", "IMPA", "Wits")


def scored(model: CephModel, case: Case) -> dict:
    result = model.predict(case["image"], spacing=case["spacing"])
    found = {each.id: (each.x, each.y, each.radius95, each.doubtful) for each in result.landmarks}
    rows = np.array([found.get(id_, (np.nan, np.nan, np.nan, False)) for id_ in CL2023_LANDMARKS], dtype=float)
    truth = labelled(result, CL2023_LANDMARKS, case["label"])
    true = {each.id: each.value for each in truth.measurements}
    return {
        "same class": classes_of(result)["Skeletal class"] == classes_of(truth)["Skeletal class"],
        "error": np.linalg.norm(rows[:, :2] - case["label"], axis=1) * case["spacing"],
        "radius": rows[:, 2] * case["spacing"],
        "flagged": rows[:, 3] > 0,
        "measurements": {
            each.id: (each.value - true[each.id], np.ptp(bounds) / 2, bounds[0] <= true[each.id] <= bounds[1])
            for each in result.measurements
            if each.id in true and (bounds := each.interval95)
        },
    }


def print_points(name: str, films: list[dict], points: slice = slice(None)) -> None:
    error, radius, flagged = (np.array([film[key][points] for film in films]) for key in ("error", "radius", "flagged"))
    known = ~np.isnan(error)
    print(
        f"{name}: {len(films)} films, MRE {error[known].mean():.3f} mm, SDR {(error[known] <= 2).mean():.1%}, "
        f"radii hold {(error <= radius)[known].mean():.1%}, median flagged {np.median(flagged.sum(1)):g}, "
        f"over 4 mm and unflagged {((error > 4) & ~flagged).sum(1).mean():.2f}"
    )


def print_details(films: list[dict]) -> None:
    errors = np.ma.masked_invalid([film["error"] for film in films]).mean(0).tolist()
    print("  " + ", ".join(f"{id_} {mm:.2f}" for id_, mm in zip(CL2023_LANDMARKS, errors, strict=True) if mm))
    for id_ in MEASUREMENTS:
        if rows := [film["measurements"][id_] for film in films if id_ in film["measurements"]]:
            error, width, held = np.transpose(rows)
            print(f"  {id_}: error {np.abs(error).mean():.2f}, bias {error.mean():+.2f},", end=" ")
            print(f"half-width {np.median(width):.1f}, holds {held.mean():.0%}")
    print(f"  the skeletal class agrees on {np.mean([film['same class'] for film in films]):.0%}")
    print(f"  all intervals hold {np.mean([row[2] for film in films for row in film['measurements'].values()]):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "aariz", "hamedan"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--bundle", default="ceph_tracing")
    arguments = parser.parse_args()
    devices = {row["film"]: row["device"] for row in csv.DictReader((arguments.aariz / "index.csv").open())}
    model, groups = CephModel(arguments.bundle), defaultdict(list)
    for case in read_landmark_cases(arguments.data, CL2023_LANDMARKS, "validation")[0]:
        film, device = scored(model, case), devices.get(Path(case["image"]).stem)
        if device:
            apart = np.isin(CL2023_LANDMARKS, list(table("aariz")))
            groups["Aariz, apart"].append(film | {"error": np.where(apart, film["error"], np.nan)})
            film["error"][apart] = np.nan
        for name in ("Aariz", device) if device else ("ISBI",):
            groups[name].append(film)
    hamedan = read_landmark_cases(arguments.hamedan, CL2023_LANDMARKS, "all", spacing=0.127)[0]
    groups["Hamedan"] = [scored(model, case) for case in hamedan]

    for name, films in groups.items():
        print_points(name, films)
        if name not in devices.values():
            print_details(films)
    print_points("ISBI, its own 19", groups["ISBI"], slice(19))
    print_points("ISBI, the other 19", groups["ISBI"], slice(19, None))


if __name__ == "__main__":
    main()
