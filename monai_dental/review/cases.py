"""A patient's case on the page: its visits' slots and problem lists, a person's changes to those, and its report."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from monai_dental.analysis.case import Case, Record
from monai_dental.anatomy.results import TeethResult
from monai_dental.anatomy.slots import Slot
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.files import portable
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.output.case import MOST_IMAGES, Gathered, assemble, gathered
from monai_dental.output.presenting import Presentation
from monai_dental.records.statements import LineEdit
from monai_dental.reports.case import CaseReport, image_warnings
from monai_dental.reports.page import write_pdf
from monai_dental.review.clinic import Clinic
from monai_dental.review.editor import DRAWING
from monai_dental.review.listing import Listed

_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Rewording:
    """``files`` and ``was`` are the visit's images and the line's edit, as the page showed them."""

    files: list[str]
    topic: str
    text: str | None
    was: str | None = None


class PatientCase:
    """
    Args:
        group: the key of a patient, or of a folder whose images have none yet.
    """

    def __init__(self, clinic: Clinic, group: str) -> None:
        self._clinic, self._statements, self._group = clinic, clinic.storage.records.statements, group
        self._listed = self._members()
        if not 0 < len(self._listed) <= MOST_IMAGES:
            raise NotFoundError(f"a case has 1 to {MOST_IMAGES} images, and this has {len(self._listed)}")

    def _members(self) -> dict[str, Listed]:
        return {each.entry.name: each for each in self._clinic.listing.images() if each.group == self._group}

    def _gathered(self, image: Listed) -> tuple[Gathered, Any]:
        """With a photo's mask."""
        editor, id_ = (
            self._clinic.locate(image.app, image.id)
            if not image.about.facts.slot
            else (self._clinic.editor(image.app), image.id)
        )
        app = editor.app
        app.labelling.take_edits(id_)
        current = replace(app.labelling.current(id_), facts=self._clinic.listing.about(app, id_).facts)
        marks = None if current.facts.slot else current.marks(partial(app.scores.proposal, id_))
        return gathered(current, app.source.picture(id_), marks), marks.mask if isinstance(marks, TeethResult) else None

    def _case(self) -> tuple[Case, dict[str, str]]:
        """And why each image that is left out is."""
        images, left_out = {}, {}
        for name, image in self._listed.items():
            self._clinic.pause_scoring()
            try:
                images[name] = self._gathered(image)[0]
            except InputError as error:
                left_out[name] = error.cause
        self._listed = self._members()  # A model's refusal moves an image to the other task.
        norms = next((app.options.norms for app in self._clinic.apps.values() if app.options.norms), None)
        shown = Presentation(notation=self._statements.report.notation)
        names = [name.rpartition("/")[2] for name in left_out]
        case = assemble(images, self._statements, shown, norms, names) if images else Case([], [], [])
        unnamed = ["No patient is entered for these images. They are taken to be one person's."]
        return replace(case, warnings=[*unnamed * self._group.startswith("/"), *case.warnings]), left_out

    def _place(self, name: str) -> dict[str, Any]:
        image = self._listed[name]
        return {"task": image.app.options.task.name, "image": image.id, "file": name, "version": image.entry.version}

    def content(self) -> dict[str, Any]:
        case, left_out = self._case()

        def shown(record: Record) -> dict[str, Any]:
            preview = f"data:image/jpeg;base64,{b64encode(record.preview).decode()}"
            return self._place(record.name) | {"slot": record.slot, "checked": record.checked, "preview": preview}

        visits = [
            {"number": visit.number, "date": visit.date, "folder": visit.folder, "notes": visit.notes}
            | {"images": list(map(shown, visit.records)), "problems": list(map(asdict, visit.problems))}
            | {"warnings": image_warnings(visit)}
            for visit in case.visits
        ]
        return {
            "visits": visits,
            "warnings": case.warnings,
            "left_out": [self._place(name) | {"cause": cause} for name, cause in left_out.items()],
            "slots": [{"slot": each, "title": each.title_words, "analysed": each.is_analysed} for each in Slot],
        }

    def write(self, folder: Path, full: bool, picture: str | None, visit: int) -> Path:
        """The report as it stands or, as a ``picture``, a visit's ``records`` or ``tracing``."""

        def read(record: Record) -> tuple[Any, Any]:
            image = self._listed[record.name]
            return image.app.source.picture(image.id).pixels, self._gathered(image)[1] if record.slot.view else None

        case, settings = self._case()[0], self._statements.report
        if not 0 < visit <= len(case.visits) or (picture == "tracing" and not case.visits[visit - 1].films):
            raise NotFoundError("there is no such visit or film")
        report, facts = (
            CaseReport(case, settings, [settings.analysis], read),
            next(iter(self._listed.values())).about.facts,
        )
        stem = portable(facts.name or facts.id or "case")[:50]
        with DRAWING:
            if picture:
                page = (report.tracing if picture == "tracing" else report.sheet)(case.visits[visit - 1])
                page.for_clinic(settings).save(path := folder / f"{stem} {picture} {visit}.png")
            else:
                write_pdf(report.pages(full), path := folder / f"{stem}.pdf")
        return path

    def _keys(self, files: Sequence[str]) -> list[str]:
        if not files or not set(files) <= self._listed.keys():
            raise ConflictError("an image has been moved since this page was loaded; load it again")
        images = (self._listed[name] for name in files)
        return [key for each in images for key in each.app.source.header(each.id).identity.keys[:1]]

    def reword(self, change: Rewording) -> None:
        """Refuses to replace what another tab has written meanwhile."""
        if len(change.text or "") > _LONGEST_TEXT or not 0 < len(change.topic) < 100:
            raise InputError(f"a line or a visit's notes have at most {_LONGEST_TEXT} characters")
        standing = self._statements.edited_lines(keys := self._keys(change.files)).get(change.topic)
        if standing and standing not in (change.was, change.text):
            raise ConflictError(f"somebody else has just written here: {standing}")
        line = LineEdit(tuple(keys), change.topic, change.text)
        self._clinic.storage.records.state(self._clinic.storage.workspace, lines=[asdict(line)])

    def move(self, file: str, slot: Slot) -> None:
        (key,), image = self._keys([file]), self._listed[file]
        task = TaskName.TEETH if slot.view else TaskName.CEPH
        if slot.is_analysed and task not in self._clinic.apps:
            raise ConflictError(f"this server has no model for the slot {slot.title_words}")
        fields: dict[str, Any] = {"slot": None, "task": task, "view": slot.view} if slot.is_analysed else {"slot": slot}
        saved = image.app.labelling.current(image.id).correction
        if slot.view and saved and isinstance(saved.marks, TeethResult) and saved.marks.view is not slot.view:
            raise ConflictError("this photo's teeth have been saved, so open it and change its view there")
        self._clinic.storage.records.state(self._clinic.storage.workspace, images={key: fields})
