"""CL-Detection 2023 as it is distributed: all films in one MetaImage stack, and all their points in one JSON."""

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image

from monai_dental.anatomy.landmarks import CL2023_LANDMARKS
from monai_dental.errors import InputError
from monai_dental.io.files import cache_folder, file_digest, find_files, reading, replacing
from monai_dental.io.images.metaimage import header_and_pixels, itk_image
from monai_dental.io.images.pixels import to_8_bits

Points = dict[str, complex]


def first_word(path: Path) -> str:
    """``train``, for both ``train_stack.mha`` and ``train-gt.json``."""
    return re.split(r"[-_ .]", path.name.casefold())[0]


def find_stacks(root: Path) -> dict[Path, Path]:
    """Each stack in a folder, with its JSON. ``root`` may also be one of the two, with the other beside it."""
    folder = root.parent if root.suffix.lower() == ".mha" or _lists_points(root) else root
    stacks = find_files(folder, lambda path: path.suffix.lower() == ".mha") if folder.is_dir() else []
    # The download also has a small JSON for each film, which repeats the large one.
    tables = sorted(find_files(folder, _lists_points) if stacks else (), key=lambda path: -path.stat().st_size)
    pairs = {}
    for stack in stacks:
        if fitting := [path for path in tables if first_word(path) == first_word(stack)] or tables * (len(stacks) == 1):
            pairs[stack] = root if root in fitting else fitting[0]
    return {stack: table for stack, table in pairs.items() if root in (folder, stack, table)}


def _lists_points(path: Path) -> bool:
    if not (path.suffix.lower() == ".json" and path.is_file()):
        return False
    with path.open("rb") as file:
        return bool(re.search(rb'"Multiple points"|"point"\s*:\s*\[', file.read(4096)))


def read_stack_points(path: Path) -> tuple[dict[int, Points], dict[int, float]]:
    """For each film, counted from 1: its points as x + iy, and its mm per pixel if that is given."""
    films: dict[int, Points] = defaultdict(dict)
    spacings, ids = {}, dict(enumerate(CL2023_LANDMARKS, 1))
    with reading(path, "CL-Detection's points"):
        for each in json.loads(path.read_bytes())["points"]:
            (x, y, film), id_ = each["point"], ids.get(int(each["name"]))
            if id_ is None or id_ in films[int(film)]:
                cause = "is given twice" if id_ else f"is not one of 1 to {len(ids)}"
                raise InputError(f"point {each['name']} of film {film} {cause}")
            films[int(film)][id_] = complex(float(x), float(y))
            if "scale" in each:
                spacings[int(film)] = float(each["scale"])
    for p in films.values():  # The published labels swap menton and gnathion on many films. Menton is the rear one.
        if {"Me", "Gn", "Go"} <= p.keys() and abs(p["Me"] - p["Go"]) > abs(p["Gn"] - p["Go"]):
            p["Me"], p["Gn"] = p["Gn"], p["Me"]
    return dict(films), spacings


def unpacked_films(stack: Path) -> dict[int, Path]:
    """The stack's films as PNGs in the user's cache, without the black that pads them to the right and below."""
    with reading(stack, "a stack of films"):
        folder = cache_folder() / "stacks" / file_digest(*header_and_pixels(stack))[:16]
        if not (folder / "count").is_file():
            import itk

            whole = itk_image(stack)
            films = itk.array_view_from_image(whole).reshape(
                -1, *reversed(list(itk.size(whole))[:2]), whole.GetNumberOfComponentsPerPixel()
            )
            for number, film in enumerate(films[..., 0], 1):
                rows, columns = (np.flatnonzero(film.any(axis)).max(initial=0) + 1 for axis in (1, 0))
                with replacing(folder / f"{number:03d}.png") as temporary:
                    PIL.Image.fromarray(to_8_bits(np.array(film[:rows, :columns]))).save(temporary, compress_level=1)
            with replacing(folder / "count") as temporary:
                temporary.write_text(str(len(films)), "utf-8")
        return {number: folder / f"{number:03d}.png" for number in range(1, int((folder / "count").read_text()) + 1)}
