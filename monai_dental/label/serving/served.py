"""The versions of the model, and running the one that is served."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

from monai_dental.anatomy.results import Result
from monai_dental.bundle.models import CephModel, TeethModel, load_model
from monai_dental.io.files import file_digest
from monai_dental.label.errors import NotFoundError
from monai_dental.label.options import Options
from monai_dental.label.store.workspace import read_state, short_hash, write_state

T = TypeVar("T")
REPORT = "report.json"
#: All models of a process take turns.
_QUEUE = ThreadPoolExecutor(1, "model")


@dataclass(frozen=True)
class Version:
    """A loaded model. ``key`` changes with its weights, and with the options that change its results."""

    number: int
    model: CephModel | TeethModel
    key: str
    defaults: dict[str, Any]

    @cached_property
    def model_options(self) -> list[str]:
        """What ``predict`` can be told."""
        return list(signature(self.model.predict).parameters)

    def predict(self, image: Path, **options: Any) -> Result:
        """A result for any readable image. Its ``refusal`` tells whether the model stands by it."""
        return self.model.predict(image, force=True, **(self.defaults | options))


class ServedModel:
    """Version 0 is the bundle that the server was given, and each finished training adds the next.

    The choice of version outlasts the server, unless it is then given another bundle.

    Args:
        keep_choice: starting with another bundle leaves the recorded choice as it is.
    """

    def __init__(self, root: Path, options: Options, keep_choice: bool = False) -> None:
        self.root, self._options = root, options
        self._base = str(options.bundle) if options.bundle else None
        state = read_state(root / "served.json")
        number = state["version"] if state and self._base in (None, state["bundle"]) and state["version"] else 0
        self.serve(number, record=not keep_choice)

    def in_turn(self, work: Callable[[], T]) -> T:
        """Do heavy work one piece at a time, first come first served, which bounds memory and keeps each piece fast."""
        return _QUEUE.submit(work).result()

    def folder(self, number: int) -> Path:
        return self.root / f"v{number}"

    def reports(self) -> list[dict[str, Any]]:
        """What each training found, oldest first."""
        return sorted(map(read_state, self.root.glob(f"v*/{REPORT}")), key=lambda report: report["version"])

    def serve(self, number: int, record: bool = True) -> None:
        if number and not (self.folder(number) / REPORT).is_file():
            raise NotFoundError(f"there is no version {number}", self.folder(number))
        options, defaults = self._options, self._options.served
        model = load_model(options.task.name, self.folder(number) if number else options.bundle, options.device)
        key = short_hash(file_digest(model.root / "models" / "model.pt"), defaults)
        if record:
            base = self._base or read_state(self.root / "served.json").get("bundle")
            write_state(self.root / "served.json", {"version": number, "bundle": base})
        self.current = Version(number, model, key, defaults)

    def landmarks(self) -> tuple[str, ...]:
        return self.current.model.landmarks
