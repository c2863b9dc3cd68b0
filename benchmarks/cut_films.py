"""How far the landmarks that remain move when a share of a film is cut off, or a tracing is drawn on it."""

import argparse
from collections import defaultdict

import numpy as np
import PIL.Image
import PIL.ImageDraw

from monai_dental import CephModel, RefusedError
from monai_dental.data import landmark_cases

_TRACED = ("S N A", "N B", "N Pog", "Po Or", "S Ar Go Me Gn Pog", "PNS ANS", "Sn Ls Li sPog", "S Gn")


def changed(film: PIL.Image.Image, points: dict, share: float) -> dict[str, tuple[PIL.Image.Image, int]]:
    """Each changed film, which faces right, with the columns that it lost on the left."""
    (width, height), traced, rear = film.size, film.copy(), round(share * film.width)
    for line in _TRACED:
        PIL.ImageDraw.Draw(traced).line([tuple(points[id_]) for id_ in line.split()], 255, width // 400)
    return {
        "lower": (film.crop((0, 0, width, round((1 - share) * height))), 0),
        "rear": (film.crop((rear, 0, width, height)), rear),
        "front": (film.crop((0, 0, width - rear, height)), 0),
        "traced": (traced, 0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--bundle", default="ceph_tracing")
    parser.add_argument("--share", type=float, default=0.15)
    arguments = parser.parse_args()
    model, moves, left_out = CephModel(arguments.bundle), defaultdict(list), defaultdict(list)
    cases = landmark_cases(arguments.data, model.landmarks, "validation")
    for case in cases:
        film = PIL.Image.open(case["image"]).convert("L")
        whole = {each.id: np.array([each.x, each.y]) for each in model.predict(film).landmarks}
        truth = dict(zip(model.landmarks, case["label"], strict=True))
        for name, (image, shift) in changed(film, truth, arguments.share).items():
            try:
                result = model.predict(image)
            except RefusedError:
                continue
            shifts = [(each.x + shift, each.y) - whole[each.id] for each in result.landmarks if each.id in whole]
            moves[name].append(np.linalg.norm(np.multiply(shifts, case["spacing"]), axis=1))
            left_out[name].append(len(result.outside))
    for name, rows in moves.items():
        mean, worst, most = np.concatenate(rows).mean(), max(map(np.mean, rows)), max(map(max, rows))
        print(f"{name}: {len(rows)} of {len(cases)} answered, {np.mean(left_out[name]):.1f} points left out;", end=" ")
        print(f"moved {mean:.2f} mm, on the worst film {worst:.2f}, one point by {most:.1f}")


if __name__ == "__main__":
    main()
