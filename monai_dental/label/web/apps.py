"""Which app a request is for. ``/teeth/info/`` is the teeth app's ``/info/``, and a plain path is the first app's."""

from contextvars import ContextVar
from typing import Annotated

from fastapi import Depends
from starlette.types import ASGIApp, Receive, Scope, Send

from monai_dental.label.app import DentalApp
from monai_dental.label.review.desk import Desk

_chosen: ContextVar[tuple[Desk, DentalApp]] = ContextVar("chosen")


class ChooseApp:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            desk: Desk = scope["app"].state.desk
            name, slash, rest = scope["path"][1:].partition("/")
            named = desk.apps.get(name) if slash else None
            _chosen.set((desk, named or desk.first))
            scope = {**scope, "path": f"/{rest}"} if named else scope
        await self._app(scope, receive, send)


def chosen_app() -> DentalApp:
    return _chosen.get()[1]


async def _app() -> DentalApp:
    return chosen_app()


async def _desk() -> Desk:
    return _chosen.get()[0]


App = Annotated[DentalApp, Depends(_app)]
TheDesk = Annotated[Desk, Depends(_desk)]
