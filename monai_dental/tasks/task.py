"""What the commands, result folders and the server ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydicom import Dataset

from monai_dental.anatomy.images import ImageInfo
from monai_dental.reports.page import Page
from monai_dental.tasks import TaskName

if TYPE_CHECKING:
    from monai_dental.tasks.scoring import Scoring

Row = dict[str, object]


class Task(ABC):
    """Where a method takes a ``result`` or a ``label``, it is of the task's own type."""

    name: ClassVar[TaskName]
    #: What its images are, and what its model finds in them.
    images: ClassVar[str]
    finds: ClassVar[str]
    #: The shipped bundles, the default first.
    bundles: ClassVar[tuple[str, ...]]
    #: The options of ``train`` and ``serve`` that no other task takes.
    own_options: ClassVar[Mapping[str, tuple[str, ...]]]
    #: Whether training takes several data sets, and whether it ends with a validation of its own.
    mixes_data: ClassVar[bool]
    validates_last: ClassVar[bool]

    result: ClassVar[type]
    #: Each format's suffix; the formats that are written unasked; and the suffixes in which a person can correct.
    formats: ClassVar[Mapping[str, str]]
    default_formats: ClassVar[tuple[str, ...]]
    correctable: ClassVar[tuple[str, ...]]
    #: The command that brings a whole folder of results, ``{}``, into its summary.
    summarising: ClassVar[str]

    #: The DICOM modalities of its images, the usual one first, and that of its results.
    modalities: ClassVar[tuple[str, ...]]
    result_modality: ClassVar[str]
    #: OHIF's address for a query, ``{}``.
    viewer: ClassVar[str]

    #: The argument of ``predict`` that a server sets for all images, and MONAI Label's type of the model.
    served_option: ClassVar[str]
    infer_type: ClassVar[str]
    #: What Slicer gets: the image in Pillow's mode, or as it is; and results and labels as this suffix.
    slicer_mode: ClassVar[str | None]
    slicer_suffix: ClassVar[str]
    #: How to begin in Slicer, with the server's ``{url}`` and our module's ``{folder}``.
    slicer_steps: ClassVar[str]
    clicks: ClassVar[bool]

    @property
    def scoring(self) -> "Scoring":
        """It needs PyTorch, which nothing else here does."""
        return import_module(f"monai_dental.tasks.{self.name}_scoring").SCORING

    @abstractmethod
    def page(self, result: Any, title: str, pixels: np.ndarray | None) -> Page: ...

    @abstractmethod
    def writers(self, result: Any, pixels: Callable[[], np.ndarray | None]) -> dict[str, Callable[[Path], None]]:
        """For the formats that only this task has."""

    @abstractmethod
    def summary_rows(self, result: Any) -> list[Row]: ...

    @abstractmethod
    def marks(self, result: Any) -> dict[object, tuple[float, float]]:
        """Where each thing that was found lies."""

    @abstractmethod
    def agreeing(self, result: Any, files: Sequence[Path]) -> list[Path]:
        """Those of a result's JSON and its correctable files that nobody can have corrected, by their content."""

    @abstractmethod
    def output_format(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What a bundle's settings change in the metadata of its network's output."""

    @abstractmethod
    def to_dicom(self, result: Any, source: Dataset, uid: str, number: int = 1) -> Dataset: ...

    @abstractmethod
    def label_to_dicom(self, stored: Path, image: ImageInfo, source: Dataset, uid: str) -> Dataset: ...

    @abstractmethod
    def from_dicom(self, dataset: Dataset, landmarks: Collection[str]) -> tuple[Mapping[str, Any], list[str]]:
        """The label for each image, by its UID, and the marks that are no part of one."""

    @abstractmethod
    def series_uid(self, image_uid: str) -> str:
        """The series that an image's drafts share."""

    @abstractmethod
    def read_label(self, path: Path, image: ImageInfo, params: Mapping[str, Any]) -> Any:
        """A submitted file."""

    @abstractmethod
    def write_label(self, label: Any, image: ImageInfo, landmarks: Collection[str], folder: Path) -> Path:
        """Check that a label is fit to train on, and write it in the form that is stored."""

    @abstractmethod
    def to_slicer(self, result: Any, path: Path) -> dict[str, Any]:
        """Write a result for Slicer, and return what its plugin must be told besides."""

    @abstractmethod
    def label_to_slicer(self, stored: Path, image: ImageInfo, path: Path) -> None: ...

    @abstractmethod
    def labels(self, landmarks: Sequence[str]) -> list[str] | dict[str, int]:
        """What MONAI Label is told that a model with these landmarks gives."""

    def landmark_names(self, landmarks: Sequence[str]) -> dict[str, str]:
        """The landmarks that a label may hold, a model's own first."""
        return {}

    def infer_config(self, served: object) -> dict[str, Any]:
        """What a request may set, given the value of ``served_option``."""
        return {}

    def tuning_settings(self, config: Mapping[str, Any], datalist: Mapping[str, Any]) -> dict[str, Any]:
        """What to change in a bundle's training config, to fine-tune it on submitted labels."""
        return {}
