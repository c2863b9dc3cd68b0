"""All that one server offers for review: one task's images, or a folder of films and photos that two apps share."""

import logging
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from monai_dental.anatomy.teeth import PhotoView
from monai_dental.errors import InputError
from monai_dental.io.files import file_digest, replacing
from monai_dental.io.images.files import image_stem, read_image
from monai_dental.io.results.inputs import input_image_stem
from monai_dental.label.app import DentalApp
from monai_dental.label.background import POLL_SECONDS
from monai_dental.label.errors import NotFoundError
from monai_dental.label.learning.scores import Score
from monai_dental.label.review.editor import Editor
from monai_dental.label.review.films import FilmEditor
from monai_dental.label.review.photos import PhotoEditor
from monai_dental.label.store.datastore import portable, said_of
from monai_dental.label.store.glances import Glances
from monai_dental.label.store.labels import FINAL
from monai_dental.label.store.studies import Entry, FolderStudies
from monai_dental.label.store.workspace import flush
from monai_dental.tasks import TaskName

logger = logging.getLogger(__name__)

_EDITORS = {TaskName.CEPH: FilmEditor, TaskName.TEETH: PhotoEditor}
#: For how long after a person's last move the models rest, so that the page keeps up.
_QUIET_SECONDS = 4


def view_name(app: DentalApp, score: Score | None, view: str | None = None) -> str:
    """What an image shows, as far as a person or the model has said."""
    accepted = score if score and not score.cause else None
    if view := view or (accepted.jaw if accepted else None):
        return PhotoView(view).title_words
    return "Photo" if app.options.task.name is TaskName.TEETH else "Lateral film" if accepted else "Film"


class Desk:
    """
    Args:
        apps: the first also lists the images whose kind is not known yet.
        glances: where there are several apps, this tells which each image is for.
    """

    def __init__(self, apps: Sequence[DentalApp], glances: Glances | None = None) -> None:
        self.apps, self.first = {str(app.options.task.name): app for app in apps}, apps[0]
        self.editors: dict[str, Editor] = {name: _EDITORS[TaskName(name)](app) for name, app in self.apps.items()}
        self.glances = glances or Glances(self.first.workspace / ".cache" / "glances")
        self._folders = {
            name: studies
            for name, app in self.apps.items()
            if len(apps) > 1 and isinstance(studies := app.store.studies, FolderStudies)
        }
        self._wake, self._adding, self._quiet_until = Event(), Lock(), 0.0
        self._labelled = {name: task for _, name, task in sorted(self._labels())}
        for name, studies in self._folders.items():
            studies.wanted = partial(self._is_for, name)
        for app in apps:
            app.background.paused = self._busy

    def _labels(self) -> Iterator[tuple[str, str, str]]:
        for task, studies in self._folders.items():
            for id_, entry in studies.everything().items():
                if label := self.apps[task].store.current(id_, entry).get(FINAL):
                    yield label.record["time"], entry.name, task

    def _task_of(self, entry: Entry) -> str | None:
        """A label outranks what the image looks like. The first app lists what cannot be read."""
        glance = self.glances.known(entry)
        return self._labelled.get(entry.name) or ((glance.task or self.first.options.task.name) if glance else None)

    def _is_for(self, task: str, entry: Entry) -> bool:
        return self._task_of(entry) == task

    def _busy(self) -> bool:
        return time.monotonic() < self._quiet_until or any(app.trainer.running for app in self.apps.values())

    @property
    def title(self) -> str:
        studies = self.first.store.studies
        return studies.root.name if isinstance(studies, FolderStudies) else "Archive"

    def editor(self, app: DentalApp) -> Editor:
        return self.editors[app.options.task.name]

    def keep_quiet(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def start(self) -> None:
        for app in self.apps.values():
            app.on_init_complete()
        if not self.first.exchange:  # An archive's listing names the patients, without fetching every image.
            Thread(target=self._survey, name="survey", daemon=True).start()

    def stop(self) -> None:
        for app in self.apps.values():
            app.trainer.cancel()

    def _survey(self) -> None:
        """Look at each new image once, and again if the model that it seemed to be for refuses it."""
        studies = self.first.store.studies
        while True:
            self._wake.clear()
            try:
                new = {id_: entry for id_, entry in studies.everything().items() if not self.glances.known(entry)}
                for id_, entry in new.items():
                    time.sleep(max(0, self._quiet_until - time.monotonic()))
                    with suppress(NotFoundError):
                        self.glances.take(entry, partial(studies.file, id_))
                for app in self.apps.values() if new and self._folders else ():
                    app.background.wake()
                for task, folder in self._folders.items():
                    for id_, entry in folder.images().items():
                        if not self._busy():
                            self._settle(task, id_, entry)
            except Exception:  # The next round may succeed.
                logger.exception("The folder could not be looked through")
            self._wake.wait(POLL_SECONDS)

    def _id_for(self, task: str, entry: Entry) -> str | None:
        return next((id_ for id_, each in self._folders[task].everything().items() if each.name == entry.name), None)

    def _settle(self, task: str, image_id: str, entry: Entry) -> None:
        """Give an image that one model has refused to another that accepts it."""
        glance, score = self.glances.known(entry), self.apps[task].scores.known(image_id, entry)
        if (
            not (glance and score and score.cause)
            or glance.settled
            or glance.cause
            or self.apps[task].store.current(image_id)
        ):
            return
        for other, app in self.apps.items():
            if other != task and (id_ := self._id_for(other, entry)):
                app.scores.score(id_)
                task = other if (second := app.scores.known(id_, entry)) and not second.cause else task
        if self.glances.known(entry) == glance:  # Nobody has chosen meanwhile.
            self.glances.assign(glance, task)

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for task, app in self.apps.items():
            for id_, entry in app.store.studies.everything().items():
                owner = self._task_of(entry) if self._folders else task
                if owner == task or (owner is None and app is self.first):
                    rows.append(self.row(app, id_, entry) | ({} if owner else {"view": "Image"}))
        return rows

    def row(self, app: DentalApp, image_id: str, entry: Entry) -> dict[str, Any]:
        label, glance = app.store.current(image_id, entry).get(FINAL), self.glances.known(entry)
        score = app.scores.known(image_id, entry)
        said = (glance.details if glance else entry.listed) | said_of(entry, label)
        cause = (glance and glance.cause) or (score and score.cause)
        unreadable = (glance and glance.cause) or (score and score.uncertainty is None)
        state = "unreadable" if unreadable else "refused" if cause else "new" if score else "waiting"
        return {
            "task": app.options.task.name,
            "image": image_id,
            "file": entry.name,
            "version": entry.version,
            "state": "saved" if label else state,
            "cause": None if label else cause,
            "uncertainty": score.uncertainty if score and not cause else None,
            "view": "Image" if unreadable else view_name(app, score, said.get("view") or said.get("jaw")),
            **{key: said.get(key) for key in ("name", "id", "date")},
        }

    def locate(self, app: DentalApp, image_id: str, choice: str | None = None) -> tuple[Editor, str]:
        """The editor for an image that one of the apps lists, and its id there. A person's choice of task is kept."""
        own, studies = str(app.options.task.name), app.store.studies
        if choice not in (None, *self.apps):
            raise NotFoundError(f"this server's tasks are {', '.join(self.apps)}")
        if not self._folders:
            return self.editors[own], image_id
        entry = studies.entry(image_id)
        glance = self.glances.take(entry, partial(studies.file, image_id))
        task = choice or self._task_of(entry) or own
        if (found := image_id if task == own else self._id_for(task, entry)) is None:
            raise NotFoundError("this image was uploaded for one task; add it to the folder instead")
        if choice:
            self._labelled.pop(entry.name, None)
            self.glances.assign(glance, choice)
        elif not (glance.settled or self.apps[task].store.current(found)):
            if not self.apps[task].scores.known(found, entry):
                self.apps[task].scores.score(found)
            self._settle(task, found, entry)
            if self._task_of(entry) != task:
                return self.locate(app, image_id)
        return self.editors[task], found

    def add(self, name: str, upload: Path) -> None:
        """Take in a file. In a shared folder it lands beside the others, and replaces none."""
        if not self._folders:
            self.first.store.add_image(image_stem(Path(name)), str(upload), {})
            self.first.background.wake()
        else:
            read_image(upload)
            with self._adding:
                _copy_into(self._folders[self.first.options.task.name].root, name, upload)
        self._wake.set()

    def training(self) -> Mapping[str, Any]:
        return {
            task: {
                "job": app.trainer.jobs[-1] if app.trainer.jobs else None,
                "serving": app.served.current.number,
                "trained": app.served.reports(),
            }
            for task, app in self.apps.items()
        }


def _copy_into(folder: Path, name: str, upload: Path) -> None:
    plain = Path(portable(name).lstrip(". ") or "image")
    stem, suffix = image_stem(plain)[:60], plain.name.removeprefix(image_stem(plain))
    for number in count(1):
        path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem} ({number}){suffix}")
        if not (path.exists() or path.is_symlink()):
            with replacing(path) as temporary:
                flush(shutil.copyfile(upload, temporary))
                if not input_image_stem(temporary):
                    raise InputError("it is one of this program's own results, or its name lacks an image's suffix")
            return
        if path.is_file() and file_digest(path) == file_digest(upload):
            return
