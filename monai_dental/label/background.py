"""The work that nobody asks for: scoring images, taking in corrections and, on an archive, making drafts."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from monai_dental.label.archive.exchange import Exchange
from monai_dental.label.datastore import DentalDatastore
from monai_dental.label.errors import UnavailableError
from monai_dental.label.learning.scores import Scores

logger = logging.getLogger(__name__)

#: The least time between two looks at the studies. Where a look is slow, they take at most a fifth of the time.
POLL_SECONDS = 10


class Background:
    """``fault`` says why the last round failed, and is None once one succeeds.

    Args:
        auto: store a draft for each image that has none.
        paused: tells whether to leave the model idle. It may be replaced.
    """

    def __init__(
        self,
        datastore: DentalDatastore,
        scores: Scores,
        exchange: Exchange | None,
        auto: bool,
        paused: Callable[[], bool],
    ) -> None:
        self._datastore, self._scores, self._exchange = datastore, scores, exchange
        self._auto, self.paused = auto, paused
        self._wake = Event()
        self.fault: str | None = None

    def start(self) -> None:
        Thread(target=self._run, name="background", daemon=True).start()

    def wake(self) -> None:
        self._wake.set()

    def look(self) -> None:
        """List the archive again, and take in its corrections."""
        if self._exchange:
            try:
                self._exchange.studies.refresh()
                self._exchange.collect()
            except UnavailableError as error:
                self._report(error.cause)
                raise
            self._report(None)

    def _report(self, fault: str | None) -> None:
        if fault != self.fault:
            logger.warning(f"{fault}. Nothing is lost, and work goes on when it is back." if fault else "Work goes on.")
        self.fault = fault

    def _run(self) -> None:
        while True:
            self._wake.clear()
            began = time.monotonic()
            until = began + POLL_SECONDS
            try:
                self.look()
                until = max(until, began + 5 * (time.monotonic() - began))
                self._work(until)
            except UnavailableError as error:
                self._report(error.cause)
            except Exception:  # The next round may succeed.
                logger.exception("Background work failed")
            self._wake.wait(until - time.monotonic())

    def _work(self, until: float) -> None:
        if self.paused():
            return
        self._datastore.labelling.take_edits()
        entries = self._datastore.studies.images()
        for image_id in filter(entries.__contains__, self._datastore.get_unlabeled_images()):
            if self.paused() or self._wake.is_set() or time.monotonic() > until:
                return
            score = self._scores.known(entries[image_id])
            undrafted = self._auto and self._exchange and not self._exchange.has_draft(image_id)
            try:
                if self._exchange and undrafted and not (score and score.cause):
                    if cause := self._exchange.draft(image_id)["cause"]:
                        self._scores.skip(entries[image_id], cause)
                elif score is None:
                    self._scores.score(image_id)
            except UnavailableError as error:
                self.look()  # If the archive answers otherwise, it is this one image that it cannot give or take.
                self._scores.skip(entries[image_id], error.cause)
            except Exception as error:  # One image must not hold up all that follow it.
                logger.exception("%s could not be processed", image_id)
                self._scores.skip(entries[image_id], repr(error))
