"""The share of a training run's time that it waits for its next batch."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ignite.engine import Engine, Events

import monai_dental
from monai_dental.bundle.locate import find_bundle, read_config

_WARM_UP, _STEPS = 3, 30


class Stopwatch:
    """Times some steps of a run, prints the result, and ends the program."""

    def attach(self, engine: Engine) -> None:
        self.marks: list[float] = []
        engine.add_event_handler(Events.GET_BATCH_STARTED | Events.GET_BATCH_COMPLETED, self)

    def __call__(self) -> None:
        self.marks.append(time.perf_counter())
        if len(marks := self.marks[2 * _WARM_UP :]) > 2 * _STEPS:
            waited, whole = sum(marks[1::2]) - sum(marks[:-1:2]), marks[-1] - marks[0]
            print(f"{whole / _STEPS:.2f} s a step, of which {100 * waited / whole:.1f} % is waiting for data")
            raise SystemExit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("ceph", "teeth"))
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--workers", type=int, default=0)
    arguments = parser.parse_args()
    handlers = read_config(find_bundle(arguments.task), "train")["train"]["handlers"]
    settings = {"train#handlers": [*handlers, {"_target_": "data_wait.Stopwatch"}], "num_workers": arguments.workers}
    with TemporaryDirectory() as folder:
        monai_dental.train(arguments.task, arguments.data, folder, settings=settings | {"quiet": True})


if __name__ == "__main__":
    main()
