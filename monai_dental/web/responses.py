"""Answers that several routes give."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import JSONResponse


class EscapedJSON(JSONResponse):
    """In ASCII, which can hold a path whose bytes are not UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def download(path: Path, shown: bool = False) -> Response:
    """A file that may be gone by the time that it is sent. With ``shown``, a browser opens a PDF itself."""
    inline = shown and path.suffix == ".pdf"
    disposition = f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(path.name)}"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return Response(path.read_bytes(), 200, headers, "application/pdf" if inline else "application/octet-stream")
