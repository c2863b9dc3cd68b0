"""A task's labels for the images of one server: reading them from the records, and adding to those."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from monai_dental.analysis.analysing import analysed
from monai_dental.anatomy.facts import OF_A_PATIENT, Facts, Source
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.errors import InputError
from monai_dental.io.files import short_hash
from monai_dental.io.result_json import write_result
from monai_dental.io.teeth.masks import write_mask
from monai_dental.label.errors import NotFoundError
from monai_dental.label.learning.scores import Scores
from monai_dental.label.studies import Entry, Studies
from monai_dental.records.claims import merge_claims
from monai_dental.records.corrections import Correction
from monai_dental.records.current import Current
from monai_dental.records.labels import DISPUTED, FINAL, MASK, RESULT, Label
from monai_dental.tasks.label_files import LABEL_FILES


class Labelling:
    """
    Args:
        landmarks: gives the served model's landmarks, which a label may use besides the known ones.
    """

    def __init__(self, studies: Studies, scores: Scores, landmarks: Callable[[], Collection[str]]) -> None:
        self.studies, self.records, self.task = studies, studies.records, studies.options.task.name
        self.files, self._scores, self._landmarks = LABEL_FILES[self.task], scores, landmarks
        self._taking, self._taken = Lock(), dict[str, object]()

    def geometry(self, image_id: str) -> ImageInfo:
        """That of Slicer's copy, which no later calibration moves."""
        return replace(self.studies.header(image_id).info.calibrated(self.studies.options.spacing), placement=None)

    def labels(self, entry: Entry) -> dict[str, Label]:
        """An image's labels by tag."""
        return self.records.labels.current(self.studies.identity(entry), self.task)

    def final(self, image_id: str) -> Label | None:
        return self.labels(self.studies.entry(image_id)).get(FINAL)

    def history(self, image_id: str) -> list[Label]:
        return self.records.labels.history(self.studies.identity(self.studies.entry(image_id)), self.task)

    def current(self, image_id: str) -> Current:
        """An image's facts, and its correction if it has one."""
        given, header = self.studies.given(self.studies.entry(image_id)), self.studies.header(image_id)
        path = self.studies.file(image_id)
        return self.records.current(header, self.task, given, lambda _: self._scores.proposal(image_id), path)

    def read(self, image_id: str, label: Label) -> Correction:
        if not (found := self.records.read(label, partial(self._scores.proposal, image_id))):
            raise InputError(f"the label is damaged: {self.records.damage[label.folder]}", label.folder)
        return found

    def take_edits(self, image_id: str | None = None) -> None:
        """Save as labels what people corrected in the folder's result files, for one image or for all."""
        self.records.refresh()
        entries = {image_id: self.studies.entry(image_id)} if image_id else self.studies.everything()
        self.records.link_files(self.studies.storage.workspace, map(self.studies.identity, entries.values()))
        for id_, entry in entries.items() if self.records.results.any else ():
            with self._taking, suppress(NotFoundError):
                found = self.records.results.of(self.studies.identity(entry), path := self.studies.file(id_))
                state = entry.version, [each.version for each in found if each.task is self.task]
                if state[1] and self._taken.get(entry.name) != state:
                    with self.records.damage.noted(path):
                        self._take_edits(id_)
                        self._taken[entry.name] = state

    def _take_edits(self, image_id: str) -> None:
        current = self.current(image_id)
        standing = [(each, FINAL) for each in [current.correction] if each and not each.label and each.marks.corrected]
        for edit, tag in (*standing, *((each, DISPUTED) for each in current.disputed)):
            with self.records.damage.noted(edit.files[0]):
                record = {"source": "file", "result": edit.stem}
                self.save(image_id, replace(current, correction=edit), record, tag)

    def submit(
        self,
        image_id: str,
        sent: Any,
        record: Mapping[str, Any],
        tag: str = FINAL,
        file: Path | None = None,
        base: Correction | None = None,
    ) -> Label:
        """Save what a viewer sent, along with the ``file`` that it came in.

        Args:
            base: what the viewer had loaded, if that is known. Else it is taken to be what stands for the image.
        """
        current = self.current(image_id)
        loaded = replace(current, correction=base or current.correction)
        shown = partial(loaded.marks, partial(self._scores.proposal, image_id))
        marks = self.files.laid_over(sent, self.geometry(image_id), shown)
        return self.save(
            image_id, replace(current, correction=Correction(marks)), {"source": "viewer", **record}, tag, file
        )

    def save(
        self,
        image_id: str,
        current: Current,
        record: Mapping[str, Any],
        tag: str = FINAL,
        file: Path | None = None,
        revision: int | None = None,
    ) -> Label:
        """Check a correction and store it, on the image that its header is of. See ``Labels.add``."""
        self.studies.file(image_id, keep=True)
        entry, image, facts = self.studies.entry(image_id), current.header.identity, current.facts
        marks = replace(current.marks(partial(self._scores.proposal, image_id)), warnings=())
        self.files.check(marks, self._landmarks())
        earlier = self.records.labels.history(image, self.task)
        stated, _ = merge_claims([*(each.stated for each in earlier[-1:]), *self.studies.given(entry)], ())
        # Naming its patient later must not move an image between the training and the held-out labels.
        patients = [each.record["patient"] for each in earlier if "patient" in each.record]
        patient = (
            patients[0] if patients else short_hash(current.header.facts.id or facts.id or facts.name or image.keys[0])
        )
        record = {
            "params": {},
            **record,
            "image": image_id,
            "image_version": entry.version,
            "tag": tag,
            "patient": patient,
        }
        record["stated"] = _remembered(stated, facts)
        with TemporaryDirectory() as folder:
            files = _written(
                analysed(replace(marks, checked=tag == FINAL), facts, self.studies.options.norms), Path(folder)
            ) | ({f"{file.name}.sent": file} if file else {})
            return self.records.labels.add(self.studies.root, image, self.task, record, files, revision)

    def withdraw(self, image_id: str, tag: str) -> None:
        """Its files stay."""
        entry = self.studies.entry(image_id)
        record = {"image": image_id, "image_version": entry.version, "tag": tag}
        self.records.labels.add(self.studies.root, self.studies.identity(entry), self.task, record, {})


def _remembered(stated: Facts, facts: Facts) -> dict[str, Any]:
    """What a manifest or an earlier run said, which a later server may not be told again."""
    earlier = {
        name: value
        for name, value in facts.known(*OF_A_PATIENT, "date").items()
        if facts.sources.get(name) is Source.EARLIER_RUN
    }
    return earlier | {
        name: value for name, value in stated.known().items() if stated.sources[name] is not Source.FOLDER_NAME
    }


def _written(result: Result, folder: Path) -> dict[str, Path]:
    write_result(result, folder / RESULT)
    if isinstance(result, TeethResult) and result.mask is not None:
        write_mask(result.mask, folder / MASK)
    return {path.name: path for path in folder.iterdir()}
