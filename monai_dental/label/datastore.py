"""MONAI Label's ``Datastore``, on our studies and labels. A label's id is its image's."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import PIL.Image
from monailabel.interfaces.datastore import Datastore

from monai_dental.errors import InputError
from monai_dental.io.files import file_name, portable, replacing, short_hash
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.labelling import Labelling
from monai_dental.records.labels import FINAL, Label


class DentalDatastore(Datastore):
    def __init__(self, labelling: Labelling) -> None:
        self.labelling, self.studies, self._files = labelling, labelling.studies, labelling.files
        self._workspace, self._options = self.studies.root, self.studies.options
        self._lock = Lock()
        #: Which image each id stood for when a viewer last fetched it.
        self._fetched: dict[str, tuple[str, ...]] = {}

    def _labels(self, image_id: str) -> dict[str, Label]:
        self.labelling.take_edits(image_id)
        return self.labelling.labels(self.studies.entry(image_id))

    def _label(self, image_id: str, tag: str) -> Label:
        if (label := self._labels(image_id).get(tag)) is None:
            raise NotFoundError(f"{image_id!r} has no {tag!r} label")
        return label

    def _cached(self, image_id: str, suffix: str, *depends_on: object) -> Path:
        name = f"{file_name(image_id)}-{short_hash(self._options.spacing, *depends_on)}{suffix}"
        return self._workspace / ".cache" / "slicer" / name

    def _notes(self, image_id: str) -> Path:
        return self._workspace / "notes" / f"{file_name(image_id)}.json"

    def name(self) -> str:
        return self._options.task.name

    def description(self) -> str:
        return self._options.task.images

    def set_name(self, name: str) -> None:
        raise InputError("the datastore is named after its task")

    def set_description(self, description: str) -> None:
        raise InputError("the datastore is described by its task")

    def refresh(self) -> None:
        self.studies.images()

    def list_images(self) -> list[str]:
        return list(self.studies.images())

    def get_labeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        return [
            id_ for id_, entry in self.studies.images().items() if (label_tag or FINAL) in self.labelling.labels(entry)
        ]

    def get_unlabeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        images = self.studies.images().items()
        return [id_ for id_, entry in images if (label_tag or FINAL) not in self.labelling.labels(entry)]

    def datalist(self) -> list[dict[str, Any]]:
        """The final labels, with the original images. Copies of an image count once."""
        labelled = {
            label.folder: (id_, label)
            for id_, entry in reversed(list(self.studies.images().items()))
            if (label := self.labelling.labels(entry).get(FINAL))
        }
        return [
            {
                "image": str(self.studies.file(id_, keep=True)),
                "label": str(each.path),
                "patient": each.record["patient"],
            }
            for id_, each in reversed(labelled.values())
        ]

    def get_image_uri(self, image_id: str) -> str:
        """A copy that Slicer can open, as a viewer shows the image and with its spacing."""
        entry = self.studies.entry(image_id)
        self._fetched[image_id] = self.studies.identity(entry).keys
        if not (path := self._cached(image_id, ".nrrd", entry.version)).exists():
            picture = PIL.Image.fromarray(self.studies.picture(image_id).pixels)
            write_nrrd(np.asarray(picture.convert(self._files.slicer_mode)), self.labelling.geometry(image_id), path)
        return str(path)

    def get_image(self, image_id: str, params: Any = None) -> bytes:
        return Path(self.get_image_uri(image_id)).read_bytes()

    def get_image_info(self, image_id: str) -> dict[str, Any]:
        name = self._cached(image_id, ".nrrd", self.studies.entry(image_id).version).name
        return read_json(self._notes(image_id)) | {"name": name}

    def update_image_info(self, image_id: str, info: dict[str, Any]) -> None:
        self.studies.entry(image_id)
        # MONAI Label merges an image's information into the next sample, whose own fields must stay.
        info = {key: value for key, value in info.items() if key not in ("id", "path", "checksum")}
        with self._lock:
            write_json(read_json(self._notes(image_id)) | info, self._notes(image_id))

    def add_image(self, image_id: str, image_filename: str, image_info: dict[str, Any]) -> str:
        image_id = self.studies.add(image_id, Path(image_filename))
        self.update_image_info(image_id, image_info)
        return image_id

    def remove_image(self, image_id: str) -> None:
        raise ConflictError("the server never removes an image; take it out of the studies yourself")

    def get_labels_by_image_id(self, image_id: str) -> dict[str, str]:
        return dict.fromkeys(self._labels(image_id), image_id)

    def get_label_by_image_id(self, image_id: str, tag: str) -> str:
        return self.get_labels_by_image_id(image_id).get(tag, "")

    def get_label_uri(self, label_id: str, label_tag: str) -> str:
        """A copy that Slicer can open, and that may be submitted again as it is."""
        label, image = self._label(label_id, label_tag), self.labelling.geometry(label_id)
        path = self._cached(label_id, self._files.slicer_suffix, label.folder)
        self._files.to_slicer(replace(self.labelling.read(label_id, label).marks, image=image), path)
        return str(path)

    def get_label(self, label_id: str, label_tag: str, params: Any = None) -> bytes:
        return Path(self.get_label_uri(label_id, label_tag)).read_bytes()

    def get_label_info(self, label_id: str, label_tag: str) -> dict[str, Any]:
        label = self._label(label_id, label_tag)
        return {**read_json(label.folder / "notes.json"), **label.record, "number": label.folder.name}

    def update_label_info(self, label_id: str, label_tag: str, info: dict[str, Any]) -> None:
        path = self._label(label_id, label_tag).folder / "notes.json"
        with self._lock:
            write_json(read_json(path) | info, path)

    def save_label(self, image_id: str, label_filename: str, label_tag: str, label_info: dict[str, Any]) -> str:
        now = self.studies.identity(self.studies.entry(image_id)).keys
        if set(now).isdisjoint(self._fetched.get(image_id, now)) and now:
            raise ConflictError("another image has taken this one's place since it was opened; open it again")
        sent = self._files.read(file := Path(label_filename), self.labelling.geometry(image_id), label_info)
        self.labelling.submit(image_id, sent, {"params": label_info}, label_tag, file)
        return image_id

    def remove_label(self, label_id: str, label_tag: str) -> None:
        """Withdraw a label. Its files stay."""
        self._label(label_id, label_tag)
        self.labelling.withdraw(label_id, label_tag)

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
        completed = sum(FINAL in self.labelling.labels(entry) for id_, entry in images.items())
        return {"total": len(images), "completed": completed}

    def json(self) -> dict[str, Any]:
        objects = {
            id_: {
                "image": {"ext": ".nrrd", "info": dict(entry.details)},
                "labels": {tag: {"info": each.record} for tag, each in self.labelling.labels(entry).items()},
            }
            for id_, entry in self.studies.images().items()
        }
        return {"name": self.name(), "description": self.description(), "objects": objects}
