"""A folder of scans to a data set: images, FDI masks and a datalist split by patient."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from monai_dental.anatomy.teeth import Jaw, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.ledger import Ledger
from monai_dental.io.teeth.masks import write_mask
from monai_dental.io.teeth.scans import read_scan
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.surroundings import PhotoBackdrop
from monai_dental.rendering.views import RenderOptions, render_bite, render_view

Entry = dict[str, str]


def patient_of(scan: Path) -> str:
    """The file's name without its jaw: ``007_U.ply`` and ``007_lower.obj`` are patient ``007``."""
    return re.sub(r"[ _-](u|l|upper|lower)$", "", scan.stem, flags=re.IGNORECASE)


def _by_patient(scans: Mapping[str, Path]) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    for path in scans.values():
        groups.setdefault(patient_of(path), []).append(path)
    return groups


def render_scans(
    scans: Mapping[str, Path],
    output_dir: Path,
    views: int,
    options: RenderOptions,
    seed: int = 0,
    backdrops: Sequence[PhotoBackdrop] = (),
    workers: int = 1,
) -> Iterator[list[Entry] | InputError]:
    """Render each named scan, and yield its datalist entries or the reason that it could not be read.

    A view depends only on the seed, the scan's name and the view's number. A scan whose files would replace edited
    ones, or anybody else's, is not rendered. For a bite, a patient's scans are rendered together, under that name.
    """
    groups = _by_patient(scans) if options.bite else {name: [path] for name, path in scans.items()}

    def render(name: str) -> list[Entry] | InputError:
        try:
            casts = sorted((Cast.posed(read_scan(path)) for path in groups[name]), key=lambda each: each.teeth)
        except InputError as error:
            return error
        if options.bite and [each.jaw for each in casts] != list(Jaw):
            return InputError(
                "a bite takes one upper and one lower scan, named as 007_U and 007_L are", groups[name][0]
            )
        images, labels = (Ledger(output_dir / folder / name) for folder in ("images", "labels"))
        for ledger, suffix in product((images, labels), (f"_{index:03d}" for index in range(views))):
            if not ledger.may_write(path := ledger.file(suffix + (".jpg" if ledger is images else ".png"))):
                return InputError(
                    "it was edited or is not ours, so its scan is not rendered; choose another folder", path
                )
        entries = []
        for index in range(views):
            rng = np.random.default_rng([seed, zlib.crc32(name.encode()), index])
            view = PhotoView(options.bite[index % len(options.bite)] if options.bite else casts[0].jaw)
            if options.bite:
                picture, mask = render_bite(casts, view, options, rng, backdrops)
            else:
                picture, mask = render_view(casts[0], options, rng, backdrops)
            image = f"images/{images.write(f'_{index:03d}.jpg', partial(picture.save, quality=95)).name}"
            label = f"labels/{labels.write(f'_{index:03d}.png', partial(write_mask, mask)).name}"
            facts = {"patient": patient_of(groups[name][0]), "jaw": view.jaw}
            entries.append({"image": image, "label": label, **facts})
        return entries

    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(render, groups)


def write_datalist(
    entries: Sequence[Entry], path: Path, validation_patients: int, same_patient: Sequence[Sequence[str]] = ()
) -> Path:
    """Write a MONAI datalist that holds the last patients out, though never more than half of them.

    Returns its path, which is another if somebody's own list is in the way.

    Args:
        same_patient: groups of names that are one person, who then goes by the group's first name.
    """
    names = {name: group[0] for group in same_patient for name in group}
    entries = [{**entry, "patient": names.get(entry["patient"], entry["patient"])} for entry in entries]
    patients = sorted({entry["patient"] for entry in entries}, reverse=True)
    held_out = patients[: min(validation_patients, len(patients) // 2)]
    datalist = {
        "training": [entry for entry in entries if entry["patient"] not in held_out],
        "validation": [entry for entry in entries if entry["patient"] in held_out],
    }
    text = json.dumps(datalist, indent=1)
    return Ledger(path.with_suffix("")).write(path.suffix, lambda file: file.write_text(text, encoding="utf-8"))
