"""Active learning: which image an annotator gets next."""

import random
import time
from collections.abc import Mapping
from threading import Lock
from typing import Any

from monailabel.interfaces.tasks.strategy import Strategy

from monai_dental.errors import InputError
from monai_dental.label.compat import DEFAULT_CLIENT
from monai_dental.label.datastore import DentalDatastore
from monai_dental.label.errors import UnavailableError
from monai_dental.label.learning.scores import Scores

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
        images = datastore.get_unlabeled_images()
        return random.sample(images, len(images))


class UncertaintyStrategy(RandomStrategy):
    """The image that the model is least sure of. Unscored images follow, and those that it refuses come last."""

    def __init__(self, leases: Leases, scores: Scores) -> None:
        super().__init__(leases, scores, "The unlabelled image that the model is least sure of")

    def _ranked(self, datastore: DentalDatastore) -> list[str]:
        entries = datastore.studies.images()
        images = [id_ for id_ in datastore.get_unlabeled_images() if id_ in entries]
        unscored = [id_ for id_ in images if not self._scores.known(entries[id_])]
        for image_id in unscored if len(unscored) <= _WORTH_WAITING_FOR else unscored[:3]:
            self._scores.score(image_id)

        def rank(image_id: str) -> tuple[int, float]:
            score = self._scores.known(entries[image_id])
            return (1, 0) if score is None else (2 if score.cause else 0, -(score.uncertainty or 0))

        return sorted(images, key=rank)
