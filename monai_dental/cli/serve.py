"""Serve a model to a browser, 3D Slicer and OHIF, and learn from the corrections."""

import logging
import os
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.errors import InputError

if TYPE_CHECKING:
    from monai_dental.label.app import DentalApp
    from monai_dental.review.clinic import Clinic

#: How to begin in Slicer, with the server's ``{url}`` and our module's ``{folder}``.
_SLICER_STEPS = {
    TaskName.CEPH: "In 3D Slicer, add {folder} to Settings > Modules > Additional module paths,\n"
    "restart, open the Dental Ceph module, connect to {url} and press Next sample.",
    TaskName.TEETH: "In 3D Slicer, install the MONAILabel extension, connect it to {url} and press Next Sample.",
}


def _filter(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not (key and value):
        raise ArgumentTypeError("give KEYWORD=VALUE, such as StudyDate=20260101-")
    return key, value


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=options.number(0, 65535, int), default=8000, help="default: 8000")


def add_sam(parser: ArgumentParser) -> None:
    text = "SAM 2's name or folder, for clicks (default: facebook/sam2.1-hiera-tiny)"
    parser.add_argument("--sam", metavar="MODEL", help=text)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}") from error
    # asyncio sets this only on its own sockets. Without it, each answer on an open connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def log_briefly() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", level=logging.WARNING, force=True)
    logging.getLogger("monai_dental").setLevel(logging.INFO)


def run_server(listener: socket.socket, clinic: "Clinic") -> None:
    import uvicorn

    from monai_dental.web.server import app as server

    server.state.clinic = clinic
    uvicorn.Server(uvicorn.Config(server, log_level="warning", ws="none")).run([listener])


def add_arguments(parser: ArgumentParser) -> None:
    options.add_task(parser)
    add = parser.add_argument
    add("studies", metavar="STUDIES", help="a folder of images, or an archive's DICOMweb address")
    add(
        "--host", default="127.0.0.1", help="default: 127.0.0.1. Any other needs MONAI_DENTAL_PASSWORD or --no-password"
    )
    add_port(parser)
    add("--no-password", action="store_true", help="let everyone who can reach --host see and change everything")
    add("--workspace", type=Path, metavar="DIR", help="for labels and models (default: monai-dental/TASK in STUDIES)")
    options.add_spacing(parser)
    options.add_norms(parser)
    options.add_mirrored(parser)
    add_sam(parser)
    add("--auto", action="store_true", help="store a draft for every image in the archive that has none")
    add("--query", type=_filter, action="append", default=[], metavar="KEYWORD=VALUE", help="list part of the archive")
    options.add_model(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("label", "monailabel")
    options.only_for(TaskName.TEETH, arguments, "mirrored", "sam")
    from monai_dental.label.loopback import is_loopback
    from monai_dental.web.guard import PASSWORD_VARIABLE

    host = arguments.host
    if not (is_loopback(host) or arguments.no_password or os.environ.get(PASSWORD_VARIABLE)):
        raise options.UsageError(f"{host} can be reached by others; set {PASSWORD_VARIABLE}, or give --no-password")
    listener = listen(host, arguments.port)

    from monai_dental.io.files import shipped
    from monai_dental.label.app import DentalApp
    from monai_dental.label.options import Options
    from monai_dental.review.clinic import Clinic
    from monai_dental.tasks import get_task

    given = {name: value for name in _PASSED_ON if (value := getattr(arguments, name))}
    log_briefly()
    with listener:
        with options.as_usage():
            chosen = Options(get_task(arguments.task), query=dict(arguments.query), **given)
            app = DentalApp(str(shipped("apps") / "monailabel"), arguments.studies, chosen)
        app.labelling.take_edits()
        shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        print(_next_steps(app, f"http://{shown}:{listener.getsockname()[1]}"), flush=True)
        run_server(listener, Clinic([app]))
    return 0


_PASSED_ON = ("spacing", "norms", "bundle", "device", "workspace", "mirrored", "sam", "auto", "no_password")


def _next_steps(app: "DentalApp", url: str) -> str:
    from monai_dental.anatomy.results import NOTICE
    from monai_dental.io.files import shipped
    from monai_dental.web.ohif import ohif_folder

    version, device = app.served.current, options.describe_device(app.options.device)
    lines = [f"Serving {app.options.task.name} at {url} (model version {version.number}, on {device})."]
    if app.exchange:
        lines.append(f"Open {url} in a browser, to run the model and correct its results in OHIF.")
        lines += [] if ohif_folder().is_dir() else ["OHIF is not installed yet; run: monai-dental install-ohif"]
    else:
        lines.append("{total} images, {completed} of them labelled.".format(**app.store.status()))
        lines.append(_SLICER_STEPS[app.options.task.name].format(url=url, folder=shipped("apps") / "slicer"))
        lines.append(f"{url} in a browser shows the images, to correct them there, and training.")
    return "\n".join([*lines, f"Labels and models are kept in {app.workspace}. Ctrl+C stops the server.", NOTICE])
