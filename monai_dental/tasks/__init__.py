"""What differs between finding landmarks and numbering teeth: one ``Task`` object for each."""

from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING

from monai_dental.errors import InputError

if TYPE_CHECKING:
    from monai_dental.anatomy.results import Result
    from monai_dental.tasks.task import Task


class TaskName(StrEnum):
    """Each is a module here, which is imported when it is first used, so that ``--help`` stays quick."""

    CEPH = "ceph"
    TEETH = "teeth"


def get_task(name: str | None) -> "Task":
    if name not in tuple(TaskName):
        raise InputError(f"the task is {' or '.join(TaskName)}, got {name!r}")
    return import_module(f"{__name__}.{name}").TASK


def task_of(result: "Result") -> "Task":
    return next(task for task in map(get_task, TaskName) if isinstance(result, task.result))
