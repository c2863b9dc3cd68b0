"""What MONAI Label 0.8.5 needs to run here. Import this before any other part of ``monailabel``."""

import asyncio
import sys
from collections.abc import Callable, Collection, Coroutine
from contextvars import ContextVar
from functools import wraps
from typing import Annotated, Any

import pydicom.uid
from fastapi import APIRouter, Depends
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

# Its dependency pydicom-seg imports a private module that pydicom 3 no longer has.
sys.modules.setdefault("pydicom._storage_sopclass_uids", pydicom.uid)

#: The client id of every stock Slicer plugin whose user has not set one.
DEFAULT_CLIENT = "user-xyz"


def stock_routes(replaced: Collection[tuple[str, str]], app: Callable[..., Any]) -> APIRouter:
    """Its routes for information, the datastore and active learning, less the given (method, path) pairs.

    Its own server cannot be used: that answers any origin, reads any path that a request names, and lets a request
    extend the training process's ``PYTHONPATH``.

    Args:
        app: a dependency that gives a request's app. MONAI Label's routes take theirs from a global function.
    """
    from monailabel.endpoints import activelearning, datastore, info

    chosen = ContextVar[Any]("app")

    async def choose(found: Annotated[Any, Depends(app)]) -> None:
        chosen.set(found)

    activelearning.app_instance = datastore.app_instance = info.app_instance = chosen.get
    router = APIRouter(dependencies=[Depends(choose)])
    for route in (*info.router.routes, *datastore.router.routes, *activelearning.router.routes):
        if isinstance(route, APIRoute) and not any((method, route.path) in replaced for method in route.methods or ()):
            router.add_api_route(route.path, _in_thread(route.endpoint), methods=route.methods, summary=route.summary)
    return router


def _in_thread(endpoint: Callable[..., Coroutine]) -> Callable[..., Coroutine]:
    """Its endpoints are coroutines that block, so one slow request would hold up all others."""

    @wraps(endpoint)
    async def run(**arguments: Any) -> Any:
        return await run_in_threadpool(asyncio.run, endpoint(**arguments))

    return run
