"""Open a folder of films and photos in the browser, to correct, calibrate and print."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from monai_dental.cli import options, serve
from monai_dental.tasks import TaskName


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="films and photos in any mix, with subfolders")
    serve.add_port(parser)
    options.add_manifest(parser)
    options.add_bundle(parser, options.TRACING)
    serve.add_sam(parser)
    options.add_device(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("label", "monailabel")
    with serve.listen("127.0.0.1", arguments.port) as listener:
        from monai_dental.anatomy.results import NOTICE
        from monai_dental.label.review.folder import open_folder
        from monai_dental.label.server import app as server

        serve.log_briefly()
        own = {TaskName.CEPH: {"bundle": arguments.bundle}, TaskName.TEETH: {"sam": arguments.sam}}
        settings = {
            str(task): {key: str(value) for key, value in (conf | {"device": arguments.device}).items() if value}
            for task, conf in own.items()
        }
        facts = arguments.manifest and (lambda files: options.read_facts(arguments.manifest, files)[0])
        with options.as_usage():
            server.state.desk = desk = open_folder(arguments.folder, settings, facts)
        print(
            f"Open http://127.0.0.1:{listener.getsockname()[1]} in a browser.",
            f"{len(desk.rows())} images. The models run on {options.describe_device(arguments.device)}.",
            f"Labels and models are kept in {desk.first.workspace.parent}. Ctrl+C stops the server.",
            NOTICE,
            sep="\n",
            flush=True,
        )
        serve.run_server(listener)
    return 0
