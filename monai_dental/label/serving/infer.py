"""The served model as a MONAI Label task.

A request has ``image``, the original's path, and ``folder``, where the result may be written. The server sets both.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import Dentition, Jaw, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.result_json import result_content
from monai_dental.label.options import Options
from monai_dental.label.serving.served import ServedModel
from monai_dental.tasks.label_files import LABEL_FILES, TOOTH_VALUES


def as_shown(image: ImageInfo, request: Mapping[str, Any]) -> ImageInfo:
    """Slicer shows an image that it sent where that lies, and our copy of one from the studies at the origin."""
    return replace(image, placement=None) if request["version"] else image


class Proposal(InferTask):
    """Landmarks as ``.mrk.json``, or teeth as ``.seg.nrrd``; and the result's JSON."""

    def __init__(self, served: ServedModel, options: Options) -> None:
        self._served, self._files = served, LABEL_FILES[options.task.name]
        kind, config = InferType.DETECTION, dict[str, Any]()
        if options.task.name is TaskName.TEETH:
            choices = {"jaw": Jaw, "view": PhotoView, "dentition": Dentition}
            config = {"mirrored": options.mirrored} | {name: ["auto", *each] for name, each in choices.items()}
            kind = InferType.SEGMENTATION
        super().__init__(kind, self._labels(), 2, options.task.finds, config)

    def _labels(self) -> list[str] | dict[str, int]:
        return list(self._served.landmarks()) or TOOTH_VALUES

    def is_valid(self) -> bool:
        return True

    def info(self) -> dict[str, Any]:
        return super().info() | {"labels": self._labels()}

    def __call__(self, request: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        keys = [*self.config(), "birth_date", "date"]
        chosen = {key: request[key] for key in keys if request.get(key) not in (None, "auto")}
        if not isinstance(chosen.get("mirrored", False), bool):
            raise InputError("mirrored is true or false")
        version = self._served.current
        result = self._served.in_turn(lambda: version.predict(request["image"], **chosen))
        params = result_content(result) | {"model_version": version.number}
        path = Path(request["folder"], request["folder"].name + self._files.slicer_suffix)
        return str(path), params | self._files.to_slicer(
            replace(result, image=as_shown(result.given_image, request)), path
        )
