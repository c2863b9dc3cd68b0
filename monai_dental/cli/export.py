"""Write a model's network as ONNX and TorchScript."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from monai_dental.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_task(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for model.onnx, model.ts and model.json"
    )
    options.add_bundle(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("export", "onnxscript")
    from monai_dental.bundle.exporting import write_metadata, write_onnx, write_torchscript
    from monai_dental.bundle.models import load_model
    from monai_dental.io.ledger import Ledger

    with options.as_usage():
        model = load_model(arguments.task, arguments.bundle, "cpu")
    ledger = Ledger(arguments.output / "model")
    if ledger.files() and ledger.subject.get("task") != arguments.task:
        ledger = Ledger(arguments.output / f"model.{arguments.task}")
        print(f"{arguments.output / 'model'}.* are another task's, and are kept.")
    ledger.subject = {"task": arguments.task}
    for suffix, write in ((".onnx", write_onnx), (".ts", write_torchscript), (".json", write_metadata)):
        path = ledger.write(suffix, partial(write, model))
        print(ledger.detour(suffix, path) or path)
    return 0
