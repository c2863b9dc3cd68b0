"""An image's result as the page holds it while a person works, and what the server does with that."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Annotated, Any
from zipfile import ZipFile

from pydantic import FailFast

from monai_dental.anatomy.facts import OF_A_PATIENT, OF_A_PHOTO, Facts
from monai_dental.anatomy.images import Image, Ruler
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, Reorientation, Result, Status
from monai_dental.errors import InputError
from monai_dental.io.files import portable
from monai_dental.io.images.files import image_stem
from monai_dental.label.app import DentalApp
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.output.presenting import Presentation
from monai_dental.output.saving import save
from monai_dental.output.summary import summary_rows, write_summary
from monai_dental.records.claims import TWO_PATIENTS
from monai_dental.records.corrections import Correction
from monai_dental.records.current import Current
from monai_dental.records.labels import DISPUTED
from monai_dental.review.listing import Listing

#: Matplotlib's settings are the whole process's.
DRAWING = Lock()
#: The facts that a person changes along with the marks, and those of them that do not show in a label's own numbers.
_EDITED = ("spacing", "ruler", "analysis", "tooth_width", *OF_A_PHOTO)
_STATED = ("spacing", "ruler", "analysis", "tooth_width", "mirrored")


@dataclass(frozen=True)
class Edit:
    """All that a result is made from, besides the image and its patient. So the server remembers no open page.

    Attributes:
        image: the key of the image that it was made on.
        ruler: what was read on a film's ruler.
        mask: a photo's FDI numbers row by row, as pairs of a value and how often it repeats.
        confidence: the model's, for each tooth that is still the model's.
        status: of each other tooth.
    """

    image: str
    facts: Facts
    model: ModelInfo | None = None
    uncertainty: float | None = None
    refusal: str | None = None
    corrected: bool = False
    checked: bool = False
    landmarks: Annotated[tuple[Landmark, ...], FailFast()] = ()
    corrections: Reorientation = field(default_factory=Reorientation)
    ruler: Ruler | None = None
    mask: Annotated[tuple[int, ...], FailFast()] = ()
    confidence: Annotated[dict[int, float], FailFast()] = field(default_factory=dict)
    status: Annotated[dict[int, Status], FailFast()] = field(default_factory=dict)
    quarter_turns: int = 0
    notation: Notation = Notation.FDI


class Editor(ABC):
    """One for each task."""

    def __init__(self, app: DentalApp, listing: Listing) -> None:
        self.app, self.studies, self.labelling, self._listing = app, app.source, app.labelling, listing

    @abstractmethod
    def vocabulary(self) -> dict[str, Any]:
        """The tables that the page needs."""

    @abstractmethod
    def _editable(self, image_id: str, marks: Any, edit: Edit) -> Edit:
        """Add a result's own parts."""

    @abstractmethod
    def _marks(self, image_id: str, edit: Edit) -> Any: ...

    def _edit(self, image_id: str, current: Current, marks: Result) -> Edit:
        key, facts = current.header.identity.keys[0], current.facts.only(*_EDITED)
        return self._editable(
            image_id,
            marks,
            Edit(key, facts, marks.model, marks.uncertainty, marks.refusal, marks.corrected, marks.checked),
        )

    def _standing(self, image_id: str, current: Current) -> Edit:
        return self._edit(image_id, current, current.marks(partial(self.app.scores.proposal, image_id)))

    def proposal(self, image_id: str, told: Facts | None = None) -> Edit:
        """The model's marks, given what it is ``told``."""
        return self._edit(image_id, self.labelling.current(image_id), self.app.scores.proposal(image_id, told))

    def accepted(self, image_id: str) -> Edit:
        """An image's correction or else the model's marks, unless the model refuses it."""
        edit = self._standing(image_id, current := self.labelling.current(image_id))
        if edit.refusal and not current.correction:
            raise InputError(f"the model refuses this image: {edit.refusal}")
        return edit

    def open(self, image_id: str) -> dict[str, Any]:
        self.labelling.take_edits(image_id)
        header = self.studies.header(image_id)
        # Read first: if a save comes between this and the label, the page is then asked before it replaces that.
        revision = self.studies.records.labels.revision(header.identity, self.labelling.task)
        current = self.labelling.current(image_id)
        label = current.correction and current.correction.label
        return {
            "task": self.labelling.task,
            "image": image_id,
            "file": self.file_name(image_id),
            "geometry": asdict(header.info),
            "revision": revision,
            "saved": label and label.record["time"],
            "edit": content(self._standing(image_id, current)),
            "about": self.about(image_id),
            "notices": [{"code": each.code, "text": each} for each in current.warnings if each is not TWO_PATIENTS],
            "formats": [*self.app.formats, "csv"],
            **self.vocabulary(),
        }

    def about(self, image_id: str) -> dict[str, Any]:
        about = self._listing.about(self.app, image_id)
        return about.facts.known(*OF_A_PATIENT, "date") | {"rivals": [each.description for each in about.rivals]}

    def _versions(self, image_id: str) -> list[Correction]:
        image, propose = self.studies.header(image_id).identity, partial(self.app.scores.proposal, image_id)
        return self.studies.records.versions(image, self.labelling.task, propose)

    def versions(self, image_id: str) -> list[dict[str, Any]]:
        """Each saved correction, oldest first, with how many of its marks a person confirmed and changed."""
        standing = self.labelling.final(image_id)
        return [
            {
                "time": label.time.isoformat(),
                "source": DISPUTED if label.tag == DISPUTED else label.record.get("source"),
                "current": label is standing,
                "statuses": Counter(mark.status for mark in _marks_of(each.marks)),
            }
            for each in self._versions(image_id)
            if (label := each.label)
        ]

    def version(self, image_id: str, time: str) -> Edit:
        for each in self._versions(image_id):
            if each.label and each.label.time.isoformat() == time:
                return self.with_marks(image_id, each)
        raise NotFoundError("this image has no such version")

    def with_marks(self, image_id: str, marks: Correction) -> Edit:
        return self._standing(image_id, replace(self.labelling.current(image_id), correction=marks))

    def _current(self, image_id: str, edit: Edit) -> Current:
        """What would stand if an edit were saved."""
        header = self.studies.header(image_id)
        if edit.image not in header.identity.keys:
            raise ConflictError("the image's file has changed since it was opened; reload the page")
        edit.facts.check()
        about = self._listing.about(self.app, image_id)
        facts = replace(about.facts, **{name: getattr(edit.facts, name) for name in _EDITED})
        marks = replace(self._marks(image_id, edit), corrected=edit.corrected, checked=edit.checked)
        return Current(header, facts, Correction(marks), (TWO_PATIENTS,) * bool(about.rivals))

    def result(self, image_id: str, edit: Edit) -> Result:
        return self._current(image_id, edit).result(partial(self._marks, image_id, edit), self.app.options.norms)

    def find(self, image_id: str, edit: Edit) -> str:
        """The id of the image that an edit was made on, which may have been renamed since it was opened."""
        entries = self.studies.everything()
        if image_id not in entries or edit.image not in self.studies.identity(self.studies.entry(image_id)).keys:
            moved = (
                id_
                for id_, entry in entries.items()
                if edit.image in self.studies.identity(entry if entry.image else self.studies.entry(id_)).keys
            )
            return next(moved, image_id)
        return image_id

    def save(self, image_id: str, edit: Edit, revision: int) -> dict[str, Any]:
        """Store an edit as the label, unless that is no longer at this revision, and state the facts that changed."""
        current, before = self._current(image_id, edit), self._listing.about(self.app, image_id).facts
        record = {"source": "page"} | edit.facts.known("view")
        label = self.labelling.save(image_id, current, record, revision=revision)
        changed = {
            name: getattr(edit.facts, name)
            for name in _STATED
            if (getattr(edit.facts, name) or None) != (getattr(before, name) or None)
        }
        if changed:
            self.studies.records.state(self.app.storage.workspace, images={edit.image: changed})
        return {"revision": revision + 1, "saved": label.record["time"], "image": image_id}

    def presented(self, image_id: str, edit: Edit, picture: Image | None = None) -> Result:
        """With the chosen analysis alone, and in the chosen notation."""
        analyses = [edit.facts.analysis] if edit.facts.analysis else ()
        result = Presentation(analyses=analyses, notation=edit.notation)(self.result(image_id, edit))
        return replace(result, picture=picture)

    def export(self, image_id: str, edit: Edit, format_: str, folder: Path) -> Path:
        """Write one of the task's formats, or ``csv``. One that takes two files comes as a ZIP file."""
        self._listing.images()  # So that its patient is the one that the list shows now.
        result, name = self.presented(image_id, edit, self.studies.picture(image_id)), self.file_name(image_id)
        stem = folder / (portable(image_stem(Path(name)))[-50:] or "result")
        if format_ == "csv":
            write_summary(summary_rows(name, result), path := Path(f"{stem}.csv"))
            return path
        with DRAWING:
            files = save(result, stem, [format_])
        if len(files) == 1:
            return files[0]
        with ZipFile(path := Path(f"{stem}.zip"), "w") as archive:
            for file in files:
                archive.write(file, file.name)
        return path

    def file_name(self, image_id: str) -> str:
        return self.studies.file_name(image_id)


def _marks_of(result: Result) -> tuple[Any, ...]:
    return result.landmarks if isinstance(result, CephResult) else result.teeth


def content(edit: Edit) -> dict[str, Any]:
    """As JSON. ``asdict`` would copy a mask number by number."""
    facts = {name: getattr(edit.facts, name) for name in _EDITED}
    return asdict(replace(edit, mask=())) | {"mask": edit.mask, "facts": facts}
