"""Starting a landmark server on a copy of some films, for the benchmarks that need one."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from monailabel.client import MONAILabelClient

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.data.cephalograms import read_landmark_cases

Case = dict[str, Any]


def labelled_films(data: Path) -> list[Case]:
    return read_landmark_cases(data, ISBI_LANDMARKS, "all")[0]


@contextmanager
def started(*arguments: str) -> Iterator[str]:
    """The address of a command's server."""
    command = [sys.executable, "-m", "monai_dental", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield re.findall(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def serving(cases: Sequence[Case], *options: str, task: str = "ceph") -> Iterator[tuple[MONAILabelClient, Path]]:
    """A client of the server, and the folder of the studies."""
    with TemporaryDirectory() as folder:
        for case in cases:
            shutil.copy(case["image"], folder)
        with started("serve", task, folder, *options) as url:
            yield MONAILabelClient(url, folder), Path(folder)


def write_label(case: Case, path: Path) -> Path:
    rows = zip(ISBI_LANDMARKS, case["label"].tolist(), strict=True)
    path.write_text(json.dumps({"landmarks": [{"id": id_, "x": x, "y": y} for id_, (x, y) in rows if not np.isnan(x)]}))
    return path


def submit(client: MONAILabelClient, case: Case) -> None:
    """Save a film's points or a photo's mask."""
    with TemporaryDirectory() as folder:
        path = case["label"] if isinstance(case["label"], str) else write_label(case, Path(folder, "label.json"))
        client.save_label(Path(case["image"]).stem, str(path))


def trained(client: MONAILabelClient, task: str, **settings: Any) -> dict[str, Any]:
    """Train, wait, and return the job."""
    client.train_start(task, settings)
    while client.train_status(check_if_running=True):
        time.sleep(1)
    return client.train_status()
