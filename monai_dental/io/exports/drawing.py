"""What one person drew on one image, whichever tool they used."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from monai_dental.io.files import path_parts


@dataclass(frozen=True)
class Drawing:
    """Positions count from the image's outer corner, as all the tools save them.

    Attributes:
        name: the image's, as the export writes it.
        size: the image's width and height. Without it, positions are shares of those.
        others: the label and the kind of each shape that is neither a polygon nor a point.
        path: where the image was, if ``name`` says more than that.
    """

    name: str
    size: tuple[int, int] | None
    polygons: list[tuple[str, np.ndarray]] = field(default_factory=list)
    points: list[tuple[str, float, float]] = field(default_factory=list)
    others: list[tuple[str, str]] = field(default_factory=list)
    path: str | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        return path_parts(self.path or self.name)

    @property
    def is_empty(self) -> bool:
        return not (self.polygons or self.points or self.others)

    def add_polygon(self, label: object, corners: ArrayLike) -> None:
        self.polygons.append((str(label), np.asarray(corners, float).reshape(-1, 2)))
