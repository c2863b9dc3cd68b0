"""Options that several commands share."""

import math
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.tasks import get_task


class UsageError(InputError):
    """The command was called wrongly, and nothing was done."""


@contextmanager
def as_usage() -> Iterator[None]:
    """An error in the block is the fault of an option, not of an input."""
    try:
        yield
    except InputError as error:
        raise UsageError(error.cause, error.path) from error


def with_flags(message: object) -> str:
    """The library's message, with each argument that it names as that argument's flag."""
    return re.sub(r"`([a-z_]+)`", lambda name: "--" + name[1].replace("_", "-"), str(message))


def only_for(task: TaskName, arguments: Namespace, *names: str) -> None:
    """Refuse these options with the other task."""
    if arguments.task != task and (given := [name for name in names if getattr(arguments, name)]):
        raise UsageError(f"--{given[0]} is for {task}")


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        if extra == "label" and sys.version_info >= (3, 13):
            raise UsageError("this needs the label extra, which installs only on Python 3.11 and 3.12")
        raise UsageError(f'this needs the {extra} extra; in the project\'s folder, run: pip install ".[{extra}]"')


def number(low: float, high: float = math.inf, kind: type = float) -> Callable[[str], float]:
    """An argparse type for a number in a range, bounds included."""

    def value(text: str) -> float:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(f"must be at least {low:g}" + (f" and at most {high:g}" if high < math.inf else ""))
        return kind(text)

    return value


def spacing(text: str) -> tuple[float, float]:
    """``0.1``, ``0,1``, or x and y as ``0.1x0.2`` or ``0.1,0.2``."""
    parts = re.split("[x,]" if "." in text else "x", text.lower().removesuffix("mm"))
    steps = [float(part.replace(",", ".")) for part in parts]
    if len(steps) > 2 or not all(0 < step <= 5 for step in steps):
        raise ArgumentTypeError("give mm per pixel, above 0 and at most 5, as MM or XxY")
    return steps[0], steps[-1]


def ruler(text: str) -> tuple[float, ...]:
    values = tuple(map(float, text.split(",")))
    if len(values) != 5 or not all(map(math.isfinite, values)) or values[4] <= 0 or values[:2] == values[2:4]:
        raise ArgumentTypeError("give two different points in pixels and their distance in mm, as X1,Y1,X2,Y2,MM")
    return values


def day(text: str) -> str:
    """Only with the year first, since 03/04/2026 is two different days."""
    try:
        found = datetime.strptime(re.sub(r"[./]", "-", text.strip()), "%Y%m%d" if text.isdecimal() else "%Y-%m-%d")
    except ValueError:
        found = None
    if not found or found.year < 1900:
        raise ArgumentTypeError("give a day that exists, with its whole year first, as in 2026-12-31")
    return found.date().isoformat()


def past_day(text: str) -> str:
    if (found := day(text)) > date.today().isoformat():
        raise ArgumentTypeError(f"{found} lies in the future")
    return found


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_task(parser: ArgumentParser) -> None:
    parser.add_argument("task", choices=list(map(str, TaskName)))


def add_bundle(parser: ArgumentParser, served: TaskName | None = None) -> None:
    """``served`` is the task for which a workspace's version is the default."""
    usual = served and f" (default: the version that the workspace serves, or else {get_task(served).bundles[0]})"
    parser.add_argument("--bundle", type=Path, help=f"a bundle's folder, or a shipped one's name{usual or ''}")


def add_model(parser: ArgumentParser, served: TaskName | None = None) -> None:
    add_bundle(parser, served)
    add_device(parser)


def add_speed(parser: ArgumentParser) -> None:
    parser.add_argument("--fast", action="store_true", help="look at one crop, not several: a little less accurate")
    parser.add_argument(
        "--no-int8", dest="int8", action="store_false", help="on a CPU, compute in floats, not in 8 bits: slower"
    )


def load_model(task: str, arguments: Namespace) -> Any:
    """The model that the options of ``add_model`` and ``add_speed`` ask for."""
    from monai_dental.bundle import models

    with as_usage():
        return models.load_model(task, arguments.bundle, arguments.device, fast=arguments.fast, int8=arguments.int8)


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def describe_device(asked: str | None) -> str:
    """The device that ``--device`` leads to, for a person who may expect a GPU."""
    import torch

    from monai_dental.bundle.locate import choose_device

    device = choose_device(asked)
    if device.type == "cuda":
        return f"{device}, {torch.cuda.get_device_name(device)}"
    reason = "Apple's GPU (MPS) is not supported" if torch.backends.mps.is_available() else "PyTorch sees no GPU"
    return str(device) if asked else f"{device}, as {reason}"


def add_batch(parser: ArgumentParser, inputs: str, formats: Collection[str], defaults: Sequence[str]) -> None:
    choices, defaults = (*formats, "csv"), (*defaults, "csv")

    def chosen(text: str) -> list[str]:
        found = names(text.lower())
        if not found or not set(found) <= set(choices):
            raise ArgumentTypeError(f"choose from {','.join(choices)}")
        return found

    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=f"{inputs}, or folders of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="where to write the results")
    parser.add_argument(
        "--formats", type=chosen, default=defaults, help=f"any of {','.join(choices)} (default: {','.join(defaults)})"
    )
    parser.add_argument("--skip-done", action="store_true", help="pass over inputs whose results would not change")
    parser.add_argument("--date", type=day, metavar="YYYY-MM-DD", help="when the images were taken")
    add_patient(parser)
    add_workspace(parser)


def add_workspace(parser: ArgumentParser) -> None:
    text = "where patients, corrections and models are kept (default: monai-dental, among the images)"
    parser.add_argument("--workspace", type=Path, metavar="DIR", help=text)


def add_patient(parser: ArgumentParser) -> None:
    parser.add_argument("--patient", metavar="NAME", help="for the report, in place of the DICOM file's")
    parser.add_argument("--birth-date", type=past_day, metavar="YYYY-MM-DD")
    parser.add_argument("--anonymous", action="store_true", help="leave the patient and dates out of every file")


def add_manifest(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--manifest",
        type=Path,
        metavar="CSV",
        help="a table of file, and any of patient, date, birth_date, sex, spacing, mirrored, jaw, view and dentition",
    )


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="give a result even for what would be refused")


def add_spacing(parser: ArgumentParser) -> None:
    parser.add_argument("--spacing", type=spacing, metavar="MM", help="mm per pixel, or XxY, in place of the file's")


def add_mirrored(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--mirrored", action="store_true", help="the photos were taken in a mirror and not flipped back"
    )


def add_notation(parser: ArgumentParser, unset: str | None = None) -> None:
    """``unset`` says what holds without the option, unless that is FDI."""
    choices = list(map(str, Notation))
    parser.add_argument(
        "--notation",
        type=str.lower,
        choices=choices,
        default=None if unset else "fdi",
        help=f"in reports (default: {unset or 'fdi'})",
    )


def add_analysis(parser: ArgumentParser) -> None:
    calibration = parser.add_mutually_exclusive_group()
    add_spacing(calibration)  # type: ignore[arg-type]
    calibration.add_argument(
        "--ruler", type=ruler, metavar="X1,Y1,X2,Y2,MM", help="calibrate from two points, in pixels, and their distance"
    )
    add_diagnosis(parser)


def add_diagnosis(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sex",
        type=str.lower,
        choices=("female", "male", "f", "m"),
        help="picks among the norms (default: the DICOM file's)",
    )
    parser.add_argument(
        "--analysis",
        type=names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="such as steiner,wits (default: all)",
    )
    add_norms(parser)


def add_norms(parser: ArgumentParser) -> None:
    parser.add_argument("--norms", type=Path, metavar="CSV", help="a table of your own norms and measurements")
