"""What stands for each image in a folder: the newest correction that a person saved, or else the model's result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from monai_dental.anatomy.images import Image
from monai_dental.anatomy.results import CephResult, Result, forced_warning
from monai_dental.errors import RefusedError
from monai_dental.io.files import find_files
from monai_dental.io.results.result_json import is_result
from monai_dental.label.store.details import OF_A_PHOTO, Details, own_details
from monai_dental.label.store.saved import labelled_result, labels_around
from monai_dental.label.store.workspace import FOLDER
from monai_dental.results.filing import corrections_beside
from monai_dental.results.unrecorded import stored_result
from monai_dental.tasks import TaskName, task_of
from monai_dental.tasks.kinds import by_either_task


def outside_workspaces(path: Path, folder: Path) -> bool:
    return FOLDER not in path.relative_to(folder).parts[:-1]


class Standing:
    """
    Args:
        model: gives a task's model.
    """

    def __init__(self, folder: Path, model: Callable[[TaskName], Any]) -> None:
        self._model, self._labels = cache(model), labels_around(folder)
        files = find_files(folder, lambda path: outside_workspaces(path, folder) and is_result(path))
        self._stored = {path: result for path in files if (result := stored_result(path))}

    def __call__(self, image: Image, stated: Mapping[str, Any]) -> tuple[Result, Details]:
        """The result, and what is known of the image. A film is yet to be analysed by that.

        Args:
            stated: fields of ``Details``. They outrank the file's own, and yield to what a person saved with a label.
        """
        task, label = self._labels.get(image.info.sha256 or "", (None, None))
        record = label.record if label else {}
        said = {**own_details(image), **record.get("stated", {}), **stated, **record.get("details", {})}
        details = Details().updated(said)

        @cache
        def predict(task: TaskName) -> Result:
            told = {key: getattr(details, key) for key in OF_A_PHOTO} if task is TaskName.TEETH else {}
            return self._model(task).predict(image, force=True, **told)

        def accepted(task: TaskName) -> Result:
            if refusal := predict(task).refusal:
                raise RefusedError(refusal, image.path)
            return predict(task)

        corrections = []
        if task and label:
            saved = datetime.fromisoformat(label.record["time"]).timestamp()
            corrections.append((saved, labelled_result(label, partial(predict, task))))
        for path, stored in self._stored.items():
            if self._is_for(stored, path, image):
                corrected, files = corrections_beside(predict(task_of(stored).name), path)
                corrections += [(file.stat().st_mtime, corrected) for file in files]
        result = max(corrections, key=lambda each: each[0])[1] if corrections else by_either_task(image, accepted)
        if isinstance(result, CephResult):
            result = replace(result, warnings=(*forced_warning(result.refusal), *image.warnings))
            details = replace(details, sex=details.sex or result.sex)
        return replace(result, picture=None, image_path=image.path), details

    @staticmethod
    def _is_for(stored: Result, path: Path, image: Image) -> bool:
        """A result of 0.1.0 does not name its image, and so must lie beside it."""
        if (same := stored.image.is_same(image.info)) is not None:
            return same
        fits = (stored.image.width, stored.image.height) == (image.info.width, image.info.height)
        return fits and image.path is not None and path.with_suffix("") in (image.path, image.path.with_suffix(""))
