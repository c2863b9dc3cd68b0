"""Telling from their content which files are ours and unedited, where there is no ledger.

Version 0.1.0 kept none, and a copy of a folder may lack its hidden one.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.measurements import FORMULAS, REDEFINED
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.errors import InputError
from monai_dental.io.formats import CORRECTABLE, SOFTWARE
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.io.ledger import Ledger
from monai_dental.io.result_json import result_content, stored_result
from monai_dental.io.teeth.labels import read_saved_mask

_NAME = SOFTWARE.encode()
#: A program that saves one of these again puts its own name there, or adds to the end.
_SIGNATURES: dict[str, Callable[[bytes], bool]] = {
    ".png": lambda data: b"tEXtSoftware\0" + _NAME in data[:256] and data[-8:-4] == b"IEND",
    ".pdf": lambda data: b"(%s)" % _NAME in data and b"(Matplotlib" in data and data.find(b"%%EOF") == len(data) - 6,
    ".image.nrrd": lambda data: b"pynrrd" in data[:256],
    **dict.fromkeys((".sr.dcm", ".seg.dcm", ".image.dcm"), lambda data: b"LO\x0c\0" + _NAME in data[:2048]),
}


def open_ledger(stem: Path) -> Ledger:
    """The ledger of a result's files."""
    return Ledger(stem, _unedited)


def looks_alike(stored: Result, fresh: Result) -> bool:
    """Whether a result that does not name its image has the points, or the teeth, of a fresh one."""
    sizes = {(each.image.width, each.image.height) for each in (stored, fresh)}
    old, new = map(_places, (stored, fresh))
    gaps = [np.hypot(*np.subtract(old[key], new[key])) for key in old.keys() & new.keys()]
    return len(sizes) == 1 and len(gaps) > 2 and bool(np.median(gaps) < 0.004 * (fresh.image.width or 0))


def _places(result: Result) -> dict[object, tuple[float, float]]:
    if isinstance(result, TeethResult):
        return {each.fdi: each.centroid for each in result.teeth}
    return {each.id: (each.x, each.y) for each in result.landmarks}


def _unedited(stem: Path) -> Iterator[Path]:
    def present(*suffixes: str) -> list[Path]:
        return [path for suffix in suffixes if os.path.isfile(path := Path(f"{stem}{suffix}"))]  # noqa: PTH113

    yield from (
        path for suffix, is_ours in _SIGNATURES.items() for path in present(suffix) if is_ours(path.read_bytes())
    )
    if (result := stored_result(path := Path(f"{stem}.json"))) is None:
        return
    content = json.loads(text := path.read_text("utf-8"))
    as_written = text == json.dumps(content, indent=1) + "\n" and content.keys() <= result_content(result).keys()
    # A point that was moved is marked as a person's only on reading.
    marked = [each.get("placed_by") for each in result_content(result).get("landmarks", ())]
    as_written &= [each.get("placed_by") for each in content.get("landmarks", ())] == marked
    files = present(*dict.fromkeys((".json", *CORRECTABLE[result.task])))
    agreeing = _agreeing_masks(result, files) if isinstance(result, TeethResult) else _agreeing_points(result, files)
    yield from (file for file in agreeing if as_written or file != path)


def _agreeing_points(result: CephResult, files: Sequence[Path]) -> list[Path]:
    """Files that give the stored measurements and yet differ do not show which of them was edited."""
    found = {path: points for path in files if (points := _points_that_measure(path, result))}
    return list(found) if len(set(found.values())) == 1 else []


def _points_that_measure(path: Path, result: CephResult) -> tuple | None:
    """A file's points, if they give the result's measurements."""
    with suppress(InputError):
        landmarks = read_annotation(path).result.landmarks
        again = add_analysis(replace(result, landmarks=landmarks))
        values = {each.id: each.value for each in again.measurements}  # There may be more than when it was stored.
        repeatable = (each for each in result.measurements if each.id in FORMULAS.keys() - REDEFINED)
        if all(values.get(each.id) == each.value for each in repeatable):
            return tuple((each.id, round(each.x, 2), round(each.y, 2)) for each in landmarks)
    return None


def _agreeing_masks(result: TeethResult, files: Sequence[Path]) -> list[Path]:
    masks = [path for path in files if path.suffix != ".json"]
    agreeing = [path for path in masks if _has_the_teeth(path, result)]
    return [path for path in files if path in agreeing or (path not in masks and (agreeing or not masks))]


def _has_the_teeth(path: Path, result: TeethResult) -> bool:
    with suppress(InputError):
        areas = np.bincount(read_saved_mask(path, result.image).ravel())
        found = {fdi: areas[fdi] for fdi in areas.nonzero()[0] if fdi}
        return {each.fdi: each.area_px for each in result.teeth} == found
    return False
