"""Every image of a server, with its patient and its state."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from io import BytesIO
from typing import Any

import numpy as np
import PIL.Image

from monai_dental.analysis.visits import stage_of
from monai_dental.anatomy.facts import OF_A_PATIENT, Facts
from monai_dental.anatomy.slots import Slot
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import PhotoView
from monai_dental.errors import InputError
from monai_dental.io.dates import folder_date
from monai_dental.label.app import DentalApp
from monai_dental.label.learning.scores import Score
from monai_dental.label.studies import Entry
from monai_dental.records.claims import About, identified
from monai_dental.records.labels import FINAL
from monai_dental.records.patients import Patients
from monai_dental.tasks.slots import unanalysed_slot

#: How many of an image's copies are named.
_MOST_COPIES = 3


def view_name(app: DentalApp, score: Score | None, view: str | None = None) -> str:
    """What an image shows, as far as a person or the model has said."""
    accepted = score if score and not score.cause else None
    if app.options.task.name is TaskName.CEPH:
        return "Lateral film" if accepted else "Film"
    view = view or (accepted.view if accepted else None)
    return PhotoView(view).title_words if view else "Photo"


@dataclass(frozen=True)
class Listed:
    """``sorted`` says whether its task is known yet."""

    app: DentalApp
    id: str
    entry: Entry
    about: About
    sorted: bool

    @property
    def pixels(self) -> str | None:
        return self.entry.image.identity.pixels if self.entry.image else None

    @property
    def group(self) -> str:
        """Its patient's key, or else its topmost folder, since clinics keep one for each, unless that is a visit's."""
        top = self.entry.name.partition("/")[0] if "/" in self.entry.name else ""
        return self.about.patient or f"/{'' if stage_of(top) or folder_date(f'{top}/').date else top}"

    @property
    def visit(self) -> tuple[str, str] | None:
        """Its patient and date or, without a date, its folder. An image without a patient is in no visit."""
        when = self.about.facts.date or self.entry.name.rpartition("/")[0]
        return (self.about.patient, when) if self.about.patient else None


class Listing:
    """
    Args:
        task_of: tells which of the apps an image is for, if that is known.

    Attributes:
        patients: as of the last listing.
    """

    def __init__(self, apps: Sequence[DentalApp], task_of: Callable[[Entry], str | None]) -> None:
        self._apps, self._task_of, self._records = apps, task_of, apps[0].storage.records
        self.patients, self._as_of = Patients({}, ()), -1
        self._copies: dict[str | None, list[Listed]] = {}

    def images(self) -> list[Listed]:
        changes, found = self._records.changes, []
        for app in self._apps:
            for id_, entry in app.source.everything().items():
                task = self._task_of(entry)
                if task == app.options.task.name or (task is None and app is self._apps[0]):
                    found.append((app, id_, entry, app.source.own_facts(entry), bool(task)))
        patients = self._records.patients(about.facts for *_, about, _ in found)
        images = [
            Listed(app, id_, entry, identified(about, patients), known) for app, id_, entry, about, known in found
        ]
        copies = defaultdict(list)
        for each in images:
            copies[each.pixels].append(each)
        self.patients, self._copies, self._as_of = patients, copies, changes
        return images

    def _copies_of(self, entry: Entry) -> list[Listed]:
        pixels = entry.image and entry.image.identity.pixels
        copies = self._copies.get(pixels, [])[: _MOST_COPIES + 1] if pixels else []
        return [each for each in copies if each.entry.name != entry.name][:_MOST_COPIES]

    def about(self, app: DentalApp, image_id: str) -> About:
        """With the patient that the list shows, and what only the image's header says."""
        if self._as_of != self._records.changes:
            self.images()
        entry, header = app.source.entry(image_id), app.source.header(image_id)
        about = self._records.about(header.identity, header.facts, *app.source.given(entry), patients=self.patients)
        return replace(about, rivals=_rivals(about, self._copies_of(entry)))

    def content(self) -> dict[str, Any]:
        images = self.images()
        rows = [_row(each, self._copies_of(each.entry)) for each in images]
        shown = {each.about.patient for each in images}
        patients = {key: facts.known(*OF_A_PATIENT) for key, facts in self.patients.by_key.items() if key in shown}
        return {"images": rows, "patients": patients}


def _rivals(about: About, copies: Sequence[Listed]) -> tuple[Facts, ...]:
    """The other patients who claim an image, or one of its copies."""
    return (*about.rivals, *(each.about.facts for each in copies if each.about.patient not in (None, about.patient)))


def _looks_like(image: Listed) -> Slot | None:
    """For an image that the models refuse."""
    source = image.app.source
    with suppress(InputError):
        return _slot_of(image.app.storage.index.thumbnail(source.identity(image.entry), partial(source.file, image.id)))
    return None


@lru_cache(maxsize=1024)
def _slot_of(thumbnail: bytes) -> Slot | None:
    return unanalysed_slot(np.asarray(PIL.Image.open(BytesIO(thumbnail))))


def _row(image: Listed, copies: Sequence[Listed]) -> dict[str, Any]:
    app, entry, facts = image.app, image.entry, image.about.facts
    label, score = app.labelling.labels(entry).get(FINAL), app.scores.known(entry)
    cause, unreadable = score and score.cause, score and score.uncertainty is None
    state = "unreadable" if unreadable else "refused" if cause else "new" if score else "waiting"
    view = (label and label.record.get("view")) or facts.view or facts.jaw
    other = facts.slot or (_looks_like(image) if state == "refused" and not label else None)
    return {
        "task": app.options.task.name,
        "image": image.id,
        "file": entry.name,
        "version": entry.version,
        "state": "shown" if other else "saved" if label else state,
        "cause": None if label or other else cause,
        "uncertainty": score.uncertainty if score and not cause else None,
        "view": other.title_words
        if other
        else view_name(app, score, view)
        if image.sorted and not unreadable
        else "Image",
        "patient": image.about.patient,
        "group": image.group,
        "date": facts.date,
        "copies": [each.entry.name for each in copies],
        "rivals": [each.description for each in _rivals(image.about, copies)],
    }
