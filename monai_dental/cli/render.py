"""Render labelled 3D scans to images, FDI masks and a datalist split by patient."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.cli import options

if TYPE_CHECKING:
    from monai_dental.rendering.surroundings import PhotoBackdrop


def add_arguments(parser: ArgumentParser) -> None:
    add, share = parser.add_argument, options.number(0, 1)
    add("scans", nargs="+", type=Path, metavar="SCANS", help="3D-IOSSeg PLY or Teeth3DS OBJ files, or folders of them")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--views", type=options.number(1, kind=int), default=12, help="images of each scan (default: 12)")
    add("--size", type=options.number(32, 2048, int), default=336, help="their side in pixels (default: 336)")
    add("--look", choices=("plaster", "mouth", "mixed"), default="mixed", help="default: mixed")
    add("--tilt", type=options.number(0, 60), default=30, help="most degrees off the occlusal axis (default: 30)")
    add("--roll", type=options.number(0, 180), default=15, help="most degrees of turn in the image (default: 15)")
    add("--extractions", type=share, default=0, metavar="SHARE", help="share of images with teeth removed")
    add("--reshape", type=share, default=0, metavar="SHARE", help="share with the arch slightly deformed")
    add("--crowding", type=share, default=0, metavar="SHARE", help="share with single teeth out of line")
    add("--closed-gaps", type=share, default=0, metavar="SHARE", help="share with a premolar gone on each side")
    add("--braces", type=share, default=0, metavar="SHARE", help="share of mouths with braces or a retainer")
    add("--negatives", type=share, default=0, metavar="SHARE", help="share seen from the front, with an empty mask")
    add("--children", type=share, default=0, metavar="SHARE", help="share rebuilt with deciduous teeth")
    add("--trim", type=share, default=0, metavar="SHARE", help="share with the gum cut to a horseshoe, or filled")
    add(
        "--bite",
        nargs="+",
        type=str.lower,
        choices=("frontal", "right", "left"),
        default=(),
        help="draw each patient's two jaws together, in these views by turns",
    )
    add("--backdrops", type=Path, metavar="DATA", help="labelled photos whose mouths surround the rendered teeth")
    add(
        "--validation",
        type=options.number(0, kind=int),
        default=10,
        metavar="N",
        help="patients held out (default: 10)",
    )
    add("--same-patient", type=options.names, action="append", default=[], metavar="A,B", help="names of one person")
    add("--exclude", type=options.names, default=(), metavar="NAME,...", help="scans to leave out")
    add("--seed", type=options.number(0, kind=int), default=0)
    add("--workers", type=options.number(1, kind=int), default=os.cpu_count() or 1, help="default: one for each core")


def _backdrops(data: Path) -> "list[PhotoBackdrop]":
    import numpy as np

    from monai_dental.data.photos import tooth_cases
    from monai_dental.io.images.files import read_image
    from monai_dental.io.teeth.labels import read_tooth_label
    from monai_dental.rendering.surroundings import PhotoBackdrop

    backdrops = []
    for case in tooth_cases(str(data)):
        image = read_image(case["image"])
        mask = read_tooth_label(Path(case["label"]), case["listed_as"], image.info)
        if case["split"] != "validation":
            backdrops.append(PhotoBackdrop.of(np.broadcast_to(np.atleast_3d(image.pixels), (*mask.shape, 3)), mask))
    if not any(backdrops):
        raise options.UsageError("no photo shows both sides of an arch, as a backdrop must", data)
    return list(filter(None, backdrops))


def run(arguments: Namespace) -> int:
    options.require_extra("render", "trimesh", "embreex")
    from tqdm import tqdm

    from monai_dental.errors import InputError
    from monai_dental.io.files import find_files
    from monai_dental.io.teeth.scans import SUFFIXES
    from monai_dental.rendering.dataset import render_scans, write_datalist
    from monai_dental.rendering.views import RenderOptions

    files = [
        file
        for path in arguments.scans
        for file in (find_files(path, lambda file: file.suffix.lower() in SUFFIXES) if path.is_dir() else [path])
        if file.stem not in arguments.exclude
    ]
    if not files:
        raise options.UsageError(f"found no .ply or .obj scan in {', '.join(map(str, arguments.scans))}")
    scans, seen = {}, Counter[str]()
    for file in dict.fromkeys(files):
        seen[file.stem.casefold()] += 1
        scans[file.stem if (count := seen[file.stem.casefold()]) == 1 else f"{file.stem}~{count}"] = file

    drawing = RenderOptions(**{name: getattr(arguments, name) for name in RenderOptions.__dataclass_fields__})
    backdrops = _backdrops(arguments.backdrops) if arguments.backdrops else []
    rendered = render_scans(
        scans, arguments.output, arguments.views, drawing, arguments.seed, backdrops, arguments.workers
    )
    entries, failed = [], False
    for outcome in tqdm(rendered, total=None if arguments.bite else len(scans), unit="scan", disable=None, leave=False):
        if isinstance(outcome, InputError):
            failed = True
            tqdm.write(str(outcome), file=sys.stderr)
        else:
            entries += outcome
    if entries:
        path = write_datalist(entries, arguments.output / "datalist.json", arguments.validation, arguments.same_patient)
        kept = "" if path.name == "datalist.json" else ". datalist.json is kept, as it was edited or is not ours"
        print(f"{len(entries)} images are listed in {path}{kept}")
    return int(failed)
