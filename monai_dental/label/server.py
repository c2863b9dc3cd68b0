"""The web server around the app. Give ``monai_dental.label.server:app`` to MONAI Label as ``--uvicorn_app``."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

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
from monai_dental.label.errors import OutdatedError, explained
from monai_dental.label.options import Options
from monai_dental.label.review.desk import Desk
from monai_dental.label.web import apps, guard, pages, proxy, review, routes, worklist
from monai_dental.label.web.responses import EscapedJSON


@asynccontextmanager
async def _lifespan(server: FastAPI) -> AsyncIterator[None]:
    """Serve MONAI Label's one app, unless ``review`` has set a desk of two."""
    if settings.MONAI_LABEL_AUTH_ENABLE:
        raise InputError(f"MONAI Label's Keycloak sign-in is not supported; set {guard.PASSWORD_VARIABLE} instead")
    server.state.desk = desk = getattr(server.state, "desk", None) or Desk([app_instance()])
    desk.start()
    yield
    desk.stop()


def _guarded(app: ASGIApp) -> ASGIApp:
    conf = settings.MONAI_LABEL_APP_CONF
    return apps.ChooseApp(guard.Guard(app, open_to_all="no_password" in conf and Options.from_conf(conf).no_password))


app = FastAPI(
    title="monai_dental",
    version=__version__,
    docs_url=None,  # Both documentation pages would load scripts from the internet.
    redoc_url=None,
    lifespan=_lifespan,
    default_response_class=EscapedJSON,
    dependencies=[Depends(routes.check_params)],
)
app.add_middleware(_guarded)
_own = [
    (method, each.path) for each in routes.router.routes if isinstance(each, APIRoute) for method in each.methods or ()
]
_stock = stock_routes(_own, apps.chosen_app)
for _router in (guard.router, review.router, routes.router, _stock, worklist.router, proxy.router, pages.router):
    app.include_router(_router)


@app.exception_handler(InputError)
@app.exception_handler(OSError)
@app.exception_handler(HTTPException)
async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(shown := explained(error), HTTPException):
        return await http_exception_handler(request, shown)
    cause = shown.cause if isinstance(shown, InputError) else str(shown)
    more = {"revision": shown.revision} if isinstance(shown, OutdatedError) else {}
    return JSONResponse({"detail": cause.encode(errors="replace").decode(), **more}, getattr(shown, "status", 400))
