"""The images of a DICOMweb archive. An image's id is its SOP Instance UID."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock

import pydicom
from pydicom.misc import is_dicom

from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.files import reading, replacing
from monai_dental.io.images.files import read_image
from monai_dental.label.archive.client import Archive
from monai_dental.label.options import Options
from monai_dental.label.store.studies import Entry, Studies
from monai_dental.label.store.workspace import file_name, read_state, write_state

_DETAILS = ("StudyInstanceUID", "SeriesInstanceUID", "PatientName", "PatientID", "StudyDate", "Modality")
#: How many unlabelled images stay on the disk after use.
_CACHED = 50


class ArchiveStudies(Studies):
    """Answers from the last listing, which outlasts an outage and a restart. ``refresh`` renews it."""

    def __init__(self, archive: Archive, workspace: Path, options: Options) -> None:
        self.archive, self._workspace, self._options = archive, workspace, options
        self._listing = workspace / ".cache" / "archive.json"
        self._images = {id_: Entry(id_, details, id_) for id_, details in read_state(self._listing).items()}
        self._lock = Lock()

    def images(self) -> Mapping[str, Entry]:
        return self._images

    def refresh(self, study: str | None = None) -> list[str]:
        """List the archive or, whatever the query, one study. Returns the ids that were found."""
        query, before = ({} if study else self._options.query), set(self._images)
        modalities = self._options.task.modalities if "Modality" not in query else [query["Modality"]]
        found = self._entries(
            each for name in modalities for each in self.archive.search({**query, "Modality": name}, study)
        )
        with self._lock:
            # What was added meanwhile stays, and so does a labelled image, of which there is a copy.
            kept = {
                id_: entry
                for id_, entry in self._images.items()
                if study or id_ not in before or self._kept(id_).exists()
            }
            images = sorted((kept | found).items(), key=lambda item: item[1].details["StudyDate"], reverse=True)
            if dict(images) != self._images:
                self._images = dict(images)
                write_state(self._listing, {id_: entry.details for id_, entry in images})
        return list(found)

    @staticmethod
    def _entries(instances: Iterable[pydicom.Dataset]) -> dict[str, Entry]:
        return {
            str(each.SOPInstanceUID): Entry(
                str(each.SOPInstanceUID), {key: str(each.get(key) or "") for key in _DETAILS}, str(each.SOPInstanceUID)
            )
            for each in instances
        }

    def _kept(self, image_id: str) -> Path:
        return self._workspace / "images" / f"{file_name(image_id)}.dcm"

    def file(self, image_id: str, keep: bool = False) -> Path:
        details, kept = self.entry(image_id).details, self._kept(image_id)
        if kept.exists():
            return kept
        path = kept if keep else self._workspace / ".cache" / "images" / kept.name
        with suppress(FileNotFoundError):
            os.utime(path)
            return path
        dataset = self.archive.retrieve(details["StudyInstanceUID"], details["SeriesInstanceUID"], image_id)
        with replacing(path) as temporary:
            dataset.save_as(temporary)
        with self._lock:
            cached = sorted((self._workspace / ".cache" / "images").glob("*.dcm"), key=os.path.getmtime)
            for old in cached[:-_CACHED]:
                old.unlink()
        return path

    def add(self, image_id: str, path: Path) -> str:
        """Store an upload in the archive. Its id is then its UID, and the one asked for names its patient."""
        modality = self._options.task.modalities[0]
        dataset = as_dicom(path, spacing=self._options.spacing, modality=modality, patient_name=image_id[:63])
        self.archive.store([dataset])
        with self._lock:
            self._images = self._entries([dataset]) | self._images
        return str(dataset.SOPInstanceUID)


def as_dicom(path: Path, **details: object) -> pydicom.Dataset:
    """A DICOM image as it is, and any other image wrapped with ``wrap_image``'s details."""
    with reading(path, "an image"):
        if not is_dicom(path):
            return wrap_image(path, **details)  # type: ignore[arg-type]
        read_image(path)
        return pydicom.dcmread(path)
