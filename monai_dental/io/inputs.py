"""Which files a batch takes, and the names that their outputs would like."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from os.path import isdir, isfile, realpath
from pathlib import Path

from monai_dental.io.dicom.media import is_dicomdir, is_unlisted, other_object
from monai_dental.io.files import find_files
from monai_dental.io.formats import CEPH_FORMATS, SOFTWARE, TEETH_FORMATS, WORKSPACE, WRAPPED_IMAGE
from monai_dental.io.images.files import image_stem, is_image, unread_format
from monai_dental.io.passed_over import PassedOver

_OWN_SUFFIXES = (
    *(TEETH_FORMATS[name] for name in ("mask", "nrrd", "nifti", "image", "dcm")),
    CEPH_FORMATS["dcm"],
    WRAPPED_IMAGE,
)


def input_image_stem(path: Path) -> str | None:
    """The stem of an image found in a folder; None for other files, and for pictures that this package made."""
    try:
        if not is_image(path) or path.name.endswith(_OWN_SUFFIXES) or other_object(path):
            return None
        with path.open("rb") as file:
            return None if f"tEXtSoftware\0{SOFTWARE}".encode() in file.read(256) else image_stem(path)
    except OSError:  # Reading it as an image will name the cause.
        return image_stem(path)


def _why_no_image(path: Path) -> str:
    if not is_image(path):
        return unread_format(path) or "not an image"
    if not path.name.endswith(_OWN_SUFFIXES) and (kind := other_object(path)):
        return f"DICOM, but no image: {kind}"
    return "this program's own output"


def gather_inputs(
    paths: Iterable[Path],
    output_dir: Path | None,
    stem_of: Callable[[Path], str | None] = input_image_stem,
    passed_over: PassedOver | None = None,
    why_not: Callable[[Path], str | None] = _why_no_image,
) -> dict[Path, Path]:
    """Each input file, once, and the stem that its outputs would like. Subfolders are mirrored in the output.

    A file named outright is always taken. Workspaces, and an output folder inside an input folder, are not searched.

    Args:
        stem_of: a wanted file's stem, or None for a file to pass over.
        passed_over: is told of the other files, where ``why_not`` gives a reason.
    """
    inputs: dict[str, tuple[Path, Path]] = {}
    output, passed_over = Path(realpath(output_dir)) if output_dir else None, passed_over or PassedOver()
    for path in paths:
        if not isdir(path):  # noqa: PTH112
            inputs.setdefault(realpath(path), (path, Path((isfile(path) and stem_of(path)) or path.stem)))  # noqa: PTH113
            continue
        inside = output if output and Path(realpath(path)) in output.parents else None
        files = find_files(path, bool, passed_over)
        discs = {file.parent: file for file in files if is_dicomdir(file.name)}
        for file in files:
            is_output = inside and Path(realpath(file)).is_relative_to(inside)
            if is_output or WORKSPACE in file.relative_to(path).parts[:-1]:
                continue
            stem, dicomdir = stem_of(file), next((discs[each] for each in file.parents if each in discs), None)
            if not stem:
                if reason := why_not(file):
                    passed_over.add(file, reason)
            elif dicomdir and is_image(file) and is_unlisted(file, dicomdir):
                passed_over.add(file, f"not listed in {dicomdir}; to use one, give its own path")
            else:
                inputs.setdefault(realpath(file), (file, file.relative_to(path).with_name(stem)))
    return dict(inputs.values())


def output_stems(inputs: Mapping[Path, Path], output_dir: Path, suffixes: Collection[str]) -> dict[Path, Path]:
    """Choose each input's output stem so that no output lands on another input's.

    Inputs that want the same stem keep their suffixes, as in ``x.png.json``; if that is not enough, they are numbered.

    Args:
        inputs: for each input file, the stem that it would like, relative to ``output_dir``.
    """
    taken: set[str] = set()
    wanted = Counter(str(stem).casefold() for stem in inputs.values())  # Some file systems ignore case.
    stems = {}
    for source, stem in inputs.items():
        for attempt in count(int(wanted[str(stem).casefold()] > 1)):
            name = stem.name if attempt == 0 else source.name if attempt == 1 else f"{source.name}-{attempt}"
            stems[source] = output_dir / stem.with_name(name)
            files = {f"{stems[source]}{suffix}".casefold() for suffix in suffixes}
            if not files & taken:
                taken |= files
                break
    return stems
