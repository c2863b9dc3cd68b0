"""Which app a request is for. ``/teeth/info/`` is the teeth app's ``/info/``, and a plain path is the first app's."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from monai_dental.label.app import DentalApp
from monai_dental.review.clinic import Clinic

_CHOSEN = "monai_dental.app"


class ChooseApp:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            clinic: Clinic = scope["app"].state.clinic
            name, slash, rest = scope["path"][1:].partition("/")
            named = clinic.apps.get(name) if slash else None
            scope = {**scope, _CHOSEN: named or clinic.first, "path": f"/{rest}" if named else scope["path"]}
        await self._app(scope, receive, send)


async def chosen_app(request: Request) -> DentalApp:
    return request.scope[_CHOSEN]


async def _clinic(request: Request) -> Clinic:
    return request.app.state.clinic


App = Annotated[DentalApp, Depends(chosen_app)]
TheClinic = Annotated[Clinic, Depends(_clinic)]
