"""How a module keeps offering the released names that now live in ``deprecated``."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any


def forwarding(module: str, **successors: str) -> Callable[[str], Any]:
    """A module's ``__getattr__``, given what to use in place of each name."""

    def look_up(name: str) -> Any:
        if name not in successors:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        warnings.warn(f"{module}.{name} is deprecated; use {successors[name]}", DeprecationWarning, stacklevel=2)
        return getattr(import_module("monai_dental.deprecated"), name)

    return look_up
