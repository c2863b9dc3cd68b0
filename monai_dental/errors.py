"""Errors whose message is meant for the user."""

from os import PathLike


class InputError(ValueError):
    """A file or value cannot be used.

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
