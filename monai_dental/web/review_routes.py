"""The review page's routes. Large answers are returned as responses, which FastAPI does not walk through again."""

from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response, UploadFile

from monai_dental.analysis.comparison import compare
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.results import CephResult
from monai_dental.anatomy.teeth import Dentition, PhotoView
from monai_dental.io.images.raster import as_jpeg
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.learning.trainer import FEWEST_LABELS
from monai_dental.reports.comparison import write_comparison
from monai_dental.review.editor import DRAWING, Edit, content
from monai_dental.review.films import FilmEditor
from monai_dental.review.photos import PhotoEditor
from monai_dental.review.visits import Entering, enter, visit_content
from monai_dental.web.apps import App, TheClinic
from monai_dental.web.responses import EscapedJSON, download
from monai_dental.web.routes import receive, scratch

#: The longest side that a browser is sent. Tablets refuse much larger pictures.
_PICTURE = 4096
Format = Annotated[str, Query(alias="format")]

router = APIRouter(prefix="/review", include_in_schema=False)


@router.get("/images")
def images(clinic: TheClinic) -> Response:
    listing = clinic.listing.content() | {"studies": clinic.title, "training": clinic.training()}
    faults = {"fault": clinic.first.background.fault, "damage": clinic.storage.records.damage.lines()}
    return EscapedJSON(listing | faults | {"fewest_labels": FEWEST_LABELS})


@router.put("/images")
def add_image(clinic: TheClinic, file: UploadFile, folder: str = "") -> dict[str, bool]:
    with scratch(clinic.first) as place:
        return {"added": clinic.add(f"{folder}/{file.filename}".lstrip("/"), receive(file, place))}


@router.put("/patient")
def enter_patient(clinic: TheClinic, entering: Entering) -> dict[str, Any]:
    enter(entering, clinic.listing, clinic.storage)
    return {}


@router.get("/about")
def about(clinic: TheClinic, app: App, image: str) -> dict[str, Any]:
    return clinic.editor(app).about(image)


def _jpeg(data: bytes, lasting: bool) -> Response:
    """An address with the image's version always gives the same picture."""
    return Response(data, 200, {"Cache-Control": "private, max-age=86400" if lasting else "no-cache"}, "image/jpeg")


@router.get("/thumbnail")
def thumbnail(clinic: TheClinic, app: App, image: str, version: str = "") -> Response:
    entry = app.source.entry(image)
    data = clinic.storage.index.thumbnail(app.source.identity(entry), partial(app.source.file, image))
    return _jpeg(data, version == entry.version)


@router.get("/picture")
def picture(app: App, image: str) -> Response:
    return _jpeg(as_jpeg(app.source.picture(image), _PICTURE, 95), False)


@router.post("/open")
def open_image(clinic: TheClinic, app: App, image: str, kind: str | None = None) -> Response:
    clinic.pause_scoring()
    editor, image = clinic.locate(app, image, kind)
    return EscapedJSON(editor.open(image) | {"tasks": list(clinic.apps), "archive": app.exchange is not None})


@router.post("/proposal")
def proposal(
    clinic: TheClinic,
    app: App,
    image: str,
    view: PhotoView | None = None,
    dentition: Dentition | None = None,
    mirrored: bool | None = None,
) -> Response:
    told = Facts(view=view, dentition=dentition, mirrored=mirrored)
    return EscapedJSON(content(clinic.editor(app).proposal(image, told if told.known() else None)))


@router.get("/versions")
def versions(clinic: TheClinic, app: App, image: str) -> list[dict[str, Any]]:
    return clinic.editor(app).versions(image)


@router.get("/version")
def version(clinic: TheClinic, app: App, image: str, time: str) -> Response:
    return EscapedJSON(content(clinic.editor(app).version(image, time)))


@router.post("/visit")
def visit(clinic: TheClinic, app: App, image: str, edit: Edit) -> Response:
    if not isinstance(editor := clinic.editor(app), PhotoEditor):
        raise NotFoundError("only photos make a chart")
    return EscapedJSON(visit_content(editor, clinic.listing.images(), image, edit))


@router.post("/preview")
def preview(clinic: TheClinic, app: App, image: str, edit: Edit) -> Response:
    clinic.pause_scoring()
    if not isinstance(editor := clinic.editor(app), FilmEditor):
        raise NotFoundError("only a film has measurements")
    return EscapedJSON(editor.preview(image, edit))


@router.post("/outline")
def outline(clinic: TheClinic, app: App, image: str, x: float, y: float) -> Response:
    clinic.pause_scoring()
    if not isinstance(editor := clinic.editor(app), PhotoEditor):
        raise NotFoundError("only a photo has outlines")
    return EscapedJSON(editor.outline(image, x, y))


@router.put("/label")
def save(clinic: TheClinic, app: App, image: str, revision: int, edit: Edit) -> dict[str, Any]:
    editor = clinic.editor(app)
    return editor.save(editor.find(image, edit), edit, revision)


@router.post("/export")
def export(clinic: TheClinic, app: App, image: str, format_: Format, edit: Edit) -> Response:
    clinic.pause_scoring()
    with scratch(app) as folder:
        return download(clinic.editor(app).export(image, edit, format_, folder))


@router.get("/report")
def report(clinic: TheClinic, app: App, image: str, format_: Format = "pdf", instance: str = "") -> Response:
    """Of an image's label or, without one, of the model's proposal.

    Args:
        instance: the UID of a draft or a label in the archive, to report instead.
    """
    editor, image = clinic.locate(app, image)
    if app.exchange:  # A correction may have reached the archive a moment ago.
        app.exchange.collect(app.source.entry(image).details["StudyInstanceUID"])
    shown = app.exchange.versions.marks(image, instance) if app.exchange and instance else None
    if instance and not shown:
        raise NotFoundError("what is shown is neither a label nor one of this server's drafts")
    edit = editor.with_marks(image, shown) if shown else editor.accepted(image)
    with scratch(app) as folder:
        return download(editor.export(image, edit, format_, folder), shown=True)


@router.get("/comparison")
def comparison(
    clinic: TheClinic,
    app: App,
    before: str,
    after: str,
    format_: Annotated[Literal["json", "png", "pdf"], Query(alias="format")] = "json",
) -> Response:
    """Of two films' labels or, for one without, the model's proposal."""
    clinic.pause_scoring()
    editor = clinic.editor(app)
    patients = {each.id: each.about.patient for each in clinic.listing.images() if each.app is app}
    if not patients.get(before) or patients[before] != patients.get(after):
        raise ConflictError("only the films of one patient are compared; put both into that patient's visits first")
    films = [editor.result(image, editor.accepted(image)) for image in (before, after)]
    if not (isinstance(films[0], CephResult) and isinstance(films[1], CephResult)):
        raise NotFoundError("only films can be compared")
    compared = compare(films[0], films[1], load_norms(app.options.norms))
    with scratch(app) as folder, nullcontext() if format_ == "json" else DRAWING:
        write_comparison(compared, path := folder / f"compare.{format_}")
        return download(path)
