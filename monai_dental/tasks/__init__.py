"""What differs between finding landmarks and numbering teeth. Callers take the part that they need.

``outputs`` has a result's files and its report, ``label_files`` what goes to and from viewers, and ``scoring`` the
figures of a model.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError

if TYPE_CHECKING:
    from monai_dental.tasks.scoring import Scoring


@dataclass(frozen=True)
class Task:
    """
    Attributes:
        images: what they are, and ``finds``, what its model finds in them.
        bundles: the shipped ones, the default first.
        modalities: DICOM's for its images, the usual one first.
    """

    name: TaskName
    images: str
    finds: str
    bundles: tuple[str, ...]
    modalities: tuple[str, ...]

    @property
    def base_bundle(self) -> str:
        """The one that the others descend from, and whose configs train a model from the start."""
        return self.bundles[-1]

    @property
    def scoring(self) -> "Scoring":
        """It needs PyTorch, which nothing else here does."""
        return import_module(f"{__name__}.{self.name}_scoring").SCORING


_TASKS = (
    Task(
        TaskName.CEPH,
        "Lateral cephalograms",
        "Cephalometric landmarks (based on D-CeLR)",
        ("ceph_tracing", "ceph_landmarks"),
        # Some devices file cephalograms as panoramic (PX). The model refuses what is not one.
        ("DX", "CR", "RG", "PX", "OT"),
    ),
    Task(
        TaskName.TEETH,
        "Intraoral photos",
        "Teeth by FDI number (based on TeethSEG)",
        ("teeth_segmentation",),
        ("XC", "OT"),
    ),
)


def get_task(name: str | None) -> Task:
    if found := [task for task in _TASKS if task.name == name]:
        return found[0]
    raise InputError(f"the task is {' or '.join(TaskName)}, got {name!r}")
