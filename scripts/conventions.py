"""Measure where ISBI's and Aariz's raters differ, and write the table of conventions.

No film has labels by both, so a model that follows ISBI's raters (ceph_tracing 0.2.0) stands in for them on Aariz's
training films. The clinics' convention is Aariz's, except for the points of AARIZ_IS_ODD.

    python scripts/conventions.py ISBI CL AARIZ BUNDLE
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.stats import trim_mean
from tracing_data import MOLARS, Film, aariz_films, isbi_films

from monai_dental import CephModel
from monai_dental.analysis.conventions import TABLE, face_scale
from monai_dental.io.tables import write_table

#: A second clinic agrees with ISBI on Li, and Aariz's molar points are cusps.
AARIZ_IS_ODD = ("Li", *MOLARS.values())


def mean(values: list[complex]) -> complex:
    """Without the outer tenths, which hold the model's and the raters' slips."""
    return complex(trim_mean(np.real(values), 0.1), trim_mean(np.imag(values), 0.1))


def other_points(films: Iterable[Film], face: dict[str, complex]) -> dict[str, complex]:
    """Where the points that ``face`` lacks lie on it."""
    places = defaultdict(list)
    for film in (film for film in films if film.split == "train"):
        scale, shared = face_scale(film.points, face), [id_ for id_ in film.points if id_ in face]
        origin = np.mean([film.points[id_] - scale * face[id_] for id_ in shared])
        for id_ in (id_ for id_ in film.points if id_ not in face):
            places[id_].append(complex(film.points[id_] - origin) / scale)
    return {id_: mean(values) for id_, values in places.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("isbi", "cl", "aariz", "bundle"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    model = CephModel(arguments.bundle, fast=True)
    films = [film for film in aariz_films(arguments.aariz) if film.split == "train"]
    faces = [{id_: (point - film.points["S"]) * film.spacing for id_, point in film.points.items()} for film in films]
    face = {id_: mean([each[id_] for each in faces]) for id_ in faces[0] if id_ not in MOLARS.values()}

    differences: dict[str, list[complex]] = {id_: [] for id_ in faces[0]}
    for film in films:
        scale = face_scale(film.points, face)
        for each in (each for each in model.predict(film.image).landmarks if each.id in differences):
            differences[each.id].append((complex(each.x, each.y) - film.points[each.id]) / scale)
    offsets = {id_: mean(values) for id_, values in differences.items()}

    tables = {
        "mean": face | other_points(isbi_films(arguments.isbi, arguments.cl), face),
        "isbi": {id_: offset for id_, offset in offsets.items() if id_ not in AARIZ_IS_ODD},
        "aariz": {id_: -offsets[id_] for id_ in AARIZ_IS_ODD},
    }
    rows = (
        {"name": name, "id": id_, "x": round(point.real, 2), "y": round(point.imag, 2)}
        for name, points in tables.items()
        for id_, point in points.items()
    )
    write_table(("name", "id", "x", "y"), rows, TABLE)


if __name__ == "__main__":
    main()
