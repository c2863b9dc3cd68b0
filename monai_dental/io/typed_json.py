"""JSON files, and the types that they hold."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from monai_dental.errors import InputError
from monai_dental.io.files import flush, reading, replacing

T = TypeVar("T")


adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def parse(kind: type[T], content: Any) -> T:
    """Raises ``InputError``, which names the first field at fault."""
    try:
        return adapter(kind).validate_python(content)
    except ValidationError as error:
        raise InputError(first_fault(error.errors(include_input=False))) from error


def first_fault(faults: Any) -> str:
    """Of those that pydantic found."""
    where, cause = ".".join(map(str, faults[0]["loc"]))[:100], faults[0]["msg"].removeprefix("Value error, ")
    return f"{where}{': ' * bool(where)}{cause[0].lower()}{cause[1:300]}"


def read_json(path: Path, kind: Any = dict) -> Any:
    """A file that does not exist yet holds an empty object."""
    if not path.exists():
        return parse(kind, {})
    with reading(path, "JSON"):
        return parse(kind, json.loads(path.read_bytes()))


def write_json(content: Any, path: Path) -> None:
    """Whole or not at all, and on the disk when this returns."""
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        flush(temporary)
