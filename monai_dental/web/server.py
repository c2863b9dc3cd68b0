"""The web server around the app."""

import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from monai_dental.label.compat import stock_routes

# isort: split
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from monailabel.config import settings
from monailabel.interfaces.utils.app import app_instance
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from monai_dental import __version__
from monai_dental.errors import InputError, OutdatedError
from monai_dental.io.typed_json import first_fault
from monai_dental.label.errors import explained
from monai_dental.review.clinic import Clinic
from monai_dental.web import apps, case_routes, guard, pages, proxy, review_routes, routes, viewer, worklist
from monai_dental.web.responses import EscapedJSON

# FastAPI causes it, and hides it in a way that fails when two threads build routes at once.
warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)


@asynccontextmanager
async def _lifespan(server: FastAPI) -> AsyncIterator[None]:
    """Serve the clinic that one of our commands has set, or else the app that MONAI Label's own command names."""
    if settings.MONAI_LABEL_AUTH_ENABLE:
        raise InputError(f"MONAI Label's Keycloak sign-in is not supported; set {guard.PASSWORD_VARIABLE} instead")
    server.state.clinic = clinic = getattr(server.state, "clinic", None) or Clinic([app_instance()])
    clinic.start()
    yield
    clinic.stop()


app = FastAPI(
    title="monai_dental",
    version=__version__,
    docs_url=None,  # Both documentation pages would load scripts from the internet.
    redoc_url=None,
    lifespan=_lifespan,
    default_response_class=EscapedJSON,
    dependencies=[Depends(routes.check_params)],
)
app.add_middleware(guard.Guard, open_to_all=lambda: app.state.clinic.first.options.no_password)
app.add_middleware(apps.ChooseApp)
_own = [
    (method, each.path) for each in routes.router.routes if isinstance(each, APIRoute) for method in each.methods or ()
]
_stock = stock_routes(_own, apps.chosen_app)
_for_the_page, _for_an_archive = (
    (review_routes.router, case_routes.router),
    (worklist.router, viewer.router, proxy.router),
)
for _router in (guard.router, *_for_the_page, routes.router, _stock, *_for_an_archive, pages.router):
    app.include_router(_router)


@app.exception_handler(RequestValidationError)
async def _name_the_first_fault(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer lists every fault, each with a copy of its input."""
    return EscapedJSON({"detail": first_fault(error.errors())}, 422)


@app.exception_handler(InputError)
@app.exception_handler(OSError)
@app.exception_handler(HTTPException)
async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(shown := explained(error), HTTPException):
        return await http_exception_handler(request, shown)
    cause = shown.cause if isinstance(shown, InputError) else str(shown)
    more = {"revision": shown.revision} if isinstance(shown, OutdatedError) else {}
    return JSONResponse({"detail": cause.encode(errors="replace").decode(), **more}, getattr(shown, "status", 400))
