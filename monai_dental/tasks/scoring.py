"""What scoring a model asks of a task. A ``model`` is a ``CephModel`` or a ``TeethModel``."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import torch

from monai_dental.data.cases import Case
from monai_dental.errors import InputError

Statistic = Callable[[torch.Tensor], torch.Tensor]
#: Each quantity, with a row for each image.
Scores = Mapping[str, torch.Tensor]
#: Each figure as a statistic of some rows.
Figures = dict[str, tuple[torch.Tensor, Statistic]]
Table = dict[str, dict[str, float]]
#: What was measured on an image, if anything, and what went wrong, if anything.
Outcome = tuple[dict[str, Any] | None, InputError | None]


@dataclass(frozen=True)
class Performance:
    """A model's error on held-out labels, how many of their images it refuses, and its error on added points.

    Attributes:
        to_fix: how many marks on an image a person would still have to correct.
    """

    error: float
    refused: int = 0
    added: dict[str, float] = field(default_factory=dict)
    to_fix: float = 0.0


class Scoring(ABC):
    #: The headline figure, and a sentence on its change from one value to another.
    metric: ClassVar[str]
    change: ClassVar[str]
    #: What ``Performance.to_fix`` counts.
    marks: ClassVar[str]
    #: A ``Performance.error`` above this is gross.
    gross: ClassVar[float]

    @abstractmethod
    def cases(
        self, model: Any, data: Path, split: str, spacing: Any, exclude: Collection[str]
    ) -> tuple[list[Case], list[InputError]]:
        """The labelled images, and an error for each whose label cannot be used."""

    @abstractmethod
    def score(self, model: Any, case: Case, mirrored: bool) -> Outcome: ...

    @abstractmethod
    def figures(self, model: Any, scores: Scores) -> tuple[Figures, dict[str, Table]]:
        """The summary's figures, the headline one first, and tables of details by title."""

    @abstractmethod
    def performance(self, model: Any, cases: Sequence[Mapping[str, str]], served: Any) -> Performance:
        """On a server's stored labels, in a way that compares with the ``served`` model."""

    def doubts(self, scores: Scores, cases: Sequence[Case]) -> tuple[str, ...]:
        """Why the figures may be wrong."""
        return ()

    def headline(self, error: float) -> float:
        return error
