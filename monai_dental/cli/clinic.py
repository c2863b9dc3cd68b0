"""What the commands that read images share: their facts, the records around them, and the models that those serve."""

import os
import sys
from argparse import Namespace
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from monai_dental.anatomy.facts import FACT_NAMES, Facts, Source
from monai_dental.anatomy.patients import Sex
from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.io.formats import WORKSPACE
from monai_dental.io.manifest import read_manifest
from monai_dental.io.passed_over import PassedOver
from monai_dental.records.records import Records
from monai_dental.records.workspace import Workspace, workspaces_above


def option_facts(arguments: Namespace) -> Facts:
    said: dict[str, Any] = {name: getattr(arguments, name, None) or None for name in FACT_NAMES if name != "analysis"}
    said |= {"name": getattr(arguments, "patient", None), "sex": said["sex"] and Sex(said["sex"])}
    return Facts(**said).by(Source.OPTION)


@contextmanager
def passing_over(arguments: Namespace) -> Iterator[PassedOver]:
    """However the block ends, say then which files it did not use. Under ``torchrun``, the first rank does."""
    try:
        yield (passed_over := PassedOver(*(getattr(arguments, name, None) for name in ("manifest", "norms"))))
    finally:
        for line in passed_over.lines() if os.environ.get("RANK", "0") == "0" else ():
            print(line)


def manifest_facts(manifest: Path | None, files: Collection[Path]) -> tuple[dict[Path, Facts], bool]:
    """What ``--manifest`` says of each file, and whether some row names no file. Those rows are named on stderr."""
    with options.as_usage():
        table = read_manifest(manifest) if manifest else None
        found, unmatched = table.match(files) if table else ({}, [])
    if table and table.unused:
        print(f"These columns of {manifest} say nothing that the analysis uses: {', '.join(table.unused)}.")
    for line in unmatched:
        print(line, file=sys.stderr)
    if manifest and (others := [file for file in files if file not in found]):
        print(f"{manifest} has no row for {others[0]}{f' and {len(others) - 1} more' * (len(others) > 1)}.")
    return {file: found.get(file, Facts()) for file in files}, bool(unmatched)


def open_records(arguments: Namespace, paths: Sequence[Path], output: Path | None = None) -> Records:
    if (given := arguments.workspace and Workspace.at(arguments.workspace)) and not given.exists:
        raise options.UsageError(f"no such workspace; one is usually named {WORKSPACE}", arguments.workspace)
    with options.as_usage():
        return Records.around(paths, given, output=output)


class Models:
    """The bundle that ``--bundle`` names, or else the version that the nearest workspace serves, or the default.

    Args:
        named: the task that ``--bundle`` is for.
        loaded: the models so far, if another such object shares them.
    """

    def __init__(self, arguments: Namespace, records: Records, named: TaskName, loaded: dict | None = None) -> None:
        self._arguments, self._records, self._named = arguments, records, named
        self._loaded: dict[tuple[TaskName, object], Any] = {} if loaded is None else loaded
        self._lock = Lock()

    def load(self, task: TaskName, near: Path) -> Any:
        """For the images in or at a path that was given."""
        from monai_dental.bundle.trust import check_code

        given = self._arguments.bundle if task is self._named else None
        around = self._records.workspaces if self._arguments.workspace else workspaces_above(near)
        workspaces = [each for each in around if each.choice_file(task).exists()]
        version = 0 if given or not workspaces else workspaces[0].model_choice(task, self._records.damage).version
        bundle = workspaces[0].model(task, version) if version else given
        with self._lock:
            if (task, bundle) not in self._loaded:
                if version:
                    with options.as_usage():
                        check_code(workspaces[0].model(task, version))
                self._loaded[task, bundle] = options.load_model(
                    task, Namespace(**vars(self._arguments) | {"bundle": bundle})
                )
                if version:
                    print(f"The model is version {version}, which the workspace serves: {bundle}")
            return self._loaded[task, bundle]
