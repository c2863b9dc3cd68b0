"""Open a folder of films and photos in the browser, to correct, calibrate and print."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options, serve

if TYPE_CHECKING:
    from monai_dental.review.clinic import Clinic


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="films and photos in any mix, with subfolders")
    serve.add_port(parser)
    options.add_manifest(parser)
    options.add_workspace(parser)
    options.add_norms(parser)
    options.add_bundle(parser, TaskName.CEPH)
    serve.add_sam(parser)
    options.add_device(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("label", "monailabel")
    with serve.listen("127.0.0.1", arguments.port) as listener:
        from monai_dental.anatomy.results import NOTICE

        serve.log_briefly()
        with options.as_usage():
            clinic = open_clinic(arguments)
        print(
            f"Open http://127.0.0.1:{listener.getsockname()[1]} in a browser.",
            f"{len(clinic.listing.images())} images. The models run on {options.describe_device(arguments.device)}.",
            f"Patients, corrections and models are kept in {clinic.storage.workspace.home}. Ctrl+C stops the server.",
            NOTICE,
            sep="\n",
            flush=True,
        )
        serve.run_server(listener, clinic)
    return 0


def open_clinic(arguments: Namespace) -> "Clinic":
    """An app for each task, on the folders that ``serve`` would use."""
    from monai_dental.cli.clinic import manifest_facts
    from monai_dental.errors import InputError
    from monai_dental.io.files import shipped
    from monai_dental.label.app import DentalApp
    from monai_dental.label.options import Options
    from monai_dental.label.storage import Storage
    from monai_dental.records.workspace import Workspace
    from monai_dental.review.clinic import Clinic
    from monai_dental.tasks import get_task

    if (given := arguments.workspace and Workspace.at(arguments.workspace)) and given.single:
        raise InputError("it is one task's workspace; open it with serve, or choose another", given.home)
    storage, device = Storage.open(arguments.folder, given), arguments.device
    chosen = (
        Options(get_task(TaskName.CEPH), arguments.bundle, device, norms=arguments.norms),
        Options(get_task(TaskName.TEETH), device=device, sam=arguments.sam or Options.sam),
    )
    apps = [DentalApp(str(shipped("apps") / "monailabel"), str(arguments.folder), each, storage) for each in chosen]
    if arguments.manifest:
        names = {arguments.folder / entry.name: entry.name for entry in apps[0].source.everything().values()}
        rows = {names[path]: facts for path, facts in manifest_facts(arguments.manifest, names)[0].items()}
        for app in apps:
            app.source.manifest = rows
    return Clinic(apps)
