"""Images, labels and results: one module a format."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monai_dental.io.images.reader import DentalReader

__all__ = ["DentalReader"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from monai_dental.io.images.reader import (
        DentalReader,  # MONAI takes seconds to import, and little else here needs it.
    )

    return DentalReader
