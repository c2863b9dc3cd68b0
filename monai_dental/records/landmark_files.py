"""The files that a folder holds for one film, and the landmarks that they come to together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from glob import escape
from pathlib import Path

from monai_dental.analysis.corrected import corrected_landmarks
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import CephResult, Landmark
from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.formats import LANDMARK_SUFFIXES, MASK_SUFFIXES
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.inputs import input_image_stem
from monai_dental.io.landmarks.annotations import Annotation, annotation_stem, read_annotation
from monai_dental.io.ledger import Ledger
from monai_dental.io.result_json import is_report, is_result, stored_result
from monai_dental.records.unrecorded import open_ledger


def result_stem(path: Path) -> Path:
    """The stem that a landmark file goes by. Beside the result ``x.json``, that of ``x.mrk.json.json`` is ``x``."""
    stem = written_stem(path)
    return written_stem(stem) if annotation_stem(stem) and is_result(Path(f"{written_stem(stem)}.json")) else stem


def _picture(path: Path) -> tuple[str | None, str | None]:
    with suppress(InputError):
        image = read_annotation(path).result.image
        return image.fingerprint, image.name
    return None, None


def group_by_film(files: Iterable[Path]) -> dict[Path, list[Path]]:
    """The landmark files of each film, under the one that stands for them: its result's JSON, where that is given.

    A file belongs to the result whose stem it has or, under any other name, to the one for the picture that it names.
    """
    files = list(files)
    results = {path: _picture(path) for path in files if path == Path(f"{result_stem(path)}.json") and is_result(path)}
    groups = defaultdict(list)
    for path in files:
        stem = result_stem(path)
        picture = results.get(path) or ((None, None) if path.suffix == ".dcm" else _picture(path))
        namesake = Path(f"{stem}.json")
        fitting = [namesake] if namesake in results and len({picture[0], results[namesake][0]} - {None}) < 2 else []
        if not fitting and picture[0]:
            fitting = [each for each, its in results.items() if its == picture]
            fitting = [each for each in fitting if each.parent == path.parent] or fitting
        if stem in files and is_result(path) and not picture[0]:  # It was made from that file.
            fitting = [stem]
        groups[fitting[0] if len(fitting) == 1 else path].append(path)
    return dict(groups)


def files_of_result(path: Path) -> list[Path]:
    """A file and, if it is a result's JSON, the others in its folder that ``analyze`` would take for the same film."""
    if not is_result(path):
        return [path]
    beside = (each for each in path.parent.iterdir() if each.name.endswith(LANDMARK_SUFFIXES) and not is_report(each))
    groups = group_by_film(each for each in beside if each.is_file() and not each.name.startswith("."))
    return [path, *(each for group in groups.values() if path in group for each in group if each != path)]


def with_one_base(files: Sequence[Path]) -> Sequence[Path]:
    """Those that were written from the same saved label as the last edited one. The others show another version."""
    ledgers = {stem: Ledger(stem) for stem in set(map(written_stem, files))}
    bases = {path: ledger.base(path) for path in files if path in (ledger := ledgers[written_stem(path)]).files()}
    if len(set(bases.values())) < 2:
        return files
    last = max(bases, key=lambda path: (not ledgers[written_stem(path)].is_unedited(path), path.stat().st_mtime_ns))
    return [path for path in files if bases.get(path, bases[last]) == bases[last]]


def read_together(files: Sequence[Path], image: ImageInfo | None = None) -> Annotation:
    """One film's files as one annotation: the model's result, with each correction laid over it in turn."""
    if len(files := with_one_base(files)) == 1:
        return _read(files[0], image)
    files = sorted(files, key=lambda path: path.stat().st_mtime_ns)
    ledgers = {stem: open_ledger(stem) for stem in set(map(written_stem, files))}
    edited = [path for path in files if not ledgers[written_stem(path)].is_unedited(path)]
    results = {path: result for path in files if isinstance(result := stored_result(path), CephResult)}
    # Of our unedited files, only the newest JSON can say anything that the others do not: what the model found.
    own = [path for path in results if path not in edited and (results[path].model or not edited)][-1:]
    stated = [result for result in results.values() if result.model or not own][-1:]
    if not own and stated and stated[0].model and not any(each.placed_by for each in stated[0].landmarks):
        # The JSON was edited, and 0.1.0's does not tell where.
        own = [path for path in files if path not in edited and path.suffix != ".dcm"][-1:]
    if image is None and stated and stated[0].image.width:
        image = stated[0].image
    annotations = [_read(path, image) for path in own + edited or files[-1:]]
    if len(annotations) == 1 and not stated:
        return annotations[0]
    base = stated[0] if stated else annotations[0].result
    landmarks = reduce(corrected_landmarks, (each.result.landmarks for each in annotations))
    warnings = tuple(dict.fromkeys(warning for each in annotations for warning in each.result.warnings))
    corrected = base.corrected or (bool(base.model and edited) and _lacks_a_point(landmarks, files))
    return Annotation(replace(base, landmarks=landmarks, warnings=warnings, corrected=corrected))


def _lacks_a_point(landmarks: Sequence[Landmark], files: Sequence[Path]) -> bool:
    """Whether one of the files has a point that a person removed from another."""
    known = set[str]()
    for path in files:
        with suppress(InputError):
            known |= {each.id for each in read_annotation(path).result.landmarks}
    return not known <= {each.id for each in landmarks}


def written_stem(path: Path) -> Path:
    """The stem under which we would have written a file."""
    of_mask = next((path.name.removesuffix(suffix) for suffix in MASK_SUFFIXES if path.name.endswith(suffix)), None)
    return path.with_name(re.sub(r"(?<=.)\.new\d*$", "", of_mask or annotation_stem(path) or path.stem))


def _read(path: Path, image: ImageInfo | None) -> Annotation:
    annotation = read_annotation(path, image.name if image else None)
    with reading(path, "landmarks"):
        return Annotation(annotation.on_image(image)) if image else annotation


def find_film(result: Path, folder: Path | None = None) -> Path | None:
    """The picture that a result was made from: in the given folder, where it was then, or near the result."""
    try:
        stated = read_annotation(result).result.image
    except InputError:
        return None
    for path in _places(written_stem(result), stated, folder):
        with suppress(InputError):
            seen = read_image(path).info
            fits = stated.width is None or (stated.width, stated.height) == (seen.width, seen.height)
            if fits and stated.is_same(seen) is not False:
                return path
    return None


def _places(stem: Path, stated: ImageInfo, folder: Path | None) -> Iterator[Path]:
    name, here = escape(Path(stated.name).name if stated.name else image_stem(stem)), stem.absolute().parent
    name += "" if stated.name else ".*"
    if stated.fingerprint:
        yield from open_ledger(stem).located("image")
        yield from folder.rglob(name) if folder else ()
        for near in (here, *here.parents[:3]):
            with suppress(OSError):
                yield from (*near.glob(name), *near.glob(f"*/{name}"), *near.glob(f"*/{escape(here.name)}/{name}"))
        yield from here.glob(f"{escape(stem.name)}.image.*")
        return
    # With no hash to check, only a lone picture of that name will do, and only where a person would expect it.
    found = folder.rglob(name) if folder else here.glob(name) if stated.width else ()
    namesakes = [path for path in found if path.is_file() and stem.name in (input_image_stem(path), path.name)]
    yield from namesakes if len(namesakes) == 1 else ()
