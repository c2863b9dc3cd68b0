"""The routes of a patient's page."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from monai_dental.analysis.norms import analysis_names, load_norms
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.report_settings import Paper, ReportSettings
from monai_dental.anatomy.slots import Slot
from monai_dental.reports.previews import read_logo
from monai_dental.review.cases import PatientCase, Rewording
from monai_dental.web.apps import TheClinic
from monai_dental.web.responses import EscapedJSON, download
from monai_dental.web.routes import receive, scratch

router = APIRouter(prefix="/review", include_in_schema=False)


@router.get("/case")
def case(clinic: TheClinic, group: str) -> Response:
    return EscapedJSON(PatientCase(clinic, group).content())


@router.get("/case/report")
def case_report(
    clinic: TheClinic,
    group: str,
    full: bool = False,
    picture: Literal["records", "tracing"] | None = None,
    visit: int = 1,
) -> Response:
    with scratch(clinic.first) as folder:
        return download(PatientCase(clinic, group).write(folder, full, picture, visit))


@router.put("/case/line")
def reword(clinic: TheClinic, group: str, change: Rewording) -> dict[str, Any]:
    PatientCase(clinic, group).reword(change)
    return {}


@router.put("/case/slot")
def move(clinic: TheClinic, group: str, file: str, slot: Slot) -> dict[str, Any]:
    PatientCase(clinic, group).move(file, slot)
    return {}


@router.get("/settings")
def settings(clinic: TheClinic) -> Response:
    analyses = list(dict.fromkeys(norm.analysis for norm in load_norms(clinic.first.options.norms)))
    choices = {"analyses": analyses, "notations": [(each, each.label) for each in Notation]}
    return EscapedJSON(asdict(clinic.storage.records.statements.report) | choices)


@router.put("/settings")
def set_settings(
    clinic: TheClinic,
    paper: Annotated[Paper, Form()],
    notation: Annotated[Notation, Form()],
    analysis: Annotated[str, Form()],
    name: Annotated[str, Form()] = "",
    no_logo: Annotated[bool, Form()] = False,
    logo: UploadFile | None = None,
) -> dict[str, Any]:
    (analysis,) = analysis_names([analysis], load_norms(clinic.first.options.norms))
    given: dict[str, Any] = {"clinic": name.strip(), "paper": paper, "notation": notation, "analysis": analysis}
    ReportSettings(**given)
    if logo or no_logo:
        with scratch(clinic.first) as folder:
            given["logo"] = read_logo(receive(logo, folder)) if logo else ""
    clinic.storage.records.state(clinic.storage.workspace, report=given)
    return {}
