"""The results that lie in a folder, and which image each is for."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import Result
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.formats import CEPH_FORMATS, CORRECTABLE, MASK_SUFFIXES, WORKSPACE
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.io.ledger import FOLDER, Ledger
from monai_dental.io.result_json import is_report, read_result, stored_result
from monai_dental.records.corrections import corrected_files
from monai_dental.records.damage import Damage
from monai_dental.records.identity import Identity
from monai_dental.records.index import file_version
from monai_dental.records.unrecorded import open_ledger


@dataclass(frozen=True)
class StoredResult:
    """The files under one stem. ``image`` has as much as they tell of it, and ``version`` changes with them."""

    stem: Path
    task: TaskName
    image: ImageInfo
    version: object = None


def stored_under(ledger: Ledger, damage: Damage | None = None) -> StoredResult | None:
    """By the ledger, or else by the JSON or, if that is damaged, by the markups beside it."""
    if ledger.recorded:
        if (task := ledger.subject.get("task")) not in tuple(TaskName):
            return None
        image = ImageInfo(sha256=ledger.subject.get("sha256"), fingerprint=ledger.subject.get("fingerprint"))
        return StoredResult(ledger.stem, TaskName(task), image)
    result: Result | None = stored_result(path := ledger.file(".json"))
    if not result and path.is_file() and not is_report(path) and b'"format_version"' in path.read_bytes()[:100]:
        with (Damage() if damage is None else damage).noted(path):
            read_result(path)
        with suppress(InputError):
            result = read_annotation(ledger.file(CEPH_FORMATS["mrk"])).result
        if not result and any(ledger.file(suffix).is_file() for suffix in MASK_SUFFIXES):
            return StoredResult(ledger.stem, TaskName.TEETH, ImageInfo())
    return StoredResult(ledger.stem, result.task, result.image) if result else None


def result_stems(folder: Path) -> Iterator[Path]:
    """Each stem in a folder and its subfolders that may be a result's."""
    for parent, folders, files in os.walk(folder):
        with suppress(OSError):
            files += os.listdir(Path(parent, FOLDER)) if FOLDER in folders else []  # noqa: PTH208
        folders[:] = sorted(name for name in folders if name[0] != "." and name != WORKSPACE)
        names = {name.removesuffix(".json") for name in files if name.endswith(".json") and name[0] != "."}
        others = (name for name in sorted(names) if name.rpartition(".")[0] not in names or not _is_part(name))
        yield from (Path(parent, name) for name in others)


def _is_part(name: str) -> bool:
    return name.rpartition(".")[2].rstrip("0123456789") in ("mrk", "new")


class ResultFolders:
    """The results in some folders that a person has corrected. Each is looked at again only when its files change."""

    def __init__(self, folders: Sequence[Path], damage: Damage) -> None:
        self._folders, self._damage = folders, damage
        self._seen: dict[Path, tuple[object, StoredResult | None]] = {}
        self._corrected: dict[str, list[StoredResult]] = {}

    def refresh(self) -> None:
        seen, stems = {}, (each for folder in self._folders for each in result_stems(folder))
        for stem in {each.absolute(): each for each in stems}.values():
            with self._damage.noted(stem):
                version, last = files_version(stem), self._seen.get(stem)
                seen[stem] = last if last and last[0] == version else (version, self._if_corrected(stem, version))
        corrected = defaultdict(list)
        for result in filter(None, (result for _, result in seen.values())):
            # One that does not name its image, as in 0.1.0, must lie beside it.
            for key in {result.image.sha256, result.image.fingerprint} - {None} or {os.path.realpath(result.stem)}:
                corrected[str(key)].append(result)
        self._seen, self._corrected = seen, dict(corrected)

    def _if_corrected(self, stem: Path, version: object) -> StoredResult | None:
        found = stored_under(Ledger(stem), self._damage)
        return replace(found, version=version) if found and corrected_files(open_ledger(stem), found.task) else None

    @property
    def any(self) -> bool:
        return bool(self._corrected)

    def of(self, image: Identity, path: Path | None = None) -> list[StoredResult]:
        beside = map(os.path.realpath, (path, path.with_suffix(""))) if path and self._corrected else ()
        keys = filter(None, (image.sha256, image.fingerprint, *beside))
        return list({each.stem: each for key in keys for each in self._corrected.get(key, ())}.values())


def files_version(stem: Path) -> list[str]:
    """Changes with each file of a result that a person can correct."""
    versions = []
    for name in (f"{stem}{mark}{suffix}" for each in CORRECTABLE.values() for suffix in each for mark in ("", ".new")):
        with suppress(FileNotFoundError):
            versions.append(file_version(os.stat(name)))  # noqa: PTH116
    return versions
