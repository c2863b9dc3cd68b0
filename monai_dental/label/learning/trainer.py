"""Fine-tuning as a MONAI Label task: one job at a time, each in a process of its own."""

import logging
import math
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from monailabel.interfaces.tasks.train import TrainTask

from monai_dental.errors import InputError
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.datastore import DentalDatastore
from monai_dental.label.errors import ConflictError
from monai_dental.label.options import Options
from monai_dental.label.serving.served import ServedModel
from monai_dental.records.workspace import REPORT

logger = logging.getLogger(__name__)

FEWEST_LABELS = 5
#: About how many augmented images a run sees, unless it is given its epochs.
_SAMPLES = 200


def assign_roles(patients: set[str], roles: Mapping[str, str]) -> dict[str, str]:
    """Put each new patient in ``training`` or ``validation``, so that a fifth, and at least two, are held out.

    A patient never changes sides, or a later model would be judged on labels that an earlier one trained on.
    """
    held_out = sum(roles.get(patient) == "validation" for patient in patients)
    wanted = min(max(2, round(len(patients) / 5)), len(patients) // 2) - held_out
    new = enumerate(sorted(patients - roles.keys()))  # They are hashes, so this order is arbitrary.
    return {**roles, **{patient: "validation" if index < wanted else "training" for index, patient in new}}


def _setting(request: Mapping[str, Any], key: str, kind: type, most: float) -> Any:
    """A positive number, or None where the request leaves it empty or 0."""
    if not request.get(key):
        return None
    if type(request[key]) not in (int, kind) or not 0 < request[key] <= most:
        raise InputError(f"{key} is a {'whole ' * (kind is int)}number above 0, and at most {most:g}")
    return request[key]


def _now() -> str:
    return datetime.now().strftime("%Y-%m-%d %H:%M:%S")


class FineTuning(TrainTask):
    """``jobs`` has MONAI Label's fields for each job since the server started, and its ``result``.

    Args:
        finished: called after each job.
    """

    def __init__(self, workspace: Path, served: ServedModel, options: Options, finished: Callable[[], None]) -> None:
        super().__init__("Fine-tune on the submitted labels, and serve the result if it is better")
        self._workspace, self._served, self._options, self._finished = workspace, served, options, finished
        self._folder = served.root / ".training"
        self._lock = Lock()
        self._thread: Thread | None = None
        self._stopped: subprocess.Popen | None = None
        self.jobs: list[dict[str, Any]] = []

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def config(self) -> dict[str, Any]:
        return {"max_epochs": 0, "learning_rate": 0.0}

    def stats(self) -> dict[str, Any]:
        if self.running:
            return {key: self.jobs[-1][key] for key in ("epoch", "total_epochs")}
        if not (reports := self._served.reports()):
            return {}
        last = reports[-1]
        return last | (
            {"best_metric": last["after" if last["served"] else "before"]} if "iou" in last["metric"] else {}
        )

    def __call__(self, request: Mapping[str, Any], datastore: DentalDatastore) -> dict[str, Any]:
        job = self.start(request, datastore)
        assert self._thread is not None
        self._thread.join()
        return job

    def start(self, request: Mapping[str, Any], datastore: DentalDatastore) -> dict[str, Any]:
        epochs, rate = _setting(request, "max_epochs", int, 10_000), _setting(request, "learning_rate", float, 1)
        with self._lock:
            if self.running:
                raise ConflictError("training is already running")
            datalist = self._split(datastore.datalist())
            epochs = epochs or max(3, math.ceil(_SAMPLES / len(datalist["training"])))
            shutil.rmtree(self._folder, ignore_errors=True)
            write_json(datalist, self._folder / "datalist.json")
            order = {
                "task": self._options.task.name,
                "bundle": str(self._served.current.model.root),
                "device": str(self._served.current.model.device),
                "from_version": self._served.current.number,
                "version": self._served.next_number(),
                "settings": {"epochs": epochs} | ({"learning_rate": rate} if rate else {}),
            }
            write_json(order, self._folder / "order.json")
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "monai_dental.label.learning.tuning", str(self._folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            job: dict[str, Any] = {"id": str(uuid.uuid4()), "status": "RUNNING", "start_ts": _now(), "end_ts": None}
            job |= {"result": None, "details": ["Starting"], "epoch": 0, "total_epochs": epochs}
            self.jobs.append(job)
            self._thread = Thread(target=self._follow, args=(job, self._process), name="training", daemon=True)
            self._thread.start()
            return job

    def cancel(self) -> dict[str, Any] | None:
        with self._lock:
            if self._thread is None or not self.running:
                return None
            self._stopped = self._process
            self._process.kill()
            self._thread.join()
            return self.jobs[-1]

    def restore(self, version: int) -> None:
        with self._lock:
            if self.running:
                raise ConflictError("training is running; wait for it, or cancel it")
            self._served.serve(version)
        self._finished()

    def _split(self, cases: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
        if len(cases) < FEWEST_LABELS:
            raise ConflictError(f"training needs at least {FEWEST_LABELS} submitted labels, and there are {len(cases)}")
        path = self._workspace / "split.json"
        roles = assign_roles({case["patient"] for case in cases}, read_json(path))
        split = {
            role: [case for case in cases if roles[case["patient"]] == role] for role in ("training", "validation")
        }
        if not all(split.values()):
            raise ConflictError("training needs labels of more patients, so that some can be held out to judge it")
        write_json(roles, path)
        return split

    def _follow(self, job: dict[str, Any], process: subprocess.Popen) -> None:
        with process:
            for line in filter(None, map(str.strip, process.stdout or ())):
                if progress := re.match(r"Epoch \[(\d+)/|Iteration:", line):
                    job["epoch"] = int(progress[1] or 1)
                else:
                    job["details"] = [*job["details"][-19:], line]
        try:
            if process.returncode:
                job["status"] = "STOPPED" if process is self._stopped else "ERROR"
                message = "Cancelled." if process is self._stopped else f"Training failed: {job['details'][-1]}"
            else:
                report = read_json(self._folder / "bundle" / REPORT)
                (self._folder / "bundle").rename(self._served.folder(report["version"]))
                if report["served"]:
                    self._served.serve(report["version"])
                job["result"], job["status"], message = report, "DONE", report["summary"]
        except (InputError, OSError) as error:
            job["status"], message = "ERROR", f"The trained model could not be kept: {error}"
        job["details"], job["end_ts"] = [*job["details"], message], _now()
        logger.info(message)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._finished()
