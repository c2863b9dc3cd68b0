"""Which correction stands for an image, and the result that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.corrected import same_marks
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notices import Notice, forced_warning
from monai_dental.anatomy.results import Result
from monai_dental.io.files import file_digest
from monai_dental.records.corrections import Correction, Propose
from monai_dental.records.identity import Header
from monai_dental.records.landmark_files import written_stem
from monai_dental.records.unrecorded import open_ledger


@dataclass(frozen=True)
class Current:
    """What stands for an image.

    Attributes:
        correction: a person's marks, which outrank the model's.
        warnings: for the result.
        notes: for whoever runs the command. Unlike warnings, they name files and people.
        disputed: the edited files that disagree with the correction, and are not yet among the image's versions.
        entered: the key of the patient in whose visit a person put it.
    """

    header: Header
    facts: Facts
    correction: Correction | None
    warnings: tuple[Notice, ...] = ()
    notes: tuple[str, ...] = ()
    disputed: tuple[Correction, ...] = ()
    entered: str | None = None

    def is_of_another(self, other: "Current") -> bool:
        """Namesakes who were entered apart are two patients."""
        return len({self.entered, other.entered} - {None}) > 1 or self.facts.is_another(other.facts)

    def marks(self, propose: Propose) -> Result:
        """The correction, on the file that now holds its image, or else the model's result."""
        if not self.correction:
            return propose()
        marks = self.correction.marks
        warnings = (*forced_warning(marks.refusal), *self.header.warnings)
        image, checked = _calibrated_like(self.header.info, marks.given_image), bool(self.correction.label)
        return replace(marks, image=image, warnings=warnings, checked=checked or marks.checked)

    def result(self, propose: Propose, norms: Path | None = None) -> Result:
        return self.finished(self.marks(propose), norms)

    def finished(self, marks: Result, norms: Path | None = None) -> Result:
        return analysed(replace(marks, warnings=(*self.warnings, *marks.warnings)), self.facts, norms)


def _calibrated_like(image: ImageInfo, earlier: ImageInfo) -> ImageInfo:
    if not earlier.spacing_mm or (image.spacing_mm and earlier.spacing_source not in ("user", "ruler")):
        return image
    scale = {key: getattr(earlier, key) for key in ("spacing_mm", "spacing_source", "pixel_aspect", "life_size")}
    return replace(image, **scale)


def weigh(
    saved: Correction | None, versions: Sequence[Correction], edits: Sequence[Correction]
) -> tuple[Correction | None, list[Correction], list[str]]:
    """The correction that stands, the new ones that dispute it, and a line on each edited file that is not used.

    An edited file stands if it was made from the ``saved`` label, or there is none. Else the label does.
    """
    standing, disputed, notes = saved, [], []
    for edit, edited in _outstanding(edits):
        if standing and same_marks(edit.marks, standing.marks):
            standing = replace(standing, files=(*standing.files, *edited), base=edit.base if edited else standing.base)
            continue
        is_new = not any(same_marks(edit.marks, each.marks) for each in versions)
        if is_new and builds_on(edit, standing):
            standing = edit
        elif edited and (edit.marks.corrected or not standing):
            disputed += [edit] * is_new
            used = standing and (standing.label.folder if standing.label else standing.files[0])
            why = f"disagrees with the one in {used}, which is used" if used else "was withdrawn, and is not used"
            notes += [f"The correction in {path} {why}." for path in edited]
    return standing, disputed, notes


def _outstanding(edits: Sequence[Correction]) -> list[tuple[Correction, list[Path]]]:
    """Each with its edited files, and our unedited copies last. One whose copy was edited further is left out."""
    ledgers = {path: open_ledger(written_stem(path)) for each in edits for path in each.files}
    edited = [path for path, ledger in ledgers.items() if not ledger.is_unedited(path)]
    built_on = {each for path in edited for each in ledgers[path].origin(path).edits if each != file_digest(path)}
    found = [
        (each, [path for path in each.files if path in edited])
        for each in edits
        if not (built_on and built_on.issuperset(map(file_digest, each.files)))
    ]
    return sorted(found, key=lambda each: not each[1])


def builds_on(edit: Correction, standing: Correction | None) -> bool:
    """Whether an edited file was written from the correction that stands, or is where that came from."""
    if not (standing and standing.label):
        return standing is None or not standing.marks.corrected
    return edit.base == standing.base or edit.stem == standing.label.record.get("result")
