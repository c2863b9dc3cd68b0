"""Score a model on labelled images."""

import json
import math
import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import monai_dental
from monai_dental.cli import options
from monai_dental.errors import InputError

if TYPE_CHECKING:
    from monai_dental.bundle.evaluation import Evaluation


def add_arguments(parser: ArgumentParser) -> None:
    options.add_task(parser)
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder or datalist of labelled images")
    parser.add_argument(
        "--split", default="held-out", help="such as test1, validation or all (default: what is held out of training)"
    )
    parser.add_argument("--exclude", type=options.names, default=(), metavar="NAME,...", help="images to leave out")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="JSON",
        help="also write the figures to this file, and for films a PDF beside it",
    )
    options.add_manifest(parser)
    parser.add_argument(
        "--by", metavar="COLUMN", help="also give the figures for each value in this column of the manifest"
    )
    options.add_spacing(parser)
    options.add_mirrored(parser)
    options.add_model(parser)
    options.add_speed(parser)


def _shown(name: str, value: float) -> str:
    plain = ("mre_mm", "miou", "iou", "uncertainty_spearman", "mean_error", "median_half_width")
    return f"{value:.3f}" if name in plain else f"{100 * value:.1f} %"


def run(arguments: Namespace) -> int:
    from monai_dental import ranks

    model = options.load_model(arguments.task, arguments)
    chosen = {name: getattr(arguments, name) for name in ("split", "exclude", "spacing", "mirrored", "manifest", "by")}
    evaluation = monai_dental.evaluate(model, arguments.data, **chosen)
    if ranks.rank():
        return 0

    for title, table in evaluation.details.items():
        widths = {name: max(len(name), 8) + 2 for name in next(iter(table.values()))}
        print(f"{title:<16}" + "".join(f"{name:>{width}}" for name, width in widths.items()))
        for row, values in table.items():
            if all(map(math.isnan, values.values())):  # No label has it.
                continue
            print(f"{row:<16}" + "".join(f"{_shown(name, value):>{widths[name]}}" for name, value in values.items()))
        print()
    print(f"{evaluation.images} images, with 95 % bootstrap intervals over patients")
    for name, figure in evaluation.summary.items():
        print(f"{name:<22}{_shown(name, figure.value):>8}  ({_shown(name, figure.low)} to {_shown(name, figure.high)})")
    for group, each in evaluation.groups.items():
        name, figure = next(iter(each.summary.items()))
        print(f"{group}: {each.images} images, {name} {_shown(name, figure.value)}")
    for warning in evaluation.warnings:
        print(warning)
    for failure in evaluation.failures:
        print(options.with_flags(failure), file=sys.stderr)
    if arguments.output:
        _write(evaluation, arguments.output)
    return int(bool(evaluation.failures))


def _content(evaluation: "Evaluation") -> dict[str, Any]:
    content = asdict(replace(evaluation, tracings=(), groups={}))
    del content["tracings"]
    return content | {"groups": {name: _content(each) for name, each in evaluation.groups.items()}}


def _write(evaluation: "Evaluation", path: Path) -> None:
    from monai_dental.io.ledger import Ledger
    from monai_dental.reports.agreement import agreement_pages
    from monai_dental.reports.page import write_pdf

    def earlier(_: Path) -> list[Path]:
        return [path] if path.is_file() and re.match(rb'{\s+"images": \d+,\s+"summary"', path.read_bytes()) else []

    ledger = Ledger(path.with_suffix(""), earlier)
    if ledger.subject:  # The file is an image's result.
        raise InputError("it holds a result; choose another name for the figures", path)
    content = json.loads(json.dumps(_content(evaluation)), parse_constant=lambda _: None)  # JSON has no NaN.
    figures = json.dumps(content, indent=1) + "\n"
    written = ledger.write(path.suffix, lambda temporary: temporary.write_text(figures, encoding="utf-8"))
    print(ledger.detour(path.suffix, written) or f"The figures are in {path}")
    if evaluation.tracings and path.suffix != ".pdf":
        groups = {name: each.tracings for name, each in evaluation.groups.items()}
        written = ledger.write(
            ".pdf", partial(write_pdf, agreement_pages(evaluation.tracings, groups, evaluation.warnings))
        )
        print(ledger.detour(".pdf", written) or f"The agreement report is in {written}")
