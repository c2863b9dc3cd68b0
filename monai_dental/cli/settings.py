"""Set the clinic's name and logo, the paper and the tooth notation for the case reports of a folder, or show them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from monai_dental.anatomy.report_settings import Paper
from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="the settings hold for it and for all folders in it")
    add("--clinic", metavar="NAME")
    add("--logo", metavar="IMAGE", help='a PNG or JPEG file, or "" for none')
    add("--paper", type=str.lower, choices=list(map(str, Paper)))
    options.add_notation(parser, "as it is")
    add("--analysis", metavar="NAME", help="the one beside the tracing")
    options.add_norms(parser)
    options.add_workspace(parser)


def run(arguments: Namespace) -> int:
    from monai_dental.analysis.norms import analysis_names, load_norms
    from monai_dental.anatomy.report_settings import ReportSettings
    from monai_dental.records.records import Records
    from monai_dental.records.workspace import Workspace
    from monai_dental.reports.previews import read_logo

    if not arguments.folder.is_dir():
        raise options.UsageError(f"{arguments.folder} is not a folder")
    given = {name: value for name in vars(ReportSettings()) if (value := getattr(arguments, name)) is not None}
    named = arguments.workspace and Workspace.at(arguments.workspace)
    workspace = named or Workspace.of(arguments.folder)
    with options.as_usage():
        if arguments.logo:
            given["logo"] = read_logo(Path(arguments.logo))
        if "analysis" in given:
            (given["analysis"],) = analysis_names([arguments.analysis], load_norms(arguments.norms))
        ReportSettings(**given)
        records = Records.around([arguments.folder], named)
    if given:
        if not workspace.exists:
            workspace.open(TaskName.CEPH, records.damage).release()
        records.state(workspace, report=given)
    settings = records.statements.report
    for name, value in (vars(settings) | {"logo": settings.logo and "yes"}).items():
        print(f"{name}: {value or 'none'}")
    return 0
