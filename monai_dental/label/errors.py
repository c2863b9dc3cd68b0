"""Errors that answer a request with a status other than 400."""

import errno
import os

from monai_dental.errors import InputError


class NotFoundError(InputError):
    status = 404


class ConflictError(InputError):
    """The request is well formed, but cannot be met in the server's present state."""

    status = 409


class UnavailableError(InputError):
    """Something that the server depends on does not answer. The request may be repeated later."""

    status = 503


class DiskFullError(UnavailableError):
    status = 507


def explained(error: Exception) -> Exception:
    """The error to answer with. A full disk is named whichever library met it, and whatever that made of it."""
    cause: BaseException | None = error
    seen = set()  # An error that was taken out of its wrapper leads back to that.
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            reason = os.strerror(cause.errno or 0).lower()
            return DiskFullError(f"the server's disk is full ({reason}); make room there, and try again")
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, OSError):
        return UnavailableError(f"the server could not read or write a file: {str(error.strerror or error).lower()}")
    return error
