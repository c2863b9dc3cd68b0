"""The images of a DICOMweb archive. An image's id is its SOP Instance UID."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import pydicom

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.task_names import TaskName
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.files import file_name, portable, reading, replacing
from monai_dental.io.images.files import read_image
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.archive.client import FIELDS, Archive
from monai_dental.label.options import Options
from monai_dental.label.storage import Storage
from monai_dental.label.studies import Entry, Studies
from monai_dental.records.identity import Header, Identity
from monai_dental.records.index import Indexed

_KINDS = {TaskName.CEPH: "film", TaskName.TEETH: "photo"}
#: How many unlabelled images stay on the disk after use.
_CACHED = 50


class ArchiveStudies(Studies):
    """Answers from the last listing, which outlasts an outage and a restart. ``refresh`` renews it."""

    def __init__(self, archive: Archive, storage: Storage, options: Options) -> None:
        super().__init__(storage, options)
        self.archive, self._listing, self._images = archive, self.root / ".cache" / "archive.json", dict[str, Entry]()
        with self.records.damage.noted(self._listing, rebuilt=True):
            listed = read_json(self._listing, dict[str, dict[str, str]])
            self._images = {id_: _entry(id_, details) for id_, details in listed.items()}
        self._lock = Lock()

    def images(self) -> Mapping[str, Entry]:
        return self._images

    def refresh(self, study: str | None = None) -> list[str]:
        """List the archive or, whatever the query, one study. Returns the ids that were found."""
        query, before = ({} if study else self.options.query), set(self._images)
        modalities = self.options.task.modalities if "Modality" not in query else [query["Modality"]]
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
                write_json({id_: entry.details for id_, entry in images}, self._listing)
        return list(found)

    @staticmethod
    def _entries(instances: Iterable[pydicom.Dataset]) -> dict[str, Entry]:
        return {str(each.SOPInstanceUID): _entry(str(each.SOPInstanceUID), each) for each in instances}

    def file_name(self, image_id: str) -> str:
        """An archive's images have no names, so this is the patient's, the ID, the date and the kind."""
        facts, kind = self.own_facts(self.entry(image_id)).facts, _KINDS[self.options.task.name]
        id_ = facts.id if facts.id and (len(facts.id) <= 20 or not facts.name) else ""  # Part of one would mislead.
        name = (facts.name or "")[: max(0, 32 - len(id_))].strip()
        return portable(" ".join(filter(None, (name, id_, facts.date, kind))).replace(".", " "))

    def header(self, image_id: str) -> Header:
        """Our copy's name is a UID, which tells the reader of a report nothing."""
        header, details = super().header(image_id), self.entry(image_id).details
        name = details["SeriesDescription"] or _KINDS[self.options.task.name].capitalize()
        return replace(header, info=replace(header.info, name=name))

    def _kept(self, image_id: str) -> Path:
        return self.root / "images" / f"{file_name(image_id)}.dcm"

    def file(self, image_id: str, keep: bool = False) -> Path:
        details, kept = self.entry(image_id).details, self._kept(image_id)
        if kept.exists():
            return kept
        path = kept if keep else self.root / ".cache" / "images" / kept.name
        with suppress(FileNotFoundError):
            os.utime(path)
            return path
        dataset = self.archive.retrieve(details["StudyInstanceUID"], details["SeriesInstanceUID"], image_id)
        with replacing(path) as temporary:
            dataset.save_as(temporary)
        with self._lock:
            cached = sorted((self.root / ".cache" / "images").glob("*.dcm"), key=os.path.getmtime)
            for old in cached[:-_CACHED]:
                old.unlink()
        return path

    def add(self, image_id: str, path: Path) -> str:
        """Store an upload in the archive. Its id is then its UID, and the one asked for names its patient."""
        modality = self.options.task.modalities[0]
        dataset = as_dicom(
            read_image(path), spacing=self.options.spacing, modality=modality, patient_name=image_id[:63]
        )
        self.archive.store([dataset])
        with self._lock:
            self._images = self._entries([dataset]) | self._images
        return str(dataset.SOPInstanceUID)


def _entry(uid: str, listed: Mapping[str, str] | pydicom.Dataset) -> Entry:
    details = {key: str(listed.get(key) or "") for key in FIELDS}
    groups = (" ".join(group.replace("^", " ").split()) for group in details["PatientName"].split("="))
    day = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", details["StudyDate"])
    facts = Facts(
        " / ".join(filter(None, groups)) or None, details["PatientID"] or None, date=day and "-".join(day.groups())
    )
    return Entry(uid, uid, Indexed(Identity(uid=uid), facts.by(Source.IMAGE_FILE)), details)


def as_dicom(image: Image, **details: Any) -> pydicom.Dataset:
    """A file's image as it is if that is DICOM, and else wrapped with ``wrap_image``'s details."""
    assert image.path is not None
    with reading(image.path, "an image"):
        return wrap_image(image, **details) if image.header is None else pydicom.dcmread(image.path)
