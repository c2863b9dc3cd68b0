"""A config can run any code, so a bundle that was merely found in a folder may hold none of its own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from monai_dental.bundle.locate import read_config
from monai_dental.errors import InputError
from monai_dental.io.files import shipped

#: What the bundles of earlier releases have besides.
_RELEASED = {"Dataset"}


def check_code(found: Path, named: Iterable[Path] = ()) -> None:
    """Raise ``InputError`` if inference would run code that is in no shipped bundle, and in none that a user named."""
    known = {each for root in (*shipped("bundles").glob("*/"), *named) for each in _inference_code(root)}
    if own := sorted(set(_inference_code(found)) - known - _RELEASED):
        raise InputError(f"its config runs code of its own, {own[0]!r}; if you trust it, name it with `bundle`", found)


def _inference_code(root: Path) -> Iterator[str]:
    for name in ("inference", "fast"):
        yield from _code(read_config(root, name)) if (root / "configs" / f"{name}.json").exists() else ()


def _code(item: Any, key: str = "") -> Iterator[str]:
    """Expressions, macros, and what says which component to build, and how."""
    if key.endswith(("_target_", "_mode_")) or (isinstance(item, str) and item.startswith(("$", "%"))):
        yield str(item)
    elif isinstance(item, dict | list):
        for name, each in item.items() if isinstance(item, dict) else enumerate(item):
            yield from _code(each, str(name))
