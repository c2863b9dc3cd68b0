"""What a viewer may show of an archive's image: a draft, or any of the labels that it has had."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from monai_dental.anatomy.results import Result
from monai_dental.errors import InputError
from monai_dental.io.dicom.source import derived_uid
from monai_dental.io.files import file_name
from monai_dental.label.labelling import Labelling
from monai_dental.label.learning.scores import keep_marks, kept_marks
from monai_dental.records.corrections import Correction
from monai_dental.records.identity import Identity
from monai_dental.records.labels import FINAL, Label


@dataclass(frozen=True)
class Version:
    """``uid`` is that of the label's copy in the archive, if it ever needs one."""

    uid: str
    label: Label

    @property
    def instances(self) -> list[str]:
        """The DICOM objects that may hold it."""
        return list(filter(None, (self.uid, self.label.record.get("instance"))))


class Versions:
    def __init__(self, labelling: Labelling) -> None:
        self._labelling = labelling

    def _changes(self, image_id: str) -> list[Label]:
        history = self._labelling.records.labels.history(Identity(uid=image_id), self._labelling.task)
        return [each for each in history if each.tag == FINAL]

    def latest(self, image_id: str) -> str:
        """A UID that changes whenever an image's label does, also when that is withdrawn."""
        return derived_uid("label", image_id, *(each.record["time"] for each in self._changes(image_id)))

    def of(self, image_id: str) -> list[Version]:
        """An image's labels, oldest first."""
        changes = self._changes(image_id)
        times = [each.record["time"] for each in changes]
        return [
            Version(derived_uid("label", image_id, *times[:count]), label)
            for count, label in enumerate(changes, 1)
            if label.record["label"]
        ]

    def _draft(self, image_id: str, uid: str) -> Path:
        return self._labelling.studies.root / "drafts" / file_name(image_id) / file_name(uid)

    def keep_draft(self, image_id: str, uid: str, marks: Result) -> None:
        """The served model may be another by the time that somebody has corrected it."""
        keep_marks(marks, self._draft(image_id, uid))

    def marks(self, image_id: str, instance: str) -> Correction | None:
        """What a DICOM object holds of an image, with whose each mark is. None unless it is a label or a draft."""
        with suppress(InputError):
            for version in self.of(image_id):
                if instance in version.instances:
                    return self._labelling.read(image_id, version.label)
            return Correction(kept_marks(self._draft(image_id, instance)))
        return None
