"""All that one server offers for review: one task's images, or a folder of films and photos that two apps share."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from threading import Event, Thread
from typing import Any

from monai_dental.anatomy.task_names import TaskName
from monai_dental.io.images.files import image_stem
from monai_dental.label.app import DentalApp
from monai_dental.label.background import POLL_SECONDS
from monai_dental.label.errors import NotFoundError
from monai_dental.label.folder_studies import FolderStudies
from monai_dental.label.studies import Entry
from monai_dental.review.editor import Editor
from monai_dental.review.films import FilmEditor
from monai_dental.review.listing import Listing
from monai_dental.review.photos import PhotoEditor

logger = logging.getLogger(__name__)

_EDITORS = {TaskName.CEPH: FilmEditor, TaskName.TEETH: PhotoEditor}
#: For how long after a person's last move the models rest, so that the page keeps up.
_PAUSE_SECONDS = 4


class Clinic:
    """
    Args:
        apps: on one ``Storage``. The first also lists the images whose kind is not known yet.
    """

    def __init__(self, apps: Sequence[DentalApp]) -> None:
        self.apps, self.first = {str(app.options.task.name): app for app in apps}, apps[0]
        self.storage, self.listing = self.first.storage, Listing(apps, self.task_of)
        self.editors: dict[str, Editor] = {
            name: _EDITORS[TaskName(name)](app, self.listing) for name, app in self.apps.items()
        }
        self._wake, self._paused_until = Event(), 0.0
        for name, app in self.apps.items():
            app.background.paused = self._busy
            if len(apps) > 1 and isinstance(app.source, FolderStudies):
                app.source.wanted = partial(self._is_for, name)

    def task_of(self, entry: Entry) -> str | None:
        """A person's choice, or else what an image looks like, unless only the other model accepts it."""
        if len(self.apps) == 1:
            return self.first.options.task.name
        if uploaded := [name for name in self.apps if entry.name.startswith(f"{name}:")]:
            return uploaded[0]
        if not entry.image:
            return None
        if chosen := self.storage.records.task(self.first.source.identity(entry)):
            return chosen
        likely = entry.image.task or self.first.options.task.name
        if not ((score := self.apps[likely].scores.known(entry)) and score.cause):
            return likely
        accepting = (name for name, app in self.apps.items() if (other := app.scores.known(entry)) and not other.cause)
        return next(accepting, likely)

    def _is_for(self, task: str, entry: Entry) -> bool:
        return self.task_of(entry) == task

    def _busy(self) -> bool:
        return time.monotonic() < self._paused_until or any(app.trainer.running for app in self.apps.values())

    @property
    def title(self) -> str:
        return self.storage.folder.name if self.storage.folder else "Archive"

    def editor(self, app: DentalApp) -> Editor:
        return self.editors[app.options.task.name]

    def pause_scoring(self) -> None:
        self._paused_until = time.monotonic() + _PAUSE_SECONDS

    def start(self) -> None:
        for app in self.apps.values():
            app.on_init_complete()
        if self.storage.folder:  # An archive's listing names the patients, without fetching every image.
            Thread(target=self._index, name="index", daemon=True).start()

    def stop(self) -> None:
        for app in self.apps.values():
            app.trainer.cancel()

    def _index(self) -> None:
        """Read each new image once, and ask the other model about one that is refused."""
        studies = self.first.source
        while True:
            self._wake.clear()
            try:
                entries = studies.everything()
                for id_ in (id_ for id_, entry in entries.items() if not entry.image):
                    time.sleep(max(0, self._paused_until - time.monotonic()))
                    with suppress(NotFoundError):
                        studies.entry(id_)
                for app in self.apps.values() if not all(entry.image for entry in entries.values()) else ():
                    app.background.wake()
                for entry in entries.values() if len(self.apps) > 1 else ():
                    if not self._busy():
                        self._ask_the_other_model(entry)
            except Exception:  # The next round may succeed.
                logger.exception("The folder could not be looked through")
            self._wake.wait(POLL_SECONDS)

    def _id_for(self, app: DentalApp, entry: Entry) -> str | None:
        return next((id_ for id_, each in app.source.everything().items() if each.name == entry.name), None)

    def _ask_the_other_model(self, entry: Entry) -> None:
        task = self.task_of(entry)
        if task and (score := self.apps[task].scores.known(entry)) and score.cause:
            for app in self.apps.values():
                if not app.scores.known(entry) and (id_ := self._id_for(app, entry)):
                    app.scores.score(id_)

    def locate(self, app: DentalApp, image_id: str, choice: str | None = None) -> tuple[Editor, str]:
        """The editor for an image that one of the apps lists, and its id there. A person's choice of task is kept."""
        if choice not in (None, *self.apps):
            raise NotFoundError(f"this server's tasks are {', '.join(self.apps)}")
        entry, records = app.source.entry(image_id), self.storage.records

        def in_app(task: str) -> str:
            if (found := image_id if self.apps[task] is app else self._id_for(self.apps[task], entry)) is None:
                raise NotFoundError("this image was uploaded for one task; add it to the folder instead")
            return found

        image, task = app.source.identity(entry), choice or self.task_of(entry) or app.options.task.name
        found = in_app(task)
        if choice:
            records.state(self.storage.workspace, images={image.keys[0]: {"task": choice}})
        elif len(self.apps) > 1 and not records.task(image):
            self.apps[task].scores.score(found)
            self._ask_the_other_model(entry)
            found = in_app(task := self.task_of(entry) or task)
        return self.editors[task], found

    def add(self, name: str, upload: Path) -> bool:
        """Take in a file. In a folder it lands beside the others, and replaces none. Returns whether it is new."""
        studies = self.first.source
        if isinstance(studies, FolderStudies) and os.access(studies.folder, os.W_OK):
            is_new = studies.copy_in(name, upload)
        else:
            known = len(studies.everything())
            self.first.store.add_image(image_stem(Path(PureWindowsPath(name).name)), str(upload), {})
            is_new = len(studies.everything()) > known
        self.first.background.wake()
        self._wake.set()
        return is_new

    def training(self) -> Mapping[str, Any]:
        return {
            task: {
                "job": app.trainer.jobs[-1] if app.trainer.jobs else None,
                "serving": app.served.current.number,
                "trained": app.served.reports(),
            }
            for task, app in self.apps.items()
        }
