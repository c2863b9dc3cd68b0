"""A folder of scans to a data set: images, FDI masks and a datalist split by patient."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.masks import write_mask
from monai_dental.io.scans import read_scan
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.surroundings import PhotoBackdrop
from monai_dental.rendering.views import RenderOptions, render_view

Entry = dict[str, str]


def patient_of(scan: Path) -> str:
    """The file's name without its jaw: ``007_U.ply`` and ``007_lower.obj`` are patient ``007``."""
    return re.sub(r"[ _-](u|l|upper|lower)$", "", scan.stem, flags=re.IGNORECASE)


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

    A view depends only on the seed, the scan's name and the view's number.
    """

    def render(name: str) -> list[Entry] | InputError:
        try:
            cast = Cast.posed(read_scan(scans[name]))
        except InputError as error:
            return error
        entries = []
        for index in range(views):
            rng = np.random.default_rng([seed, zlib.crc32(name.encode()), index])
            picture, mask = render_view(cast, options, rng, backdrops)
            image, label = f"images/{name}_{index:03d}.jpg", f"labels/{name}_{index:03d}.png"
            with replacing(output_dir / image) as temporary:
                picture.save(temporary, quality=95)
            write_mask(mask, output_dir / label)
            entries.append({"image": image, "label": label, "patient": patient_of(scans[name]), "jaw": cast.jaw})
        return entries

    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(render, scans)


def write_datalist(
    entries: Sequence[Entry], path: Path, validation_patients: int, same_patient: Sequence[Sequence[str]] = ()
) -> None:
    """Write a MONAI datalist that holds the last patients out, though never more than half of them.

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
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(datalist, indent=1), encoding="utf-8")
