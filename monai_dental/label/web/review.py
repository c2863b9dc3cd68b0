"""The review page's routes. Large answers are returned as responses, which FastAPI does not walk through again."""

from contextlib import nullcontext
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response, UploadFile

from monai_dental.analysis.comparison import compare
from monai_dental.anatomy.results import CephResult
from monai_dental.anatomy.teeth import Dentition, PhotoView
from monai_dental.label.errors import NotFoundError
from monai_dental.label.learning.trainer import FEWEST_LABELS
from monai_dental.label.review.editor import DRAWING, Edit, content
from monai_dental.label.review.films import FilmEditor
from monai_dental.label.review.photos import PhotoEditor
from monai_dental.label.review.visit import visit_content
from monai_dental.label.store.glances import as_jpeg
from monai_dental.label.web.apps import App, TheDesk
from monai_dental.label.web.responses import EscapedJSON, download
from monai_dental.label.web.routes import receive, scratch
from monai_dental.reports.comparison import write_comparison

#: The longest side that a browser is sent. Tablets refuse much larger pictures.
_PICTURE = 4096
Format = Annotated[str, Query(alias="format")]

router = APIRouter(prefix="/review", include_in_schema=False)


@router.get("/images")
def images(desk: TheDesk) -> Response:
    listing = {"studies": desk.title, "images": desk.rows(), "training": desk.training()}
    return EscapedJSON(listing | {"fewest_labels": FEWEST_LABELS, "fault": desk.first.background.fault})


@router.put("/images")
def add_image(desk: TheDesk, file: UploadFile) -> dict[str, Any]:
    with scratch(desk.first) as folder:
        desk.add(PureWindowsPath(file.filename or "").name, receive(file, folder))
    return {}


def _jpeg(data: bytes, lasting: bool) -> Response:
    """An address with the image's version always gives the same picture."""
    return Response(data, 200, {"Cache-Control": "private, max-age=86400" if lasting else "no-cache"}, "image/jpeg")


@router.get("/thumbnail")
def thumbnail(desk: TheDesk, app: App, image: str, version: str = "") -> Response:
    entry = app.store.studies.entry(image)
    return _jpeg(desk.glances.thumbnail(entry, partial(app.store.studies.file, image)), version == entry.version)


@router.get("/picture")
def picture(app: App, image: str) -> Response:
    return _jpeg(as_jpeg(app.store.picture(image), _PICTURE, 95), False)


@router.post("/open")
def open_image(desk: TheDesk, app: App, image: str, kind: str | None = None) -> Response:
    desk.keep_quiet()
    editor, image = desk.locate(app, image, kind)
    return EscapedJSON(editor.open(image) | {"tasks": list(desk.apps), "archive": app.exchange is not None})


@router.post("/proposal")
def proposal(
    desk: TheDesk,
    app: App,
    image: str,
    view: PhotoView | None = None,
    dentition: Dentition | None = None,
    mirrored: bool = False,
) -> Response:
    editor = desk.editor(app)
    told = (
        {"view": view, "dentition": dentition, "mirrored": mirrored} if view and isinstance(editor, PhotoEditor) else {}
    )
    return EscapedJSON(content(editor.current(image, afresh=True, **told)))


@router.post("/visit")
def visit(desk: TheDesk, app: App, image: str, edit: Edit) -> Response:
    if not isinstance(editor := desk.editor(app), PhotoEditor):
        raise NotFoundError("only photos make a chart")
    rows = [row for row in desk.rows() if row["task"] == app.options.task.name]
    return EscapedJSON(visit_content(editor, rows, image, edit))


@router.post("/preview")
def preview(desk: TheDesk, app: App, image: str, edit: Edit) -> Response:
    desk.keep_quiet()
    if not isinstance(editor := desk.editor(app), FilmEditor):
        raise NotFoundError("only a film has measurements")
    return EscapedJSON(editor.preview(image, edit))


@router.post("/outline")
def outline(desk: TheDesk, app: App, image: str, x: float, y: float) -> Response:
    desk.keep_quiet()
    if not isinstance(editor := desk.editor(app), PhotoEditor):
        raise NotFoundError("only a photo has outlines")
    return EscapedJSON(editor.outline(image, x, y))


@router.put("/label")
def save(desk: TheDesk, app: App, image: str, revision: int, edit: Edit) -> dict[str, Any]:
    return desk.editor(app).save(image, edit, revision)


@router.post("/export")
def export(desk: TheDesk, app: App, image: str, format_: Format, edit: Edit) -> Response:
    desk.keep_quiet()
    with scratch(app) as folder:
        return download(desk.editor(app).export(image, edit, format_, folder))


@router.get("/report")
def report(desk: TheDesk, app: App, image: str, format_: Format = "pdf") -> Response:
    """Of an image's label or, without one, of the model's proposal."""
    editor, image = desk.locate(app, image)
    if app.exchange:  # A correction may have reached the archive a moment ago.
        app.exchange.collect(app.store.studies.entry(image).details["StudyInstanceUID"])
    with scratch(app) as folder:
        return download(editor.export(image, editor.accepted(image), format_, folder), shown=True)


@router.get("/comparison")
def comparison(
    desk: TheDesk,
    app: App,
    before: str,
    after: str,
    format_: Annotated[Literal["json", "png", "pdf"], Query(alias="format")] = "json",
) -> Response:
    """Of two films' labels or, for one without, the model's proposal."""
    desk.keep_quiet()
    editor = desk.editor(app)
    films = [editor.result(image, editor.accepted(image)) for image in (before, after)]
    if not (isinstance(films[0], CephResult) and isinstance(films[1], CephResult)):
        raise NotFoundError("only films can be compared")
    compared = compare(films[0], films[1])
    with scratch(app) as folder, nullcontext() if format_ == "json" else DRAWING:
        write_comparison(compared, path := folder / f"compare.{format_}")
        return download(path)
