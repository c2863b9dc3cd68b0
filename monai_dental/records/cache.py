"""Values that can be worked out again, kept between runs."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

from monai_dental.io.files import replacing
from monai_dental.io.typed_json import parse

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Cache(Generic[T]):
    """Dataclasses by key, as a line of JSON each. A new one costs its own line, however many there are."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self._path, self._values, self._lock = path, dict[str, T](), Lock()
        lines, damaged = [], 0
        with suppress(OSError):
            lines = path.read_bytes().splitlines()
        for line in filter(None, lines):
            try:
                key, value = json.loads(line)
                self._values[key] = parse(kind, value)
            except (ValueError, TypeError):
                damaged += 1
        if damaged:
            logger.warning("%s is damaged, and is rebuilt", path)
        if damaged or len(lines) > 2 * len(self._values) + 100:
            with suppress(OSError), replacing(path) as temporary:
                temporary.write_text("".join(_line(*each) for each in self._values.items()), "ascii")

    def get(self, key: str) -> T | None:
        return self._values.get(key)

    def put(self, key: str, value: T) -> None:
        with self._lock, suppress(OSError):  # On a full disk, the next run works it out again.
            if self._values.get(key) != value:
                self._values[key] = value
                self._path.parent.mkdir(exist_ok=True)
                with self._path.open("a", encoding="ascii") as file:
                    file.write(_line(key, value))


def _line(key: str, value: Any) -> str:
    """It starts with the line break, which sets it apart from a line that a kill cut short."""
    return "\n" + json.dumps([key, asdict(value)])
