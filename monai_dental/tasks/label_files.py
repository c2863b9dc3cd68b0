"""What a task's marks are in the files that go to and from viewers: Slicer's, and DICOM's for OHIF."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydicom import Dataset

from monai_dental.analysis.corrected import corrected_film
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import CephResult, Result, TeethResult
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import TOOTH_NAMES
from monai_dental.errors import InputError
from monai_dental.io.images.nrrd import write_segmentation
from monai_dental.io.landmarks.annotations import Annotation, read_annotation
from monai_dental.io.landmarks.markups import write_markups
from monai_dental.io.teeth import labelmaps
from monai_dental.io.teeth.labels import check_tooth_label, read_tooth_label
from monai_dental.records.corrections import Propose, mask_result

#: Slicer imports the values 1 to N only. All teeth are always listed, so that a new result clears the last one's.
TOOTH_VALUES = {str(fdi): value for value, fdi in enumerate(TOOTH_NAMES, 1)}
#: How far outside the image a label's point may lie, as a share of its size. Films often cut off the chin or the nose.
_MARGIN = 0.05


class LabelFiles(ABC):
    """What a viewer ``sent`` is an ``Annotation`` or a mask. A ``result`` is of the task's own type."""

    #: The module in ``io.dicom`` for its results, and their modality.
    dicom: ClassVar[str]
    modality: ClassVar[str]
    #: What Slicer gets: the image in Pillow's mode, or as it is; and results and labels as this suffix.
    slicer_mode: ClassVar[str | None]
    slicer_suffix: ClassVar[str]

    @property
    def _dicom(self) -> Any:
        return import_module(f"monai_dental.io.dicom.{self.dicom}")  # highdicom takes a second to import.

    def series_uid(self, image_uid: str) -> str:
        """The series that an image's drafts share."""
        return self._dicom.series_uid(image_uid)

    @abstractmethod
    def read(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> Any: ...

    @abstractmethod
    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, Any], list[str]]:
        """What was sent for each image, by its UID, and the marks that are no part of a label."""

    @abstractmethod
    def laid_over(self, sent: Any, image: ImageInfo, shown: Propose) -> Result:
        """What was sent as a result, in which what was ``shown`` and not changed stays whose it was."""

    @abstractmethod
    def check(self, result: Any, landmarks: Collection[str]) -> None:
        """Raise ``InputError`` unless it is fit to train on."""

    @abstractmethod
    def to_dicom(self, result: Any, source: Dataset, uid: str) -> Dataset: ...

    @abstractmethod
    def to_slicer(self, result: Any, path: Path) -> dict[str, Any]:
        """Write a result for Slicer, and return what its plugin must be told besides."""


class LandmarkFiles(LabelFiles):
    dicom, modality, slicer_mode, slicer_suffix = "sr", "SR", "L", ".mrk.json"

    def read(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> Annotation:
        return read_annotation(path)

    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, Annotation], list[str]]:
        results = self._dicom.read_report(dataset, landmarks).items()
        sent = {uid: Annotation(replace(result, image=ImageInfo())) for uid, result in results}
        return sent, self._dicom.unused_marks(dataset, landmarks)

    def laid_over(self, sent: Annotation, image: ImageInfo, shown: Propose) -> CephResult:
        points = [replace(each, x=round(each.x, 3), y=round(each.y, 3)) for each in sent.on_image(image).landmarks]
        before = shown()
        assert isinstance(before, CephResult)
        return replace(corrected_film(before, points), refusal=None)

    def check(self, result: CephResult, landmarks: Collection[str]) -> None:
        placed, image = result.landmarks, result.image
        if unknown := [each.id for each in placed if each.id not in {*LANDMARK_NAMES, *landmarks}]:
            raise InputError(f"{unknown[0]!r} is not one of the landmarks {', '.join(LANDMARK_NAMES)}")
        if len(placed) < 3:
            raise InputError(f"it has {len(placed)} placed landmarks, and a label needs at least 3")
        for each in placed:
            if max(abs(each.x / (image.width or 1) - 0.5), abs(each.y / (image.height or 1) - 0.5)) > 0.5 + _MARGIN:
                size = f"{image.width} x {image.height}"
                raise InputError(f"{each.id} is at pixel ({each.x:.0f}, {each.y:.0f}), outside the image of {size}")

    def to_dicom(self, result: CephResult, source: Dataset, uid: str) -> Dataset:
        return self._dicom.build_report(replace(result, corrected=True), source, uid)

    def to_slicer(self, result: CephResult, path: Path) -> dict[str, Any]:
        write_markups(result, path)
        return {}


class MaskFiles(LabelFiles):
    dicom, modality, slicer_mode, slicer_suffix = "seg", "SEG", None, ".seg.nrrd"

    def read(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> np.ndarray:
        if path.name.lower().endswith(labelmaps.SUFFIXES):
            return labelmaps.read_labelmap(path, image, params.get("label_info") or ())
        if path.suffix.lower() not in (".png", ".json"):
            raise InputError("teeth are read from .seg.nrrd, .nrrd, .nii, .nii.gz, .png and LabelMe's .json files")
        return read_tooth_label(path, "the image", image)

    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, np.ndarray], list[str]]:
        return self._dicom.read_segmentation(dataset), []

    def laid_over(self, sent: np.ndarray, image: ImageInfo, shown: Propose) -> TeethResult:
        _check_mask(sent, image)
        return mask_result(shown(), sent)

    def check(self, result: TeethResult, landmarks: Collection[str]) -> None:
        _check_mask(np.asarray(result.mask), result.image)

    def to_dicom(self, result: TeethResult, source: Dataset, uid: str) -> Dataset:
        return self._dicom.build_corrected(result.mask, result.image, source, uid)

    def to_slicer(self, result: TeethResult, path: Path) -> dict[str, Any]:
        write_segmentation(np.asarray(result.mask), result.image, path, tuple(TOOTH_NAMES))
        return {"label_names": TOOTH_VALUES}


def _check_mask(mask: np.ndarray, image: ImageInfo) -> None:
    check_tooth_label(mask, "the image", image)
    if not mask.any():
        raise InputError("it outlines no tooth")


def landmark_names(own: Sequence[str]) -> dict[str, str]:
    """The landmarks that a label may hold, a model's own first. A teeth model has none."""
    return {id_: id_ for id_ in own} | LANDMARK_NAMES if own else {}


LABEL_FILES = {TaskName.CEPH: LandmarkFiles(), TaskName.TEETH: MaskFiles()}
