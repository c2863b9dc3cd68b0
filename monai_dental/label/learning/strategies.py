"""Active learning: which image an annotator gets next."""

import random
import time
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any

import numpy as np
from monailabel.interfaces.tasks.strategy import Strategy

from monai_dental.errors import InputError
from monai_dental.label.compat import DEFAULT_CLIENT
from monai_dental.label.datastore import DentalDatastore
from monai_dental.label.errors import UnavailableError
from monai_dental.label.learning.scores import Score, Scores

LEASE_SECONDS = 3600
#: With no more unscored images than this, a request waits for their scores. With more, it takes the best so far.
_WORTH_WAITING_FOR = 30


class Leases:
    """Who was handed which image. For an hour, nobody else is."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[object, float]] = {}
        self._lock = Lock()

    def take(self, ranked: list[str], client: object) -> str | None:
        """The first free image or, when none is left, the one that this client has held longest."""
        with self._lock:
            now = time.monotonic()
            self._held = {id_: lease for id_, lease in self._held.items() if now < lease[1]}
            choices = [id_ for id_ in ranked if id_ not in self._held]
            if not choices and client not in (None, DEFAULT_CLIENT):
                choices = [id_ for id_, (holder, _) in self._held.items() if holder == client and id_ in ranked]
            if not choices:
                return None
            self._held.pop(choices[0], None)
            self._held[choices[0]] = client, now + LEASE_SECONDS
            return choices[0]


class RandomStrategy(Strategy):
    """Any image. Those that the model is known to refuse come last."""

    def __init__(self, leases: Leases, scores: Scores, description: str = "Any unlabelled image") -> None:
        super().__init__(description)
        self._leases, self._scores = leases, scores

    def __call__(self, request: Mapping[str, Any], datastore: DentalDatastore) -> dict[str, Any]:
        ranked = self._ranked(datastore)
        while (image_id := self._leases.take(ranked, request.get("client_id"))) is not None:
            try:
                datastore.get_image_uri(image_id)
            except UnavailableError:
                raise
            except InputError:  # The worklist names the cause.
                ranked.remove(image_id)
                continue
            score = self._scores.known(datastore.studies.entry(image_id))
            return {"id": image_id, "uncertainty": score and score.uncertainty, "refusal": score and score.cause}
        return {}

    def _ranked(self, datastore: DentalDatastore) -> list[str]:
        entries = datastore.studies.images()
        scores = {id_: self._scores.known(entries[id_]) for id_ in datastore.get_unlabeled_images() if id_ in entries}
        return sorted(scores, key=lambda id_: (bool((each := scores[id_]) and each.cause), random.random()))


class UncertaintyStrategy(RandomStrategy):
    """The image that the model is least sure of. Unscored images follow, and those that it refuses come last."""

    def __init__(
        self, leases: Leases, scores: Scores, description: str = "The unlabelled image that the model is least sure of"
    ) -> None:
        super().__init__(leases, scores, description)

    def _ranked(self, datastore: DentalDatastore) -> list[str]:
        scores = self._scored(datastore, datastore.get_unlabeled_images())
        worth = self._worth(datastore, {id_: each for id_, each in scores.items() if each})
        return sorted(
            scores, key=lambda id_: (2 if each.cause else 0, -worth[id_]) if (each := scores[id_]) else (1, 0)
        )

    def _scored(self, datastore: DentalDatastore, images: Sequence[str]) -> dict[str, Score | None]:
        entries = datastore.studies.images()
        images = [id_ for id_ in images if id_ in entries]
        unscored = [id_ for id_ in images if not self._scores.known(entries[id_])]
        for image_id in unscored if len(unscored) <= _WORTH_WAITING_FOR else unscored[:3]:
            self._scores.score(image_id)
        return {id_: self._scores.known(entries[id_]) for id_ in images}

    def _worth(self, datastore: DentalDatastore, scores: Mapping[str, Score]) -> dict[str, float]:
        return {id_: each.uncertainty or 0 for id_, each in scores.items()}


class DiversityStrategy(UncertaintyStrategy):
    """Uncertainty, times how unlike the image looks to the most similar one that has a label."""

    def __init__(self, leases: Leases, scores: Scores) -> None:
        super().__init__(leases, scores, "An unlabelled image that is both uncertain and unlike the labelled ones")

    def _worth(self, datastore: DentalDatastore, scores: Mapping[str, Score]) -> dict[str, float]:
        labelled = self._scored(datastore, datastore.get_labeled_images()).values()
        seen = [each.looks for each in labelled if each and each.looks]
        return {id_: (each.uncertainty or 0) * novelty(each.looks, seen) for id_, each in scores.items()}


def novelty(looks: Sequence[int], seen: Sequence[Sequence[int]]) -> float:
    """The mean difference in grey levels from the nearest of those ``seen``, or 1 if there is nothing to compare."""
    return float(np.abs(np.subtract(seen, looks)).mean(axis=1).min()) if looks and seen else 1.0
