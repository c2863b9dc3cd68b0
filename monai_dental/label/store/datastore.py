"""MONAI Label's ``Datastore``, on our studies and labels. A label's id is its image's."""

import json
import re
import zipfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import PIL.Image
import pydicom
from monailabel.interfaces.datastore import Datastore
from pydicom.misc import is_dicom

from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.anatomy.results import CephResult
from monai_dental.errors import InputError
from monai_dental.io.files import replacing
from monai_dental.io.images.files import read_image
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.io.results.result_json import read_result, write_result
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.options import Options
from monai_dental.label.store.details import OF_A_PHOTO, Details
from monai_dental.label.store.labels import FINAL, RESULT, LabelStore, Submission
from monai_dental.label.store.studies import Entry, Studies
from monai_dental.label.store.workspace import file_name, read_state, short_hash, write_state

_DECODING = Lock()


@lru_cache(maxsize=3)
def _decoded(path: Path, version: str) -> Image:
    return read_image(path)


def _picture(path: Path, version: str) -> Image:
    with _DECODING:  # A page asks for an image's pixels and its geometry at once.
        return _decoded(path, version)


@lru_cache(maxsize=1024)
def _header(path: Path, version: str) -> tuple[ImageInfo, tuple[str, ...]]:
    return (image := _picture(path, version)).info, image.warnings


def portable(name: str) -> str:
    """A file's name without bytes that are not UTF-8, which a ZIP file cannot hold, or what Windows forbids."""
    return re.sub(r'[\ud800-\udfff\x00-\x1f<>:"\\|?*]', "_", name)


def said_of(entry: Entry, label: Submission | None) -> dict[str, Any]:
    """Fields of ``Details``: a manifest's when the label was saved, today's manifest's, and then a person's."""
    record = label.record if label else {}
    return {**record.get("stated", {}), **entry.stated, **record.get("details", {})}


class DentalDatastore(Datastore):
    """
    Args:
        landmarks: gives the served model's landmarks, which a label may use besides the known ones.
    """

    def __init__(
        self, studies: Studies, workspace: Path, options: Options, landmarks: Callable[[], Collection[str]]
    ) -> None:
        self.studies, self.labels = studies, LabelStore(workspace / "labels")
        self._workspace, self._options, self._landmarks = workspace, options, landmarks
        self.task = options.task
        self._lock = Lock()

    def _source(self, image_id: str) -> tuple[Path, str]:
        return self.studies.file(image_id), self.studies.entry(image_id).version

    def picture(self, image_id: str) -> Image:
        return _picture(*self._source(image_id))

    def file_info(self, image_id: str) -> ImageInfo:
        return _header(*self._source(image_id))[0]

    def file_warnings(self, image_id: str) -> tuple[str, ...]:
        return _header(*self._source(image_id))[1]

    def geometry(self, image_id: str) -> ImageInfo:
        """That of Slicer's copy, which no later calibration moves."""
        return replace(self.file_info(image_id).calibrated(self._options.spacing), placement=None)

    def details(self, entry: Entry, label: Submission | None, own: Mapping[str, Any] | None = None) -> Details:
        """What the file says itself and, over that, the server's options and all that was said of the image."""
        served = Details(spacing=self._options.spacing, mirrored=self._options.mirrored)
        return served.updated({**(own or {}), **said_of(entry, label)})

    def current(self, image_id: str, entry: Entry | None = None) -> dict[str, Submission]:
        """An image's labels by tag. One that was made for other content under the same name does not count."""
        version = (entry or self.studies.entry(image_id)).version
        return {
            tag: each
            for tag, each in self.labels.current(image_id).items()
            if each.record["image_version"] == version or each.record["image_sha256"] == self._digest(image_id)
        }

    def _digest(self, image_id: str) -> str | None:
        """None for a file that cannot be read or has just gone, which must not end a listing of the others."""
        try:
            return self.studies.digest(image_id)
        except (OSError, NotFoundError):
            return None

    def submit(
        self,
        image_id: str,
        label: Any,
        record: Mapping[str, Any],
        tag: str = FINAL,
        sent: Path | None = None,
        result: Path | None = None,
        revision: int | None = None,
    ) -> Submission:
        """Check a label and store it. See ``LabelStore.add``. Without details of its own, it takes over the last's."""
        original, earlier = self.studies.file(image_id, keep=True), self.current(image_id).get(FINAL)
        entry = self.studies.entry(image_id)
        last = earlier.record if earlier else {}
        # What shows in a mask's numbers is not the last label's to say.
        kept = {key: value for key, value in last.get("details", {}).items() if key not in OF_A_PHOTO}
        carried = {"stated": {**last.get("stated", {}), **entry.stated}, "details": kept}
        record = {key: value for key, value in carried.items() if value} | dict(record)
        details = self.details(entry, Submission(Path(), record))
        identity = {"image_version": entry.version, "image_sha256": self.studies.digest(image_id)}
        patient = is_dicom(original) and pydicom.dcmread(original, specific_tags=["PatientID"]).get("PatientID")
        patient = short_hash(str(patient or details.id or details.name or identity["image_sha256"]))
        # Naming its patient later must not move an image between the training and the held-out labels.
        identity["patient"] = earlier.record["patient"] if earlier else patient
        with TemporaryDirectory() as folder:
            path = self.task.write_label(label, self.geometry(image_id), self._landmarks(), Path(folder))
            if not result and any(carried.values()) and path.name == RESULT:
                bare = read_result(path)
                assert isinstance(bare, CephResult)
                write_result(replace(details.analysed(bare), warnings=()), path)
            return self.labels.add(image_id, tag, path, {**record, **identity}, sent, result, revision)

    def _submission(self, image_id: str, tag: str) -> Submission:
        if (submission := self.current(image_id).get(tag)) is None:
            raise NotFoundError(f"{image_id!r} has no {tag!r} label")
        return submission

    def _cached(self, image_id: str, suffix: str, *depends_on: object) -> Path:
        name = f"{file_name(image_id)}-{short_hash(self._options.spacing, *depends_on)}{suffix}"
        return self._workspace / ".cache" / "slicer" / name

    def _notes(self, image_id: str) -> Path:
        return self._workspace / "notes" / f"{file_name(image_id)}.json"

    def name(self) -> str:
        return self.task.name

    def description(self) -> str:
        return self.task.images

    def set_name(self, name: str) -> None:
        raise InputError("the datastore is named after its task")

    def set_description(self, description: str) -> None:
        raise InputError("the datastore is described by its task")

    def refresh(self) -> None:
        self.studies.images()

    def list_images(self) -> list[str]:
        return list(self.studies.images())

    def get_labeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        return [id_ for id_, entry in self.studies.images().items() if (label_tag or FINAL) in self.current(id_, entry)]

    def get_unlabeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        images = self.studies.images().items()
        return [id_ for id_, entry in images if (label_tag or FINAL) not in self.current(id_, entry)]

    def datalist(self) -> list[dict[str, Any]]:
        """The final labels, with the original images."""
        labels = {id_: self._submission(id_, FINAL) for id_ in self.get_labeled_images()}
        return [
            {
                "image": str(self.studies.file(id_, keep=True)),
                "label": str(each.path),
                "patient": each.record["patient"],
            }
            for id_, each in labels.items()
        ]

    def get_image_uri(self, image_id: str) -> str:
        """A copy that Slicer can open, as a viewer shows the image and with its spacing."""
        path = self._cached(image_id, ".nrrd", self.studies.entry(image_id).version)
        if not path.exists():
            picture = PIL.Image.fromarray(read_image(self.studies.file(image_id)).pixels)
            write_nrrd(np.asarray(picture.convert(self.task.slicer_mode)), self.geometry(image_id), path)
        return str(path)

    def get_image(self, image_id: str, params: Any = None) -> bytes:
        return Path(self.get_image_uri(image_id)).read_bytes()

    def get_image_info(self, image_id: str) -> dict[str, Any]:
        name = self._cached(image_id, ".nrrd", self.studies.entry(image_id).version).name
        return read_state(self._notes(image_id)) | {"name": name}

    def update_image_info(self, image_id: str, info: dict[str, Any]) -> None:
        self.studies.entry(image_id)
        # MONAI Label merges an image's information into the next sample, whose own fields must stay.
        info = {key: value for key, value in info.items() if key not in ("id", "path", "checksum")}
        with self._lock:
            write_state(self._notes(image_id), read_state(self._notes(image_id)) | info)

    def add_image(self, image_id: str, image_filename: str, image_info: dict[str, Any]) -> str:
        image_id = self.studies.add(image_id, Path(image_filename))
        self.update_image_info(image_id, image_info)
        return image_id

    def remove_image(self, image_id: str) -> None:
        raise ConflictError("the server never removes an image; take it out of the studies yourself")

    def get_labels_by_image_id(self, image_id: str) -> dict[str, str]:
        return dict.fromkeys(self.current(image_id), image_id)

    def get_label_by_image_id(self, image_id: str, tag: str) -> str:
        return self.get_labels_by_image_id(image_id).get(tag, "")

    def get_label_uri(self, label_id: str, label_tag: str) -> str:
        """A copy that Slicer can open, and that may be submitted again as it is."""
        stored, image = self._submission(label_id, label_tag).path, self.geometry(label_id)
        path = self._cached(label_id, self.task.slicer_suffix, stored)
        self.task.label_to_slicer(stored, image, path)
        return str(path)

    def get_label(self, label_id: str, label_tag: str, params: Any = None) -> bytes:
        return Path(self.get_label_uri(label_id, label_tag)).read_bytes()

    def get_label_info(self, label_id: str, label_tag: str) -> dict[str, Any]:
        submission = self._submission(label_id, label_tag)
        return {**read_state(submission.folder / "notes.json"), **submission.record, "number": submission.folder.name}

    def update_label_info(self, label_id: str, label_tag: str, info: dict[str, Any]) -> None:
        path = self._submission(label_id, label_tag).folder / "notes.json"
        with self._lock:
            write_state(path, read_state(path) | info)

    def save_label(self, image_id: str, label_filename: str, label_tag: str, label_info: dict[str, Any]) -> str:
        sent = Path(label_filename)
        label = self.task.read_label(sent, self.geometry(image_id), label_info)
        self.submit(image_id, label, {"params": label_info}, label_tag, sent)
        return image_id

    def remove_label(self, label_id: str, label_tag: str) -> None:
        """Withdraw a label. Its files stay."""
        self._submission(label_id, label_tag)
        self.labels.add(label_id, label_tag, None, {}, None)

    def get_dataset_archive(self, limit_cases: int | None) -> str:
        """The labelled originals and a datalist, which ``monai-dental train`` reads once unpacked."""
        path, entries = self._workspace / ".cache" / "dataset.zip", []
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w", strict_timestamps=False) as archive:
            for index, case in enumerate(self.datalist()[:limit_cases]):
                names = {key: f"{index:05d}/{key}-{portable(Path(case[key]).name)}" for key in ("image", "label")}
                for key, name in names.items():
                    archive.write(case[key], name)
                entries.append(case | names)
            archive.writestr("datalist.json", json.dumps({"training": entries}, indent=1))
        return str(path)

    def status(self) -> dict[str, Any]:
        images = self.studies.images()
        completed = sum(FINAL in self.current(id_, entry) for id_, entry in images.items())
        return {"total": len(images), "completed": completed}

    def json(self) -> dict[str, Any]:
        objects = {
            id_: {
                "image": {"ext": ".nrrd", "info": dict(entry.details)},
                "labels": {tag: {"info": each.record} for tag, each in self.current(id_, entry).items()},
            }
            for id_, entry in self.studies.images().items()
        }
        return {"name": self.name(), "description": self.description(), "objects": objects}
