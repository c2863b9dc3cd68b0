"""Files of the records that cannot be read. Each is named, and the rest is used."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from monai_dental.errors import InputError

logger = logging.getLogger(__name__)


class Damage(dict[Path, str]):
    """The cause for each file or folder."""

    @contextmanager
    def noted(self, path: Path, rebuilt: bool = False) -> Iterator[None]:
        """Go on after the block if it cannot read this path, or one in it. One that is ``rebuilt`` is only logged."""
        try:
            yield
            self.pop(path, None)
        except (InputError, OSError) as error:
            cause = error.cause if isinstance(error, InputError) else str(error.strerror).lower()
            if self.get(path) != cause:
                logger.warning("%s is %s: %s", path, "rebuilt" if rebuilt else "passed over", cause)
            if not rebuilt:
                self[path] = cause

    def lines(self) -> list[str]:
        return [f"{path} is passed over: {cause}." for path, cause in self.copy().items() if os.path.lexists(path)]
