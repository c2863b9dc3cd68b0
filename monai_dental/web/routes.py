"""MONAI Label's routes that take a file or start a process, written so that a request names no path."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Form, Request, Response, UploadFile
from requests_toolbelt import MultipartEncoder

from monai_dental.anatomy.facts import OF_A_PHOTO
from monai_dental.errors import InputError
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.label.app import DentalApp
from monai_dental.label.errors import NotFoundError, UnavailableError
from monai_dental.records.labels import FINAL
from monai_dental.web.apps import App

_SESSION_SECONDS = 24 * 3600
_SUFFIX = re.compile(r"(\.(mrk|seg|sr|nii|points))?\.[a-z0-9]{1,8}$")

router = APIRouter()


Params = Annotated[str, Form()]


async def check_params(request: Request) -> None:
    """The form fields that hold JSON must hold an object that can be sent back as JSON."""
    # Once signed in, MONAI Label's client repeats its last form's headers on requests that have no body.
    if request.method in ("PUT", "POST") and "form" in request.headers.get("content-type", ""):
        for key, text in (await request.form()).items():
            try:
                if key in ("params", "info") and text:
                    json.dumps({**json.loads(str(text))}, allow_nan=False, ensure_ascii=False).encode()
            except (ValueError, TypeError, RecursionError):
                raise InputError(f"{key} must be a JSON object") from None


def receive(file: UploadFile, folder: Path) -> Path:
    """Save an upload under a name of ours. Only its suffix, which tells the format, is taken over."""
    suffix = _SUFFIX.search((file.filename or "").lower())
    with (path := folder / f"upload{suffix[0] if suffix else ''}").open("wb") as target:
        shutil.copyfileobj(file.file, target)
    return path


@contextmanager
def scratch(app: DentalApp) -> Iterator[Path]:
    (app.workspace / ".cache").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=app.workspace / ".cache", prefix="request-") as folder:
        yield Path(folder)


@router.put("/datastore/", include_in_schema=False)
@router.put("/datastore/image", tags=["Datastore"])
def add_image(app: App, file: UploadFile, image: str = "", params: Params = "{}") -> dict[str, str]:
    name = image or image_stem(Path(PureWindowsPath(file.filename or "").name))
    with scratch(app) as folder:
        image_id = app.store.add_image(name, str(receive(file, folder)), json.loads(params))
    app.background.wake()
    return {"image": image_id}


@router.put("/datastore/label", tags=["Datastore"])
def save_label(app: App, image: str, label: UploadFile, tag: str = FINAL, params: Params = "{}") -> dict[str, str]:
    with scratch(app) as folder:
        label_id = app.store.save_label(image, str(receive(label, folder)), tag or FINAL, json.loads(params))
    return {"image": image, "label": label_id}


@router.put("/session/", tags=["Session"])
def create_session(app: App, files: list[UploadFile]) -> dict[str, str]:
    """Hold an image for a day, outside the studies. Slicer does this with an image that the user loaded."""
    sessions, session_id = app.workspace / ".cache" / "sessions", secrets.token_hex(16)
    sessions.mkdir(parents=True, exist_ok=True)
    for old in [each for each in sessions.iterdir() if each.stat().st_mtime < time.time() - _SESSION_SECONDS]:
        old.unlink(missing_ok=True)
    with scratch(app) as folder:
        read_image(path := receive(files[0], folder))
        path.rename(sessions / f"{session_id}.{path.name}")
    return {"session_id": session_id}


def _session_file(app: DentalApp, session_id: str) -> Path:
    for path in (app.workspace / ".cache" / "sessions").glob("*"):
        if path.name.partition(".")[0] == session_id:
            return path
    raise NotFoundError("there is no such session")


@router.get("/session/{session_id}", tags=["Session"])
def get_session(app: App, session_id: str) -> dict[str, str]:
    return {"name": _session_file(app, session_id).name}


@router.delete("/session/{session_id}", tags=["Session"])
def remove_session(app: App, session_id: str) -> dict[str, str]:
    _session_file(app, session_id).unlink(missing_ok=True)
    return {}


@router.post("/infer/{model}", tags=["Infer"], response_model=None)
def infer(
    app: App,
    model: str,
    image: str = "",
    session_id: str = "",
    params: Params = "{}",
    file: UploadFile | None = None,
    output: Literal["image", "json", "all"] = "all",
) -> Response | dict[str, Any]:
    with scratch(app) as folder:
        if file is not None:
            path = receive(file, folder)
        else:
            path = _session_file(app, session_id) if session_id else app.source.file(image)
        entry = None if file or session_id else app.source.entry(image)
        told = app.source.own_facts(entry).facts.known(*OF_A_PHOTO, "birth_date", "date") if entry else {}
        told |= {key: value for key, value in json.loads(params).items() if value != "auto"}
        result = app.infer(told | {"model": model, "image": path, "version": entry and entry.version, "folder": folder})
        name, content = Path(result["file"]).name, Path(result["file"]).read_bytes()
    if output == "json":
        return result["params"]
    if output == "image":
        disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=disposition, media_type="application/octet-stream")
    both = MultipartEncoder(
        {
            "params": (None, json.dumps(result["params"]), "application/json"),
            "image": (name, content, "application/octet-stream"),
        }
    )
    return Response(both.to_string(), media_type=both.content_type)


@router.post("/train/", include_in_schema=False)
@router.post("/train/{model}", tags=["Train"])
def start_training(
    app: App, model: str = "", params: Annotated[dict[str, Any] | None, Body()] = None, run_sync: bool = False
) -> dict[str, Any]:
    if model not in ("", app.options.task.name):
        raise NotFoundError(f"there is no trainer {model!r}; this server has {app.options.task.name}")
    with suppress(UnavailableError):  # The labels that were fetched before an outage can still be trained on.
        app.background.look()
    app.labelling.take_edits()
    return (app.trainer if run_sync else app.trainer.start)(params or {}, app.store)


@router.get("/train/", tags=["Train"])
def training_status(app: App, all: bool = False, check_if_running: bool = False) -> Any:
    if not app.trainer.jobs or (check_if_running and not app.trainer.running):
        raise NotFoundError("no training is running")
    return app.trainer.jobs if all else app.trainer.jobs[-1]


@router.delete("/train/", tags=["Train"])
def cancel_training(app: App) -> Any:
    return app.trainer.cancel()
