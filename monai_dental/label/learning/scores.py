"""What the served model makes of each image and how unsure it is, remembered until the image or the model changes."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.errors import InputError
from monai_dental.io.results.result_json import read_result, write_result
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.label.errors import UnavailableError
from monai_dental.label.serving.served import ServedModel, Version
from monai_dental.label.store.studies import Entry, Studies
from monai_dental.label.store.workspace import file_name, read_state, short_hash, write_state

_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Score:
    """``cause`` says why an image was refused or, where it has no ``uncertainty``, why it could not be read.

    ``jaw`` is a photo's view, under the name that stored scores have.
    """

    model: str
    image: str
    uncertainty: float | None
    cause: str | None
    jaw: str | None = None


def _told(version: Version, entry: Entry) -> dict[str, Any]:
    """What a manifest says that changes the model's result."""
    return {key: entry.stated[key] for key in version.model_options if key in entry.stated} if entry.stated else {}


def _key(version: Version, entry: Entry) -> str:
    return short_hash(version.key, told) if (told := _told(version, entry)) else version.key


class Scores:
    def __init__(self, cache: Path, studies: Studies, served: ServedModel) -> None:
        self._path, self._proposals = cache / "scores.json", cache / "proposals"
        self._studies, self._served = studies, served
        self._scores = {id_: Score(**each) for id_, each in read_state(self._path).items()}
        self._skipped: dict[str, tuple[Score, float]] = {}

    def known(self, image_id: str, entry: Entry) -> Score | None:
        score = self._scores.get(image_id)
        skipped, until = self._skipped.get(image_id, (None, 0))
        score = skipped if time.monotonic() < until and not (score and score.cause) else score
        current = score and (score.model, score.image) == (_key(self._served.current, entry), entry.version)
        return score if current else None

    def skip(self, image_id: str, entry: Entry, cause: str) -> None:
        """Set an image aside for a few minutes, for a cause that may pass."""
        score = Score(_key(self._served.current, entry), entry.version, None, cause)
        self._skipped[image_id] = score, time.monotonic() + _RETRY_SECONDS

    def predict(self, image_id: str) -> Result:
        """Run the model on an image, and note its score on the way."""
        entry, path = self._studies.entry(image_id), self._studies.file(image_id)
        return self._served.in_turn(lambda: self._predict(image_id, entry, path))

    def proposal(self, image_id: str, **told: Any) -> Result:
        """The model's result, without its picture if it is the one that scoring kept. With options, it is not kept."""
        entry, path, version = self._studies.entry(image_id), self._studies.file(image_id), self._served.current
        if told:
            return self._served.in_turn(lambda: version.predict(path, **_told(version, entry) | told))
        return self._kept(image_id, entry) or self._served.in_turn(
            lambda: self._kept(image_id, entry) or self._predict(image_id, entry, path)
        )

    def _stem(self, image_id: str, model: str, entry: Entry) -> Path:
        return self._proposals / file_name(image_id) / short_hash(model, entry.version)

    def _kept(self, image_id: str, entry: Entry) -> Result | None:
        stem = self._stem(image_id, _key(self._served.current, entry), entry)
        with suppress(InputError):
            result = read_result(stem.with_suffix(".json"))
            if isinstance(result, TeethResult):
                return replace(result, mask=read_mask(stem.with_suffix(".png")))
            return result
        return None

    def _keep(self, result: Result, stem: Path) -> None:
        shutil.rmtree(stem.parent, ignore_errors=True)
        if isinstance(result, TeethResult) and result.mask is not None:
            write_mask(result.mask, stem.with_suffix(".png"))
        write_result(result, stem.with_suffix(".json"))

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
        key = _key(version, entry)
        self._skipped.pop(image_id, None)
        try:
            result = version.predict(path, **_told(version, entry))
        except InputError as error:
            self._note(image_id, Score(key, entry.version, None, error.cause))
            raise
        with suppress(OSError):  # Without it, opening the image runs the model again.
            self._keep(result, self._stem(image_id, key, entry))
        jaw = result.view if isinstance(result, TeethResult) else None
        self._note(image_id, Score(key, entry.version, result.uncertainty, result.refusal, jaw))
        return result

    def _note(self, image_id: str, score: Score) -> None:
        if self._scores.get(image_id) != score:
            self._scores[image_id] = score
            write_state(self._path, {id_: vars(each) for id_, each in self._scores.items()})
