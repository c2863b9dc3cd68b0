"""The folder that holds a clinic's records and models, and all else that a server writes."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.files import remove_partial_files
from monai_dental.io.formats import WORKSPACE
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.records.damage import Damage

FORMAT_VERSION = 2
REPORT = "report.json"
_MARKER = "workspace.json"
_LIKE_TMP = stat.S_ISVTX | stat.S_IWOTH


@dataclass(frozen=True)
class _Marker:
    format_version: int
    task: TaskName


@dataclass(frozen=True)
class ModelChoice:
    """The version that is served, and the bundle that it began as, unless that was the default."""

    version: int
    bundle: str | None = None


@dataclass(frozen=True)
class Workspace:
    """``home`` has what the tasks share, and a folder for each. In a ``single`` task's, that folder is ``home`` too."""

    home: Path
    single: bool = False

    @classmethod
    def at(cls, path: Path, single: bool = False) -> "Workspace":
        """The one that a user names. ``single`` is its layout if it is new."""
        path = Path(os.path.realpath(path))
        if path.parent.name == WORKSPACE and path.name in tuple(TaskName):
            return cls(path.parent)
        shared = any(os.path.exists(path / task / _MARKER) for task in TaskName)  # noqa: PTH110
        return cls(path, not shared and (single or os.path.exists(path / _MARKER)))  # noqa: PTH110

    @classmethod
    def of(cls, folder: Path) -> "Workspace":
        return cls(Path(os.path.realpath(folder), WORKSPACE))

    def folder(self, task: str) -> Path:
        return self.home if self.single else self.home / task

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys([self.home, *map(self.folder, TaskName)]))

    @property
    def exists(self) -> bool:
        """Whether a server has opened it, even if one of its files has been lost since."""
        return any((each / name).exists() for each in self.folders for name in (_MARKER, "ids.json"))

    def open(self, task: TaskName, damage: Damage) -> BaseFileLock:
        """Create or check a task's folder, and lock it for as long as the returned lock is kept."""
        root = self.folder(task)
        lock = FileLock(root / ".lock", thread_local=False)
        try:
            self.home.mkdir(0o700, parents=True, exist_ok=True)
            root.mkdir(exist_ok=True)
            if not self.exists and any(not path.name.startswith(".") for path in root.iterdir()):
                raise InputError("the folder is neither empty nor a workspace; choose another with `workspace`", root)
            lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError("another server is using this workspace", root) from error
        except OSError as error:
            raise InputError(f"{str(error.strerror).lower()}; choose another place with `workspace`", root) from error
        found = self._marker(task, damage)
        if found and found.task != task:
            raise InputError(f"this workspace is for {found.task}, not for {task}", root)
        if found != (marker := _Marker(FORMAT_VERSION, task)):
            write_json(vars(marker), root / _MARKER)
        remove_partial_files([Path(folder) for folder, _, _ in os.walk(root)])
        remove_partial_files([self.home / "facts", self.home / ".cache", self.home / ".cache" / "thumbnails"], 5)
        return lock

    def check_versions(self, damage: Damage) -> None:
        for task in TaskName:
            self._marker(task, damage)

    def _marker(self, task: TaskName, damage: Damage) -> _Marker | None:
        path, found = self.folder(task) / _MARKER, None
        with damage.noted(path):
            found = read_json(path, _Marker) if path.exists() else None
        if found and found.format_version > FORMAT_VERSION:
            raise InputError(f"it has format version {found.format_version}; upgrade monai_dental to open it", path)
        return found

    def keep_private(self, folder: Path | None, modes: Iterable[int]) -> None:
        """Let in the owner alone, or also the group if it may write to the images' folder and read all of them."""
        with suppress(OSError):  # Some drives have no permissions, and only the owner may change them.
            shared = folder and folder.stat().st_mode & stat.S_IWGRP and all(mode & stat.S_IRGRP for mode in modes)
            kept = stat.S_IMODE(self.home.stat().st_mode) & ~0o077
            same_group = folder and folder.stat().st_gid == self.home.stat().st_gid
            self.home.chmod(kept | 0o070 if shared and same_group else kept)

    def choice_file(self, task: str) -> Path:
        return self.folder(task) / "models" / "served.json"

    def model_choice(self, task: str, damage: Damage) -> ModelChoice:
        path = self.choice_file(task)
        with damage.noted(path):
            choice = read_json(path, ModelChoice) if path.exists() else ModelChoice(0)
            if choice.version and not (self.model(task, choice.version) / REPORT).is_file():
                raise InputError(f"the model's version {choice.version} is missing")
            return choice
        return ModelChoice(0)

    def choose_model(self, task: str, choice: ModelChoice) -> None:
        write_json(vars(choice), self.choice_file(task))

    def model(self, task: str, version: int) -> Path:
        return self.folder(task) / "models" / f"v{version}"


def workspaces_above(folder: Path) -> list[Workspace]:
    """Those of a folder and of each above it, the nearest first. In a folder like /tmp, anybody could have put one."""
    folder = Path(os.path.realpath(folder))
    found = (each for each in (folder, *folder.parents) if os.path.isdir(each / WORKSPACE))  # noqa: PTH112
    return [Workspace.of(each) for each in found if each == folder or ~each.stat().st_mode & _LIKE_TMP]


def workspaces_below(folder: Path) -> list[Workspace]:
    found = []
    for parent, folders, _ in os.walk(folder):
        found += [Workspace.of(Path(parent))] * (WORKSPACE in folders)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != WORKSPACE)
    return found
