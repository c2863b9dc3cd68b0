"""Crowding, irregularity, crossbites and open bites as the model finds them in renders, against the scans' geometry.

An incisor's true contacts are its ends along its incisal edge, in the top 4 mm of its crown. Every other arch has some
teeth pushed out of line. The bites are fitted with a known overjet, overbite and width.

    python benchmarks/occlusion.py SCANS [--bundle BUNDLE]
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monai_dental import TeethModel
from monai_dental.analysis.crowding import FrontTeeth, arch_line, contacts, from_contacts, headings
from monai_dental.anatomy.teeth import CHART_ROWS, PhotoView
from monai_dental.io.teeth.scans import read_scan
from monai_dental.rendering.bite import Occlusion
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.crowding import crowded
from monai_dental.rendering.dataset import patient_of
from monai_dental.rendering.views import RenderOptions, render_bite, render_view

OPTIONS = RenderOptions(512, "plaster", tilt=15, roll=10)
BITES = {
    "normal": Occlusion(3, 2.5),
    "Anterior crossbite": Occlusion(-3, 2.5),
    "Open bite": Occlusion(3, -2.5),
    "Posterior crossbite": Occlusion(3, 2.5, width=1.06),
}


def true_front_teeth(cast: Cast, front: Sequence[int]) -> FrontTeeth:
    centres = {fdi: complex(*cast.crown(fdi)[:, :2].mean(axis=0)) for fdi in cast.teeth}
    ways, ends = headings(arch_line(centres), [centres[fdi] for fdi in front]), []
    for fdi, way in zip(front, ways, strict=True):
        crown = cast.crown(fdi)
        points, depth = crown[:, :2] @ (1, 1j), crown[:, 2] - crown[:, 2].min()
        edge = points[depth < 1.5]
        axis = np.exp(0.5j * np.angle(((edge - edge.mean()) ** 2).sum())) if fdi % 10 < 3 else way
        ends.append(contacts(points[depth < 4], axis * np.sign((axis / way).real)))
    return from_contacts(np.array(ends), ways)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path)
    parser.add_argument("--bundle")
    arguments = parser.parse_args()
    model, rng = TeethModel(arguments.bundle), np.random.default_rng(0)
    patients, pairs, said = defaultdict(list), defaultdict(list), defaultdict(list)
    for index, path in enumerate(sorted(arguments.scans.glob("*.ply"))):
        patients[patient_of(path)].append(cast := Cast.posed(read_scan(path)))
        if set(front := CHART_ROWS[cast.jaw][5:11]) <= set(cast.teeth):
            true = true_front_teeth(cast := crowded(cast, rng) if index % 4 > 1 else cast, front)
            for each in model.predict(render_view(cast, OPTIONS, rng)[0], force=True).measurements:
                width = each.interval95[1] - each.value
                pairs[each.id].append(true.incisor_width * np.array([each.value, getattr(true, each.id), width]))
    for id_, rows in pairs.items():
        found, true, width = np.transpose(rows)
        print(f"{id_}: {len(rows)} arches, {true.mean():.1f} mm with an SD of {true.std():.1f};", end=" ")
        print(f"error {np.abs(found - true).mean():.1f} mm, bias {np.mean(found - true):+.1f},", end=" ")
        print(f"r {np.corrcoef(found, true)[0, 1]:.2f}, intervals hold {np.mean(np.abs(found - true) <= width):.0%}")

    for casts in (sorted(each, key=lambda cast: cast.teeth) for each in patients.values() if len(each) == 2):
        for name, occlusion in BITES.items():
            picture, _ = render_bite(casts, PhotoView.FRONTAL, OPTIONS, rng, occlusion=occlusion)
            said[name].append({each.topic for each in model.predict(picture, force=True).summary})
    for name in list(BITES)[1:]:
        others = [name in topics for other, every in said.items() if other != name for topics in every]
        found = sum(name in topics for topics in said[name])
        print(f"{name}: pointed out in {found} of {len(said[name])}, and wrongly in {sum(others)} of {len(others)}")


if __name__ == "__main__":
    main()
