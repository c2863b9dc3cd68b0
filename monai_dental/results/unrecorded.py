"""Telling from their content which files are ours and unedited, where there is no ledger.

Version 0.1.0 kept none, and a copy of a folder may lack its hidden one.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from monai_dental.anatomy.results import Result
from monai_dental.errors import InputError
from monai_dental.io.results.formats import SOFTWARE
from monai_dental.io.results.ledger import Ledger
from monai_dental.io.results.result_json import is_result, read_result, result_content
from monai_dental.tasks import task_of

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


def stored_result(path: Path) -> Result | None:
    """The result in a file, if it is one of our JSONs and can be read."""
    with suppress(InputError):
        return read_result(path) if is_result(path) else None
    return None


def looks_alike(stored: Result, fresh: Result) -> bool:
    """Whether a result that does not name its image has the points, or the teeth, of a fresh one."""
    sizes = {(each.image.width, each.image.height) for each in (stored, fresh)}
    old, new = (task_of(result).marks(result) for result in (stored, fresh))
    gaps = [np.hypot(*np.subtract(old[key], new[key])) for key in old.keys() & new.keys()]
    return len(sizes) == 1 and len(gaps) > 2 and bool(np.median(gaps) < 0.004 * (fresh.image.width or 0))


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
    task = task_of(result)
    agreeing = task.agreeing(result, present(*dict.fromkeys((".json", *task.correctable))))
    yield from (file for file in agreeing if as_written or file != path)
