"""Which image each label in a folder is for. Every patient has an ``upper.jpg``, so the folders count too."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from monai_dental.errors import InputError
from monai_dental.io.exports.files import is_export, read_export
from monai_dental.io.exports.yolo import may_name_classes
from monai_dental.io.files import find_files, path_parts, shared_parts
from monai_dental.io.images.files import image_stem, is_image, unread_format
from monai_dental.io.passed_over import PassedOver

#: Folders that say what kind of file they hold, and not whose.
_KINDS = re.compile(r"(image|img|label|mask|annotation)s?")
_NO_IMAGE = "there is no image that it could label"

Folders = tuple[str, ...]
#: How well a label's place agrees with an image's. More is better.
Fit = tuple[int, ...]


def pair_labels(
    root: Path, label_key: Callable[[Path], str | None], passed_over: PassedOver
) -> dict[Path, dict[Path, str]]:
    """For each image, its label files, and the name by which each of them knows it.

    Args:
        label_key: for a file that labels one image, the stem of that image; for any other file, None.
    """
    files = find_files(root, lambda path: not may_name_classes(path), passed_over)
    exports = [path for path in files if is_export(path) and read_export(path)]
    stems = {path: stem for path in files if path not in exports and (stem := label_key(path)) is not None}
    images = _Images(root, [path for path in files if path not in stems and is_image(path)])
    labels: dict[Path, dict[Path, str]] = {path: {} for path in images.folders}
    for path, stem in stems.items():
        if image := images.labelled_by(path, stem):
            labels[image][path] = image.name
        else:
            passed_over.add(path, _NO_IMAGE)
    exported: dict[Path, dict[Path, str]] = defaultdict(dict)
    for path in exports:
        for image, name in images.listed_in(path, passed_over).items():
            exported[image][path] = name
    for path in sorted(set(files) - {*exports, *stems, *labels}):
        passed_over.add(path, unread_format(path) or "neither an image nor a label in a format that is read")
    return {image: own or exported[image] for image, own in labels.items()}


def _key(stem: str) -> str:
    """Label Studio writes a space in an upload's name as an underscore."""
    return "/".join(path_parts(stem)).replace(" ", "_")


def _whose(folders: Iterable[str]) -> Folders:
    return tuple(name for name in folders if not _KINDS.fullmatch(name))


class _Images:
    def __init__(self, root: Path, paths: Sequence[Path]) -> None:
        self._root = root
        self.folders = {path: self._place(path) for path in paths}
        self._all_folders = {name for folders in self.folders.values() for name in _whose(folders)}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._by_stem[_key(image_stem(path))].append(path)

    def _place(self, path: Path) -> Folders:
        return path_parts(path.parent.relative_to(self._root))

    def labelled_by(self, label: Path, stem: str) -> Path | None:
        """A label's folders may be named after raters, so only one that holds other images rules an image out."""
        place = self._place(label)
        return self._best(label, stem, place, self._all_folders.intersection(place))[0]

    def listed_in(self, export: Path, passed_over: PassedOver) -> dict[Path, str]:
        """The images that an export labels, each with the name that it has there."""
        found: dict[Path, list[tuple[Fit, str]]] = defaultdict(list)
        hints = path_parts(re.sub(r"[\W_]", "/", export.stem))  # As in instances_train.json.
        for name, drawing in {each.name: each for each in read_export(export)}.items():
            *folders, file = drawing.parts
            # A full path is from another computer, where the folders may have had other names.
            is_full = re.match(r"[/\\]|\w+:", drawing.path or name)
            binding = self._all_folders.intersection(folders) if is_full else _whose(folders)
            place = (*self._place(export), *folders)
            image, fit = self._best(export, image_stem(Path(file)), place, binding, hints, file)
            if image:
                found[image].append((fit, name))
            else:
                passed_over.add(f"{name} in {export}", _NO_IMAGE)
        for image, names in found.items():
            names.sort(reverse=True)
            if len(names) > 1 and names[0][0] == names[1][0]:
                raise InputError(f"{image} could be its {names[1][1]} or {names[0][1]}", export)
            for _, name in names[1:]:
                passed_over.add(f"{name} in {export}", _NO_IMAGE)
        return {image: names[0][1] for image, names in found.items()}

    def _best(
        self, label: Path, stem: str, place: Folders, binding: Collection[str], hints: Folders = (), file: str = ""
    ) -> tuple[Path | None, Fit]:
        """The image of that name whose folders are most like a place's.

        Args:
            binding: an image that lacks one of these folders, and has another in its stead, is somebody else's.
            hints, file: further names of folders, and the name with its suffix, which may settle a tie.
        """
        fits = {}
        for image in self._by_stem.get(_key(stem), ()):
            own = self.folders[image]
            if set(binding) <= set(own) or set(_whose(own)) <= {*place, *hints}:
                alike = shared_parts(own, place), len(set(own) & {*place, *hints})
                fits[image] = (_whose(own) == _whose(place), *alike, path_parts(image.name) == (file,))
        most = max(fits.values(), default=())
        best = [image for image, fit in fits.items() if fit == most]
        if len(best) > 1:
            raise InputError(f"it could be the label of {best[0]} or {best[1]}", label)
        return next(iter(best), None), most
