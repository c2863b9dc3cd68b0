"""Talking to a monai_dental server, with the standard library alone."""

from __future__ import annotations

import base64
import json
import uuid
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener


class ServerError(Exception):
    """Its message is meant for the user."""


class Client:
    def __init__(self, url: str, password: str = "") -> None:
        url = url.strip().rstrip("/")
        self.url = url if url.startswith(("http://", "https://")) else f"http://{url}"
        self._headers = {"Authorization": "Basic " + base64.b64encode(f"slicer:{password}".encode()).decode()}
        # The system's proxy would get the password and the images, even on their way to localhost.
        self._opener = build_opener(ProxyHandler({}))

    def send(
        self, method: str, path: str, query: dict[str, str] | None = None, body: bytes | None = None, kind: str = ""
    ) -> bytes:
        headers = {**self._headers, "Content-Type": kind or "application/json"}
        try:
            request = Request(f"{self.url}{path}?{urlencode(query or {})}", body, headers, method=method)
            with self._opener.open(request, timeout=180) as response:
                return response.read()
        except HTTPError as error:
            explained = error.headers.get_content_type() == "application/json"
            raise ServerError(json.load(error).get("detail") if explained else str(error)) from error
        except (OSError, ValueError) as error:
            raise ServerError(f"no answer from {self.url}; is `monai-dental serve ceph` running?") from error

    def ask(self, method: str, path: str, query: dict[str, str] | None = None, body: Any = None) -> Any:
        return json.loads(self.send(method, path, query, None if body is None else json.dumps(body).encode()))

    def put_file(self, path: str, query: dict[str, str], field: str, file: Path) -> Any:
        boundary = uuid.uuid4().hex
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="{file.name}"\r\n\r\n'
        body = head.encode() + file.read_bytes() + f"\r\n--{boundary}--\r\n".encode()
        return json.loads(self.send("PUT", path, query, body, f"multipart/form-data; boundary={boundary}"))
