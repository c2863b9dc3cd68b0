"""The web server around the app. Give ``monai_dental.label.server:app`` to MONAI Label as ``--uvicorn_app``."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from monai_dental.label.compat import stock_routes

# isort: split
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from monailabel.config import settings
from monailabel.interfaces.utils.app import app_instance
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from monai_dental import __version__
from monai_dental.errors import InputError
from monai_dental.label.errors import explained
from monai_dental.label.options import Options
from monai_dental.label.web import guard, pages, proxy, routes, worklist


class _EscapedJSON(JSONResponse):
    """In ASCII, which can hold a path whose bytes are not UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    if settings.MONAI_LABEL_AUTH_ENABLE:
        raise InputError(f"MONAI Label's Keycloak sign-in is not supported; set {guard.PASSWORD_VARIABLE} instead")
    instance = app_instance()
    instance.on_init_complete()
    yield
    instance.trainer.cancel()


def _guarded(app: ASGIApp) -> ASGIApp:
    return guard.Guard(app, open_to_all=Options.from_conf(settings.MONAI_LABEL_APP_CONF).no_password)


app = FastAPI(
    title="monai_dental",
    version=__version__,
    docs_url=None,  # Both documentation pages would load scripts from the internet.
    redoc_url=None,
    lifespan=_lifespan,
    default_response_class=_EscapedJSON,
    dependencies=[Depends(routes.check_params)],
)
app.add_middleware(_guarded)
_own = [
    (method, each.path) for each in routes.router.routes if isinstance(each, APIRoute) for method in each.methods or ()
]
for _router in (guard.router, routes.router, stock_routes(_own), worklist.router, proxy.router, pages.router):
    app.include_router(_router)


@app.exception_handler(InputError)
@app.exception_handler(OSError)
@app.exception_handler(HTTPException)
async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(shown := explained(error), HTTPException):
        return await http_exception_handler(request, shown)
    cause = shown.cause if isinstance(shown, InputError) else str(shown)
    return JSONResponse({"detail": cause.encode(errors="replace").decode()}, getattr(shown, "status", 400))
