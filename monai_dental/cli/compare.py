"""Compare two films of a patient, or their results: superimposed tracings, and the change in each measurement."""

from argparse import ArgumentParser, Namespace
from functools import cache, partial
from pathlib import Path

from monai_dental.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("before", type=Path, metavar="BEFORE", help="the earlier film, or its result or landmarks")
    add("after", type=Path, metavar="AFTER", help="the later one")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for compare.json, compare.pdf and compare.png")
    calibration = parser.add_mutually_exclusive_group()
    calibration.add_argument(
        "--spacing", type=options.spacing, action="append", metavar="MM", help="mm per pixel of both; twice, of each"
    )
    calibration.add_argument(
        "--ruler",
        type=options.ruler,
        action="append",
        metavar="X1,Y1,X2,Y2,MM",
        help="twice: for each film, two points and their distance",
    )
    options.add_manifest(parser)
    options.add_patient(parser)
    options.add_force(parser)
    options.add_model(parser, options.TRACING)
    options.add_speed(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.comparison import compare
    from monai_dental.anatomy.patients import Patient
    from monai_dental.io.landmarks.annotations import annotation_stem
    from monai_dental.reports.comparison import write_comparison
    from monai_dental.results.analyzing import analyze_with_corrections
    from monai_dental.results.presenting import Presentation
    from monai_dental.results.saving import write_report

    spacings, rulers = arguments.spacing or [None], arguments.ruler or [None, None]
    if len(spacings) > 2 or len(rulers) != 2:
        raise options.UsageError("give --spacing once or twice, or --ruler twice: for the earlier film and the later")
    paths = [arguments.before, arguments.after]
    facts, unmatched = options.read_facts(arguments.manifest, paths)
    model = cache(partial(options.load_model, "ceph", arguments))
    presentation = Presentation(Patient(arguments.patient, None, arguments.birth_date), arguments.anonymous)
    results: list = []
    for path, spacing, ruler in zip(paths, (spacings[0], spacings[-1]), rulers, strict=True):
        chosen = facts[path].over({"spacing": spacing, "ruler": ruler, "sex": None})
        if annotation_stem(path):
            result = analyze_with_corrections(path, **chosen)
        else:
            result = model().predict(path, force=arguments.force, **chosen)
        results.append(presentation.of(facts[path].patient)(result))
    comparison = compare(*results)
    notes = write_report(arguments.output / "compare", (".png", ".pdf", ".json"), partial(write_comparison, comparison))
    beyond = [each.id for each in comparison.changes if not each.within_error]
    print(f"Beyond the measuring error: {', '.join(beyond) or 'nothing'}; the comparison is in {arguments.output}")
    print(*comparison.warnings, *notes, sep="\n", end="\n" * bool(comparison.warnings or notes))
    return int(unmatched)
