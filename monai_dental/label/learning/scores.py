"""How unsure the served model is of each image, remembered until the image or the model changes."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

from monai_dental.anatomy.results import Result
from monai_dental.errors import InputError
from monai_dental.label.errors import UnavailableError
from monai_dental.label.serving.served import ServedModel
from monai_dental.label.store.studies import Entry, Studies
from monai_dental.label.store.workspace import read_state, write_state

_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Score:
    """``cause`` says why an image was refused or, where it has no ``uncertainty``, why it could not be read."""

    model: str
    image: str
    uncertainty: float | None
    cause: str | None


class Scores:
    def __init__(self, path: Path, studies: Studies, served: ServedModel) -> None:
        self._path, self._studies, self._served = path, studies, served
        self._scores = {id_: Score(**each) for id_, each in read_state(path).items()}
        self._skipped: dict[str, tuple[Score, float]] = {}

    def known(self, image_id: str, entry: Entry) -> Score | None:
        score = self._scores.get(image_id)
        skipped, until = self._skipped.get(image_id, (None, 0))
        score = skipped if time.monotonic() < until and not (score and score.cause) else score
        return score if score and (score.model, score.image) == (self._served.current.key, entry.version) else None

    def skip(self, image_id: str, entry: Entry, cause: str) -> None:
        """Set an image aside for a few minutes, for a cause that may pass."""
        score = Score(self._served.current.key, entry.version, None, cause)
        self._skipped[image_id] = score, time.monotonic() + _RETRY_SECONDS

    def predict(self, image_id: str) -> Result:
        """Run the model on an image, and note its score on the way."""
        entry, path = self._studies.entry(image_id), self._studies.file(image_id)
        return self._served.in_turn(lambda: self._predict(image_id, entry, path))

    def score(self, image_id: str) -> None:
        """Make sure that an image has a score, unless it is gone."""
        try:
            entry, path = self._studies.entry(image_id), self._studies.file(image_id)
            self._served.in_turn(lambda: self.known(image_id, entry) or self._predict(image_id, entry, path))
        except UnavailableError:
            raise
        except InputError:
            return

    def _predict(self, image_id: str, entry: Entry, path: Path) -> Result:
        version = self._served.current
        self._skipped.pop(image_id, None)
        try:
            result = version.predict(path)
        except InputError as error:
            self._note(image_id, Score(version.key, entry.version, None, error.cause))
            raise
        self._note(image_id, Score(version.key, entry.version, result.uncertainty, result.refusal))
        return result

    def _note(self, image_id: str, score: Score) -> None:
        if self._scores.get(image_id) != score:
            self._scores[image_id] = score
            write_state(self._path, {id_: asdict(each) for id_, each in self._scores.items()})
