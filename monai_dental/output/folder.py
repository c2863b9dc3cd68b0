"""An output folder as a whole: one command at a time, and no name left in it after an anonymous run."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from monai_dental import ranks
from monai_dental.anatomy.images import ImageInfo
from monai_dental.errors import InputError
from monai_dental.io.files import remove_partial_files
from monai_dental.io.formats import NAMELESS_SUFFIXES
from monai_dental.io.ledger import FOLDER, Ledger
from monai_dental.output.saving import report_ledger
from monai_dental.records.result_folders import result_stems, stored_under
from monai_dental.records.unrecorded import open_ledger

logger = logging.getLogger(__name__)


@contextmanager
def writing_to(folder: Path, stems: Collection[Path] = ()) -> Iterator[None]:
    """Wait until no other command writes to a folder, and clear away what a killed one left beside these stems."""
    lock = FileLock(folder / FOLDER / ".lock")
    if ranks.rank() == 0:
        (folder / FOLDER).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            logger.warning("Waiting for another command that is writing to %s", folder)
            lock.acquire()
        places = {folder, *(stem.parent for stem in stems)}
        remove_partial_files([*places, *(each / FOLDER for each in places)])
    try:
        ranks.gather([None])
        yield
    finally:
        lock.release()


def check_anonymous(folder: Path, images: Sequence[ImageInfo], sources: Mapping[Path, Path] | None = None) -> None:
    """Raise ``InputError`` if a folder has a file on one of these images that may name anybody.

    Those are files that a person edited, or that another command wrote.

    Args:
        sources: the inputs by their results' stems. A result for what one of them held earlier counts too.
    """
    hashes = {each for image in images for each in (image.sha256, image.fingerprint) if each}
    ledgers, stems = [], sources or {}
    files = {Path(os.path.realpath(path)) for path in stems.values()}
    for ledger in map(open_ledger, result_stems(folder)):
        found = stored_under(ledger)
        is_for_one = found and hashes & {found.image.sha256, found.image.fingerprint}
        if is_for_one or ledger.stem in stems or files.intersection(ledger.located("source")):
            ledgers.append(ledger)
    for place in {folder, *(each.parent for each in folder.rglob(FOLDER))}:
        for ledger in (Ledger(place / "summary"), *(report_ledger(place / name) for name in ("case", "compare"))):
            about = ledger.subject.get("images", hashes if place == folder else ())  # Version 0.2.0 did not note them.
            ledgers += [ledger] * bool(hashes.intersection(about))
    if named := sorted({str(path) for ledger in ledgers for path in _named(ledger)}):
        listed = ", ".join(named[:5]) + f" and {len(named) - 5} more" * (len(named) > 5)
        raise InputError(
            f"the folder is not anonymous, since edited files and other commands' are kept: {listed}. "
            "Move them away, or choose an empty folder"
        )


def _named(ledger: Ledger) -> list[Path]:
    files = ledger.files()
    if ledger.subject.get("task") or stored_under(ledger):  # An edited file is in no ledger that was made after it.
        files += [path for suffix in (".json", ".mrk.json", ".pdf") if (path := ledger.file(suffix)).is_file()]
    return [path for path in files if not (path.name.endswith(NAMELESS_SUFFIXES) or ledger.origin(path).anonymous)]
