"""The folder that holds all that a server writes."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from monai_dental.errors import InputError
from monai_dental.io.files import reading, replacing

#: The default workspace is the task's folder inside this one.
FOLDER = "monai-dental"
FORMAT_VERSION = 1


def open_workspace(root: Path, task: str) -> BaseFileLock:
    """Create or check a workspace, and lock it for as long as the returned lock is kept."""
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{str(error.strerror).lower()}; choose another place with `workspace`", root) from error
    marker = root / "workspace.json"
    if not marker.exists() and any(not path.name.startswith(".") for path in root.iterdir()):
        raise InputError("the folder is neither empty nor a workspace; choose another with `workspace`", root)
    lock = FileLock(root / ".lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError("another server is using this workspace", root) from error
    if not marker.exists():
        write_state(marker, {"format_version": FORMAT_VERSION, "task": task})
    state = read_state(marker)
    if state["format_version"] > FORMAT_VERSION:
        raise InputError(f"it has format version {state['format_version']}; upgrade monai_dental to open it", root)
    if state["task"] != task:
        raise InputError(f"this workspace is for {state['task']}, not for {task}", root)
    return lock


def read_state(path: Path) -> dict[str, Any]:
    """A JSON object, which is empty until it has been written."""
    if not path.exists():
        return {}
    with reading(path, "JSON"):
        return json.loads(path.read_bytes())


def write_state(path: Path, state: Any) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(state, indent=1), encoding="utf-8")
        flush(temporary)


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


def file_name(image_id: str) -> str:
    """A file name of its own for an image. An id is any text, and is never used as a path."""
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', image_id)[-48:]}-{short_hash(image_id)}"
