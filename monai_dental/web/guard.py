"""Who may talk to the server.

Without a password, that is programs on this computer and the server's own pages. A web page elsewhere can make a
browser send requests here too, even under a name of its own that it points at this computer, so those are refused.
"""

import base64
import hmac
import os
import secrets
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Form, HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monai_dental.label.loopback import is_loopback

PASSWORD_VARIABLE = "MONAI_DENTAL_PASSWORD"
MAX_REQUEST_MB = 512
#: Pages may load and send nothing beyond this origin. OHIF needs inline scripts, WebAssembly and workers.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; form-action 'self'; frame-ancestors 'self'"
_TOKEN = secrets.token_urlsafe()

router = APIRouter(prefix="/auth", tags=["Auth"])


def _is_password(text: bytes) -> bool:
    return hmac.compare_digest(text, os.fsencode(os.environ.get(PASSWORD_VARIABLE, _TOKEN)))


def _signed_in(authorization: str) -> bool:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        return _is_password(base64.b64decode(value).partition(b":")[2])
    return hmac.compare_digest(value.encode(), _TOKEN.encode())


@router.get("/")
def enabled() -> dict[str, bool]:
    return {"enabled": bool(os.environ.get(PASSWORD_VARIABLE))}


@router.post("/token")
def token(password: Annotated[str, Form()]) -> dict[str, str]:
    """How MONAI Label's client signs in. The token lasts until the server stops."""
    if not _is_password(password.encode(errors="replace")):
        raise HTTPException(401, "the password is wrong")
    return {"access_token": _TOKEN, "token_type": "Bearer"}


@router.get("/token/valid")
def valid() -> dict[str, Any]:
    return {}


class Guard:
    """
    Args:
        open_to_all: tells whether to let other computers in without a password.
    """

    def __init__(self, app: ASGIApp, open_to_all: Callable[[], bool]) -> None:
        self._app, self._open_to_all = app, open_to_all

    def _objection(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        opens_a_page = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not opens_a_page
        if foreign or (origin is not None and urlsplit(origin).netloc != host):
            return 403, "requests from other web pages are refused"
        if os.environ.get(PASSWORD_VARIABLE):
            if scope["path"] not in ("/auth/", "/auth/token") and not _signed_in(headers.get("authorization", "")):
                return 401, "this server needs its password"
        elif not self._open_to_all():
            client = scope.get("client") or [None]
            if not (is_loopback(client[0]) and is_loopback(urlsplit(f"//{host}").hostname)):
                return 403, f"this server answers only on localhost; to share it, set {PASSWORD_VARIABLE}"
        if "transfer-encoding" in headers:
            return 411, "give the request's Content-Length"
        if int(headers.get("content-length", 0)) > MAX_REQUEST_MB * 2**20:
            return 413, f"a request may have at most {MAX_REQUEST_MB} MB"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", _POLICY)
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        app = self._app
        try:
            objection = self._objection(scope) if scope["type"] == "http" else None
        except ValueError:
            objection = 400, "a header of the request is malformed"
        if objection:
            challenge = {"WWW-Authenticate": 'Basic realm="monai_dental", charset="UTF-8"'}
            app = JSONResponse({"detail": objection[1]}, objection[0], challenge if objection[0] == 401 else None)
        await app(scope, receive, marked)
