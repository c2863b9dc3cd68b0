"""The versions of the model, and running the one that is served."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from monai_dental.anatomy.results import Result
from monai_dental.anatomy.task_names import TaskName
from monai_dental.bundle.locate import find_bundle
from monai_dental.bundle.models import CephModel, TeethModel, load_model
from monai_dental.bundle.trust import check_code
from monai_dental.errors import InputError
from monai_dental.io.files import file_digest, short_hash
from monai_dental.io.typed_json import read_json
from monai_dental.label.errors import NotFoundError
from monai_dental.label.options import Options
from monai_dental.records.damage import Damage
from monai_dental.records.workspace import REPORT, ModelChoice, Workspace

T = TypeVar("T")
#: All models of a process take turns.
_QUEUE = ThreadPoolExecutor(1, "model")


@dataclass(frozen=True)
class Version:
    """A loaded model. ``key`` changes with its weights, and with the options that change its results."""

    number: int
    model: CephModel | TeethModel
    key: str
    defaults: dict[str, Any]

    def predict(self, image: Path, **options: Any) -> Result:
        """A result for any readable image. Its ``refusal`` tells whether the model stands by it."""
        return self.model.predict(image, force=True, **(self.defaults | options))


class ServedModel:
    """Version 0 is the bundle that the server was given, and each finished training adds the next.

    The choice of version outlasts the server. One that is given another bundle serves that, and leaves the choice be.
    """

    def __init__(self, workspace: Workspace, options: Options, damage: Damage) -> None:
        self._workspace, self._options, self._damage, self._task = workspace, options, damage, options.task.name
        self.root = workspace.folder(self._task) / "models"
        self._given = find_bundle(self._task, options.bundle)
        choice = workspace.model_choice(self._task, damage)
        began_as = Path(choice.bundle) if choice.bundle else find_bundle(self._task, options.task.base_bundle)
        is_same = began_as == self._given or (began_as.name == self._given.name and not began_as.exists())
        continues = choice.version and (is_same or not options.bundle)
        self._base = str(began_as if continues and not options.bundle else self._given)
        if continues:
            with damage.noted(self.folder(choice.version)):
                self.current = self._load(choice.version)
                return
        self.current = self._load(0)

    def in_turn(self, work: Callable[[], T]) -> T:
        """Do heavy work one piece at a time, first come first served, which bounds memory and keeps each piece fast."""
        return _QUEUE.submit(work).result()

    def folder(self, number: int) -> Path:
        return self._workspace.model(self._task, number)

    def reports(self) -> list[dict[str, Any]]:
        """What each training found, oldest first."""
        reports = []
        for path in self.root.glob(f"v*/{REPORT}"):
            with self._damage.noted(path):
                if f"v{(report := read_json(path)).get('version')}" != path.parent.name:
                    raise InputError("it is not the report of this version")
                reports.append(report)
        return sorted(reports, key=lambda report: report["version"])

    def next_number(self) -> int:
        names = (path.name[1:] for path in self.root.glob("v*"))
        return max((int(name) for name in names if name.isdecimal()), default=0) + 1

    def serve(self, number: int) -> None:
        """From now on, and after a restart."""
        if number and not (self.folder(number) / REPORT).is_file():
            raise NotFoundError(f"there is no version {number}", self.folder(number))
        version = self._load(number)
        self._workspace.choose_model(self._task, ModelChoice(number, self._base))
        self.current = version

    def _load(self, number: int) -> Version:
        options = self._options
        if number:
            check_code(self.folder(number), [self._given])
        defaults = {"spacing": options.spacing} if self._task is TaskName.CEPH else {"mirrored": options.mirrored}
        model = load_model(self._task, self.folder(number) if number else self._given, options.device)
        return Version(number, model, short_hash(file_digest(model.root / "models" / "model.pt"), defaults), defaults)

    def landmarks(self) -> tuple[str, ...]:
        return self.current.model.landmarks
