"""Putting a run's result into a folder that may hold earlier results, corrections and other people's files."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from monai_dental import __version__
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.anatomy.task_names import TaskName
from monai_dental.io.files import file_digest, short_hash
from monai_dental.io.formats import FORMATS
from monai_dental.io.images.files import image_stem
from monai_dental.io.landmarks.annotations import annotation_stem
from monai_dental.io.ledger import Ledger, Origin
from monai_dental.io.result_json import result_content, stored_result
from monai_dental.output.presenting import Presentation
from monai_dental.output.saving import suffixes_of, write_files
from monai_dental.records.corrections import Correction, Propose
from monai_dental.records.identity import Header
from monai_dental.records.records import Records
from monai_dental.records.result_folders import stored_under
from monai_dental.records.unrecorded import looks_alike, open_ledger


@dataclass(frozen=True)
class Draft:
    """A result that is yet to be made and written.

    Attributes:
        sources: the inputs that it comes from, the main one first.
        stem: where it goes, unless that name is taken by something else.
        earlier: the ledger of its earlier files, if there are any.
        recipe: all that it follows from.
        correction: the one that it is made from, if any.
    """

    image: ImageInfo
    result: Propose
    sources: Sequence[Path]
    stem: Path
    earlier: Ledger | None
    recipe: object
    correction: Correction | None = None
    notes: Sequence[str] = ()

    def origin(self, presentation: Presentation) -> Origin:
        recipe = short_hash(self.recipe, presentation, __version__)
        base, files = (self.correction.base, self.correction.files) if self.correction else (None, ())
        return Origin(recipe, base, presentation.anonymous, tuple(map(file_digest, files)))


@dataclass
class Filed:
    """A result as it now stands under ``stem``, and lines that tell the user what was kept."""

    result: Result
    stem: Path
    notes: list[str] = field(default_factory=list)


def draft_for(
    header: Header,
    picture: Image | None,
    task: TaskName,
    source: Path,
    stem: Path,
    records: Records,
    given: Sequence[Facts],
    find: Callable[[Facts], Result],
    norms: Path | None = None,
    settings: object = None,
) -> Draft:
    """An image's result: a person's correction, wherever that is kept, or else what ``find`` gives.

    Args:
        given: what the options and a manifest say of it.
        settings: all else that changes the result.
    """
    earlier = earlier_files(
        task, header.info, [source], stem, lambda: find(records.about(header.identity, *given).facts)
    )
    current = records.current(header, task, given, find, source, earlier)

    @cache
    def result() -> Result:
        found = current.result(lambda: find(current.facts), norms)
        return replace(found, picture=picture, image_path=picture.path if picture else source)

    marks = current.correction and content_of(result())
    recipe = header.identity.sha256, header.info.name, current.facts, current.warnings, marks, settings
    return Draft(header.info, result, [source], stem, earlier, recipe, current.correction, current.notes)


def content_of(result: Result) -> object:
    mask = result.mask if isinstance(result, TeethResult) else None
    return result_content(result), mask is not None and hashlib.sha256(mask.tobytes()).hexdigest()


def earlier_files(
    task: TaskName, image: ImageInfo, sources: Sequence[Path], stem: Path, propose: Propose
) -> Ledger | None:
    """The ledger of the files that an input has in the output folder, if it has any."""
    ledgers = map(open_ledger, _stems(stem, sources[0], image))
    return next((each for each in ledgers if _holds(each, task, image, sources, propose)), None)


def already_done(draft: Draft, formats: Collection[str], presentation: Presentation) -> Filed | None:
    """The earlier result, if each of its files is there and would come out the same."""
    if not (ledger := draft.earlier) or not (result := stored_result(ledger.place(".json"))):
        return None
    suffixes = _to_write(draft, ledger, {name: FORMATS[result.task][name] for name in formats})
    recipe = draft.origin(presentation).recipe
    if all(ledger.origin(ledger.place(suffix)).recipe == recipe for suffix in suffixes.values()):
        return Filed(result, ledger.stem, list(draft.notes))
    return None


def file_result(draft: Draft, formats: Collection[str], presentation: Presentation) -> Filed:
    """Write a result over its earlier files or, if it has none, under a name that is free."""
    result, source, stem = presentation(draft.result()), draft.sources[0], draft.stem
    filed = Filed(result, stem, list(draft.notes))
    if ledger := draft.earlier:
        formats = {*formats, *(_formats_there(result, ledger) if presentation.anonymous else ())}
    suffixes = suffixes_of(result, formats)
    if ledger is None:
        ledgers = list(map(open_ledger, _stems(stem, source, draft.image)))
        usable = (each for each in ledgers if each.stem.name != _plain(source) or each.stem == stem)
        ledger = next((each for each in usable if _is_free(each, (".json", *suffixes.values()))), ledgers[-1])
        if ledger.stem != stem:
            filed.notes.append(f"Other files are named {stem}.*, so the results for {source} are {ledger.stem.name}.*")
    filed.notes += _outdated(result, ledger, suffixes)
    suffixes = _to_write(draft, ledger, suffixes)
    written = write_files(result, ledger, suffixes, source, draft.origin(presentation))
    filed.notes += filter(None, map(ledger.detour, suffixes.values(), written))
    return replace(filed, stem=ledger.stem)


def _to_write(draft: Draft, ledger: Ledger, suffixes: dict[str, str]) -> dict[str, str]:
    """A correction needs no second copy of itself, but the JSON also holds the measurements that follow from it."""
    files = (*draft.sources, *(draft.correction.files if draft.correction else ()))
    kept = {os.path.realpath(path) for path in files if not ledger.may_write(path)}
    return {
        name: suffix
        for name, suffix in suffixes.items()
        if name in ("json", "png") or os.path.realpath(ledger.file(suffix)) not in kept
    }


def _outdated(result: Result, ledger: Ledger, formats: Collection[str]) -> list[str]:
    """A line on an earlier run's files in other formats, if they will disagree with the JSON."""
    left = [name for name in _formats_there(result, ledger) if name not in formats]
    earlier = stored_result(ledger.place(".json")) if left and "json" in formats else None
    if not earlier or result_content(earlier) == result_content(result):
        return []
    return [f"The result {ledger.stem} has changed, and its earlier files are out of date: {', '.join(left)}."]


def _formats_there(result: Result, ledger: Ledger) -> list[str]:
    """Those that an earlier run wrote, and that can be written again."""
    there = [name for name, suffix in FORMATS[result.task].items() if ledger.is_unedited(ledger.place(suffix))]
    return [name for name in there if name != "image" and (name != "dcm" or result.picture)]


def _plain(source: Path) -> str:
    return annotation_stem(source) or image_stem(source)


def _stems(stem: Path, source: Path, image: ImageInfo) -> Iterator[Path]:
    """The names that an input's results may go by. The last is its own."""
    mark = (image.sha256 or hashlib.sha256(os.fsencode(os.path.realpath(source))).hexdigest())[:8]
    return map(stem.with_name, dict.fromkeys([stem.name, _plain(source), source.name, f"{source.name}-{mark}"]))


def _holds(ledger: Ledger, task: TaskName, image: ImageInfo, sources: Sequence[Path], propose: Propose) -> bool:
    """Whether a stem's files are results for this input."""
    if not (found := stored_under(ledger)) or found.task != task:
        return False
    if (same := found.image.is_same(image)) is not None:
        return same
    own = {*ledger.located("source"), Path(os.path.realpath(ledger.file(".json")))}
    if own & {Path(os.path.realpath(path)) for path in sources}:
        return True
    stored = stored_result(ledger.file(".json"))
    return bool(stored and stored.model and looks_alike(stored, propose()))


def _is_free(ledger: Ledger, suffixes: Collection[str]) -> bool:
    return not ledger.files() and all(ledger.may_write(ledger.file(suffix)) for suffix in suffixes)
