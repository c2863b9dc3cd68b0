"""What the served model makes of each image and how unsure it is, remembered until the image or the model changes."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.Image

from monai_dental.anatomy.facts import OF_A_PHOTO, Facts, merge
from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import PhotoView
from monai_dental.errors import InputError
from monai_dental.io.files import file_name, short_hash
from monai_dental.io.result_json import read_result, write_result
from monai_dental.io.teeth.masks import read_mask, write_mask
from monai_dental.label.errors import UnavailableError
from monai_dental.label.serving.served import ServedModel
from monai_dental.label.studies import Entry, Studies
from monai_dental.records.cache import Cache

_RETRY_SECONDS = 300
#: The facts that change each model's result.
_TOLD = {TaskName.CEPH: ("spacing", "ruler"), TaskName.TEETH: (*OF_A_PHOTO, "birth_date", "date")}


@dataclass(frozen=True)
class Score:
    """``cause`` says why an image was refused or, where it has no ``uncertainty``, why it could not be read.

    ``looks`` is a tiny grey copy of the image, which tells devices and views apart.
    """

    uncertainty: float | None
    cause: str | None
    view: PhotoView | None = None
    looks: tuple[int, ...] = ()


def _looks(pixels: np.ndarray) -> tuple[int, ...]:
    return tuple(PIL.Image.fromarray(pixels).convert("L").resize((6, 6), PIL.Image.Resampling.BOX).tobytes())


def keep_marks(result: Result, stem: Path) -> None:
    if isinstance(result, TeethResult) and result.mask is not None:
        write_mask(result.mask, stem.with_suffix(".png"))
    write_result(result, stem.with_suffix(".json"))


def kept_marks(stem: Path) -> Result:
    result = read_result(stem.with_suffix(".json"))
    return replace(result, mask=read_mask(stem.with_suffix(".png"))) if isinstance(result, TeethResult) else result


class Scores:
    def __init__(self, studies: Studies, served: ServedModel) -> None:
        self._studies, self._served = studies, served
        self._scores = Cache(studies.root / ".cache" / "scores.jsonl", Score)
        self._skipped: dict[str, tuple[Score, float]] = {}

    def _facts(self, entry: Entry) -> Facts:
        return self._studies.own_facts(entry).facts.only(*_TOLD[self._studies.options.task.name])

    def _told(self, image_id: str) -> Facts:
        """Also what only the file tells, which an archive's listing lacks."""
        own = self._studies.header(image_id).facts.only("mirrored")
        return merge(own, self._facts(self._studies.entry(image_id)))

    def _key(self, entry: Entry) -> str:
        """The file's content, and then all else that the result follows from."""
        image = entry.image and (entry.image.identity.uid or entry.image.identity.sha256)
        facts = self._facts(entry)
        said = facts.without("birth_date", "date").known() | {"age": facts.age}
        told = {name: value for name, value in said.items() if value}
        return f"{file_name(image or entry.name)}/{short_hash(self._served.current.key, told)}"

    def known(self, entry: Entry) -> Score | None:
        if entry.image and entry.image.cause:
            return Score(None, entry.image.cause)
        score = self._scores.get(key := self._key(entry)) if entry.image else None
        skipped, until = self._skipped.get(key, (None, 0)) if entry.image else (None, 0)
        return skipped if time.monotonic() < until and not (score and score.cause) else score

    def skip(self, entry: Entry, cause: str) -> None:
        """Set an image aside for a few minutes, for a cause that may pass."""
        self._skipped[self._key(entry)] = Score(None, cause), time.monotonic() + _RETRY_SECONDS

    def proposal(self, image_id: str, told: Facts | None = None) -> Result:
        """The model's marks. Those for other facts than the image's own are not kept."""
        entry, model = self._studies.entry(image_id), self._served.current.model
        if told:
            facts = replace(self._told(image_id), jaw=None, **told.known())
            return self._served.in_turn(lambda: model.find(self._studies.picture(image_id), facts, force=True))
        if kept := self._kept(entry):
            return kept
        self._studies.file(image_id)  # An archive may be slow, and the model need not wait for that.
        return self._served.in_turn(lambda: self._kept(entry) or self._predict(image_id, entry))

    def score(self, image_id: str) -> None:
        """Make sure that an image has a score, unless it is gone."""
        try:
            entry = self._studies.entry(image_id)
            self._studies.file(image_id)
            self._served.in_turn(lambda: self.known(entry) or self._predict(image_id, entry))
        except UnavailableError:
            raise
        except InputError:
            return

    def _stem(self, key: str) -> Path:
        return self._studies.root / ".cache" / "proposals" / key

    def _kept(self, entry: Entry) -> Result | None:
        with suppress(InputError):
            return kept_marks(self._stem(self._key(entry)))
        return None

    def _keep(self, result: Result, stem: Path) -> None:
        shutil.rmtree(stem.parent, ignore_errors=True)
        keep_marks(result, stem)

    def _predict(self, image_id: str, entry: Entry) -> Result:
        key, model = self._key(entry), self._served.current.model
        self._skipped.pop(key, None)
        try:
            picture = self._studies.picture(image_id)
            result = model.find(picture, self._told(image_id), force=True)
        except UnavailableError:
            raise
        except InputError as error:
            self._scores.put(key, Score(None, error.cause))
            raise
        if key == self._key(self._studies.entry(image_id)):  # Else the file or the model was replaced meanwhile.
            with suppress(OSError):  # Without it, opening the image runs the model again.
                self._keep(result, self._stem(key))
            view = result.view if isinstance(result, TeethResult) else None
            self._scores.put(key, Score(result.uncertainty, result.refusal, view, _looks(picture.pixels)))
        return result
