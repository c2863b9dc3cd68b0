"""The archive under the server's own origin, for OHIF: reading and storing, and nothing else."""

import io
import re

import pydicom
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from requests_toolbelt import MultipartDecoder

from monai_dental.errors import InputError
from monai_dental.label.archive.client import TIMEOUT
from monai_dental.label.archive.exchange import Exchange
from monai_dental.label.archive.inbox import UnseenError
from monai_dental.label.errors import NotFoundError
from monai_dental.web.apps import App

PREFIX = "/dicomweb"
_UID = r"/[0-9]+(\.[0-9]+)*"
_PATHS = {
    "GET": re.compile(
        rf"((studies|series|instances)({_UID})?/?)+(frames/[0-9,]+/?|bulk(data)?(/\w+)+)?(metadata|rendered|thumbnail)?"
    ),
    "POST": re.compile(rf"studies({_UID})?"),
}
_BULK_DATA = re.compile(rb'("BulkDataURI"\s*:\s*")[^"]*?(\\?/studies\\?/)')
#: With this header, a store is a correction from our viewer. It lists the UIDs of what that was made from.
_SOURCES = "x-made-from"

router = APIRouter(include_in_schema=False)


@router.api_route(PREFIX + "/{path:path}", methods=list(_PATHS))
async def forward(app: App, path: str, request: Request) -> Response:
    if app.exchange is None or not _PATHS[request.method].fullmatch(path):
        raise NotFoundError("this is not a DICOMweb resource of the server's archive")
    archive, body = app.exchange.studies.archive, await request.body()
    headers = {name: request.headers[name] for name in ("accept", "content-type") if name in request.headers}
    if request.method == "POST" and _SOURCES in request.headers:
        sources = request.headers[_SOURCES].split(",")
        return await run_in_threadpool(_save, app.exchange, body, headers.get("content-type", ""), sources)

    def ask() -> Response:
        url, query = f"{archive.url}/{path}", request.url.query
        with archive.asking():
            answer = archive.session.request(
                request.method, url, query, body, headers, timeout=TIMEOUT, allow_redirects=False
            )
            if answer.status_code in (401, 403):  # The browser's user has no way to answer that.
                answer.raise_for_status()
        kind, content = answer.headers.get("content-type", "application/octet-stream"), answer.content
        if "json" in kind:  # Links to large values would lead the browser past this server.
            content = _BULK_DATA.sub(rb"\1" + PREFIX.encode() + rb"\2", content)
        return Response(content, answer.status_code, {"Content-Type": kind, "Content-Security-Policy": "sandbox"})

    response = await run_in_threadpool(ask)
    if request.method == "POST":
        app.background.wake()
    return response


def _save(exchange: Exchange, body: bytes, content_type: str, sources: list[str]) -> Response:
    try:
        (part,) = MultipartDecoder(body, content_type).parts
        dataset = pydicom.dcmread(io.BytesIO(part.content))
        dataset["SOPInstanceUID"], dataset["SeriesInstanceUID"]
    except Exception as error:  # pydicom raises every kind of exception.
        raise InputError("a correction is one DICOM instance") from error
    try:
        return JSONResponse(exchange.save(dataset, list(filter(None, sources))))
    except UnseenError as error:
        return JSONResponse({"detail": error.cause, "versions": error.versions}, error.status)
