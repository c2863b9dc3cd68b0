"""The ``monai-dental`` command. Exit status: 0 all done, 1 something failed, 2 wrong usage.

A command's module imports PyTorch and the like only once it runs, so that ``--help`` answers at once.
"""

import argparse
import io
import sys
from collections.abc import Sequence

from monai_dental import __version__
from monai_dental.cli import (
    analyze,
    case,
    ceph,
    compare,
    demo,
    evaluate,
    export,
    install_ohif,
    render,
    review,
    serve,
    settings,
    teeth,
    train,
    upload,
)
from monai_dental.cli.options import UsageError, describe_device, with_flags
from monai_dental.cli.starting import start
from monai_dental.errors import InputError

_COMMANDS = {
    "ceph": ceph,
    "teeth": teeth,
    "analyze": analyze,
    "review": review,
    "case": case,
    "compare": compare,
    "settings": settings,
    "train": train,
    "evaluate": evaluate,
    "export": export,
    "render": render,
    "serve": serve,
    "upload": upload,
    "install-ohif": install_ohif,
    "demo": demo,
}


def _name_device(asked: str | None) -> None:
    from monai_dental import ranks

    if ranks.rank() == 0:
        others = f" (the first of {ranks.world_size()} processes)" if ranks.world_size() > 1 else ""
        print(f"Device: {describe_device(asked)}{others}", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Without ``argv``, this is the process's own command."""
    parser = argparse.ArgumentParser(
        prog="monai-dental",
        description="Cephalometric landmarks and numbered teeth. Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # As on stderr, a path that it cannot encode must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if argv is None:
            start(arguments)
        if arguments.command == "train":  # It may take hours, so this cannot wait.
            _name_device(arguments.device)
        status = int(_COMMANDS[arguments.command].run(arguments))
        if "device" in arguments and arguments.command not in ("train", "review", "serve"):
            _name_device(arguments.device)
        return status
    except (InputError, OSError) as error:
        print(f"monai-dental {arguments.command}: {with_flags(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
