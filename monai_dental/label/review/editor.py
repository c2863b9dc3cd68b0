"""An image's result as the page holds it while a person works, and what the server does with that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from zipfile import ZipFile

from monai_dental.anatomy.images import Image
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.results import Corrections, Landmark, ModelInfo, Result
from monai_dental.errors import InputError
from monai_dental.io.images.files import image_stem
from monai_dental.io.results.result_json import write_result
from monai_dental.label.app import DentalApp
from monai_dental.label.errors import ConflictError
from monai_dental.label.store.datastore import portable
from monai_dental.label.store.details import Details, own_details
from monai_dental.label.store.labels import FINAL, RESULT, Submission
from monai_dental.label.store.saved import labelled_result
from monai_dental.results.presenting import Presentation
from monai_dental.results.saving import save
from monai_dental.results.summary import summary_rows, write_summary

#: Matplotlib's settings are the whole process's.
DRAWING = Lock()


@dataclass(frozen=True)
class Edit:
    """All that a result is made from, besides the image. So the server remembers nothing about an open page.

    Attributes:
        version: of the image that it was made on.
        mask: a photo's FDI numbers row by row, as pairs of a value and how often it repeats.
        confidence: the model's, for each tooth that a person has not touched.
    """

    version: str
    details: Details
    model: ModelInfo | None = None
    uncertainty: float | None = None
    refusal: str | None = None
    corrected: bool = False
    landmarks: Sequence[Landmark] = ()
    corrections: Corrections = field(default_factory=Corrections)
    mask: Sequence[int] = ()
    confidence: dict[int, float] = field(default_factory=dict)
    quarter_turns: int = 0
    notation: Notation = Notation.FDI


class Editor(ABC):
    """One for each task."""

    def __init__(self, app: DentalApp) -> None:
        self.app, self.store = app, app.store

    @abstractmethod
    def vocabulary(self) -> dict[str, Any]:
        """The tables that the page needs."""

    @abstractmethod
    def _editable(self, image_id: str, result: Any, edit: Edit) -> Edit:
        """Add a result's own parts."""

    @abstractmethod
    def _result(self, image_id: str, edit: Edit) -> Any: ...

    @abstractmethod
    def _label(self, result: Any) -> Any:
        """What the task's ``write_label`` takes."""

    def _details(self, image_id: str, label: Submission | None) -> Details:
        return self.store.details(self.store.studies.entry(image_id), label, own_details(self.store.picture(image_id)))

    def current(self, image_id: str, afresh: bool = False, **told: Any) -> Edit:
        """An image's label or, without one or ``afresh``, the model's proposal, given what it is ``told``."""
        entry, label = self.store.studies.entry(image_id), self.store.current(image_id).get(FINAL)
        propose = partial(self.app.scores.proposal, image_id, **told)
        result = labelled_result(label, propose) if label and not afresh else propose()
        edit = Edit(entry.version, self._details(image_id, label), result.model, result.uncertainty, result.refusal)
        return self._editable(image_id, result, replace(edit, corrected=result.corrected))

    def accepted(self, image_id: str) -> Edit:
        """``current``, unless the model refuses the image and nobody has labelled it."""
        if (edit := self.current(image_id)).refusal and FINAL not in self.store.current(image_id):
            raise InputError(f"the model refuses this image: {edit.refusal}")
        return edit

    def open(self, image_id: str) -> dict[str, Any]:
        # Read first: if a save comes between this and the label, the page is then asked before it replaces that.
        revision = self.store.labels.revision(image_id)
        edit, label = self.current(image_id), self.store.current(image_id).get(FINAL)
        return {
            "task": self.app.options.task.name,
            "image": image_id,
            "file": self.store.studies.entry(image_id).name,
            "geometry": asdict(self.store.file_info(image_id)),
            "revision": revision,
            "saved": label and label.record["time"],
            "edit": content(edit),
            "formats": [*self.app.options.task.formats, "csv"],
            **self.vocabulary(),
        }

    def result(self, image_id: str, edit: Edit) -> Result:
        if edit.version != self.store.studies.entry(image_id).version:
            raise ConflictError("the image's file has changed since it was opened; reload the page")
        edit.details.check()
        return replace(self._result(image_id, edit), corrected=edit.corrected)

    def save(self, image_id: str, edit: Edit, revision: int) -> dict[str, Any]:
        """Store an edit as the label, unless that is no longer at this revision."""
        result = self.result(image_id, edit)
        label = self.store.current(image_id).get(FINAL)
        given = self._details(image_id, label and replace(label, record={**label.record, "details": {}}))
        record = {"params": {}, "details": edit.details.beyond(given)}
        with TemporaryDirectory() as folder:
            write_result(result, path := Path(folder, RESULT))
            saved = self.store.submit(image_id, self._label(result), record, result=path, revision=revision)
        return {"revision": int(saved.folder.name), "saved": saved.record["time"]}

    def presented(self, image_id: str, edit: Edit, picture: Image | None = None) -> Result:
        """With the chosen analysis alone, and in the chosen notation."""
        analyses = [edit.details.analysis] if edit.details.analysis else ()
        result = Presentation(analyses=analyses, notation=edit.notation)(self.result(image_id, edit))
        return replace(result, picture=picture)

    def export(self, image_id: str, edit: Edit, format_: str, folder: Path) -> Path:
        """Write one of the task's formats, or ``csv``. One that takes two files comes as a ZIP file."""
        result, name = self.presented(image_id, edit, self.store.picture(image_id)), self.file_name(image_id)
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
        return self.store.studies.entry(image_id).name


def content(edit: Edit) -> dict[str, Any]:
    """As JSON. ``asdict`` would copy a mask number by number."""
    return asdict(replace(edit, mask=())) | {"mask": edit.mask}
