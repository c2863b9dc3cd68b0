"""The process that fine-tunes a copy of the served bundle, and judges it on the held-out labels."""

import os
import sys
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.bundle.locate import read_config, write_config
from monai_dental.bundle.training import train
from monai_dental.errors import InputError
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.learning.judging import judge
from monai_dental.label.learning.lifeline import end_with_the_server
from monai_dental.records.workspace import REPORT
from monai_dental.tasks import get_task

#: Fine-tuning adds a landmark that the model lacks once this many training labels, and a held-out one, have it.
FEWEST_EXAMPLES = 3


def landmark_settings(config: Mapping[str, Any], datalist: Mapping[str, Any]) -> dict[str, Any]:
    """What to change in a landmark bundle's training config, to fine-tune it on these labels."""
    if "landmarks" not in config:
        return {}
    seen, held_out = (
        Counter(each.id for case in cases for each in read_annotation(Path(case["label"])).result.landmarks)
        for cases in (datalist["training"], datalist["validation"])
    )
    added = [id_ for id_ in LANDMARK_NAMES if seen[id_] >= FEWEST_EXAMPLES and held_out[id_]]
    return {"landmarks": list(dict.fromkeys(config["landmarks"] + added)), "spacing": None}


def tune(folder: Path) -> None:
    """Carry out the folder's ``order.json`` on its ``datalist.json``, into its ``bundle``."""
    began, order, datalist = time.monotonic(), read_json(folder / "order.json"), read_json(folder / "datalist.json")
    task, old, new, device = get_task(order["task"]), Path(order["bundle"]), folder / "bundle", order["device"]
    settings = order["settings"] | dict.fromkeys(("val_interval", "checkpoint_interval"), 100_000) | {"fold": None}
    settings |= landmark_settings(read_config(old, "train"), datalist)
    train(task.name, folder / "datalist.json", new, bundle=old, fine_tune=True, device=device, settings=settings)

    # The copy is an ordinary bundle, whose later runs validate and save as often as its source's did.
    intervals = {key: value for key, value in read_config(old, "train").items() if key.endswith("_interval")}
    write_config(new, "train", read_config(new, "train") | intervals)
    metadata = read_config(new, "metadata")
    metadata |= {
        "name": f"{task.name}-v{order['version']}",
        "changelog": {metadata["version"]: "Fine-tuned on labels."},
    }
    write_config(new, "metadata", metadata)
    (new / "runs" / "initial.pt").unlink(missing_ok=True)

    report = {key: order[key] for key in ("version", "from_version")} | judge(task, old, new, datalist, device)
    report |= {"total_epochs": settings["epochs"], "total_time": round(time.monotonic() - began)}
    write_json(report, new / REPORT)


if __name__ == "__main__":
    end_with_the_server()
    with suppress(AttributeError):  # Windows has no nice.
        os.nice(5)
    try:
        tune(Path(sys.argv[1]))
    except InputError as error:
        sys.exit(" ".join(str(error).splitlines()))
