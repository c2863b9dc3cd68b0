"""Errors whose message is meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """A file or value cannot be used. A message names an argument in backticks, which the commands show as its flag.

    Attributes:
        cause: why not.
        path: the file at fault, if there is one.
    """

    def __init__(self, cause: str, path: str | PathLike[str] | None = None) -> None:
        super().__init__(cause, path)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        return self.cause if self.path is None else f"{self.path}: {self.cause}"


class RefusedError(InputError):
    """The image is readable, but does not show what the model was made for."""


class OutdatedError(InputError):
    """A label would replace one that its author has not seen, which is at ``revision``."""

    status = 409

    def __init__(self, cause: str, revision: int) -> None:
        super().__init__(cause)
        self.revision = revision


@contextmanager
def unwrapped_errors() -> Iterator[None]:
    """MONAI wraps errors in transforms and configs in its own. Where ours is the cause, raise that."""
    try:
        yield
    except RuntimeError as error:
        cause = error.__cause__
        while cause is not None and not isinstance(cause, InputError):
            cause = cause.__cause__
        if cause is None:
            raise
        raise cause from None
