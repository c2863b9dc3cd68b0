"""The process that fine-tunes a copy of the served bundle, and judges it on the held-out labels."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from monai_dental.bundle.locate import read_config
from monai_dental.bundle.training import train
from monai_dental.errors import InputError
from monai_dental.label.learning.judging import judge
from monai_dental.label.serving.served import REPORT
from monai_dental.label.store.workspace import read_state, write_state
from monai_dental.tasks import get_task


def tune(folder: Path) -> None:
    """Carry out the folder's ``order.json`` on its ``datalist.json``, into its ``bundle``."""
    began, order, datalist = time.monotonic(), read_state(folder / "order.json"), read_state(folder / "datalist.json")
    task, old, new, device = get_task(order["task"]), Path(order["bundle"]), folder / "bundle", order["device"]
    settings = order["settings"] | dict.fromkeys(("val_interval", "checkpoint_interval"), 100_000) | {"fold": None}
    settings |= task.tuning_settings(read_config(old, "train"), datalist)
    train(task.name, folder / "datalist.json", new, bundle=old, fine_tune=True, device=device, settings=settings)

    # The copy is an ordinary bundle, whose later runs validate and save as often as its source's did.
    intervals = {key: value for key, value in read_config(old, "train").items() if key.endswith("_interval")}
    write_state(new / "configs" / "train.json", read_config(new, "train") | intervals)
    metadata = read_config(new, "metadata")
    metadata |= {
        "name": f"{task.name}-v{order['version']}",
        "changelog": {metadata["version"]: "Fine-tuned on labels."},
    }
    write_state(new / "configs" / "metadata.json", metadata)
    (new / "runs" / "initial.pt").unlink(missing_ok=True)

    report = {key: order[key] for key in ("version", "from_version")} | judge(task, old, new, datalist, device)
    report |= {"total_epochs": settings["epochs"], "total_time": round(time.monotonic() - began)}
    write_state(new / REPORT, report)


def _end_with_the_server() -> None:
    os.read(0, 1)  # Returns when the server's end of the pipe closes, however the server ends.
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_end_with_the_server, daemon=True).start()
    with suppress(AttributeError):  # Windows has no nice.
        os.nice(5)
    try:
        tune(Path(sys.argv[1]))
    except InputError as error:
        sys.exit(" ".join(str(error).splitlines()))
