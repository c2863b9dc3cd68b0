"""People's corrections in an archive: which of them become labels, and what of them is not used."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import pydicom

from monai_dental.errors import InputError
from monai_dental.io.dicom.source import MANUFACTURER
from monai_dental.io.typed_json import read_json, write_json
from monai_dental.label.archive.studies import ArchiveStudies
from monai_dental.label.archive.versions import Versions
from monai_dental.label.errors import ConflictError, UnavailableError
from monai_dental.label.labelling import Labelling
from monai_dental.records.identity import Identity
from monai_dental.records.labels import FINAL, Label

logger = logging.getLogger(__name__)


class UnseenError(ConflictError):
    """A save would replace ``versions`` of labels that it was not made from."""

    def __init__(self, cause: str, versions: Sequence[str]) -> None:
        super().__init__(cause)
        self.versions = versions


@dataclass
class Received:
    """A DICOM object on ``images``: their ``labels`` or the ``cause`` of none, and its ``unused`` marks."""

    dataset: pydicom.Dataset
    images: list[str] = field(default_factory=list)
    labels: Mapping[str, Any] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    cause: str = ""


def content_time(dataset: pydicom.Dataset) -> str:
    return f"{dataset.get('ContentDate') or ''}{dataset.get('ContentTime') or ''}"


class Inbox:
    """
    Args:
        landmarks: gives the served model's landmarks, which an arrow may name besides the known ones.
    """

    def __init__(self, studies: ArchiveStudies, labelling: Labelling, landmarks: Callable[[], Collection[str]]) -> None:
        self._studies, self._labelling, self._landmarks = studies, labelling, landmarks
        self._versions = Versions(labelling)
        self._modality, self._path = labelling.files.modality, studies.root / "corrections.json"
        #: Each SR or SEG that has been read. A correction has its ``study``, its ``time``, the ``cause`` if it was
        #: rejected, why each version in ``kept`` stayed the label, and the ``series`` in which it can be put right.
        self._seen: dict[str, dict[str, Any]] = {}
        with studies.records.damage.noted(self._path, rebuilt=True):
            self._seen = read_json(self._path, dict[str, dict[str, Any]])
        #: Why the last save on a version did not reach the archive.
        self._failed: dict[str, str] = {}

    def __contains__(self, instance: str) -> bool:
        return instance in self._seen

    def labelled_by(self, instance: str) -> list[str]:
        """The images that an instance ever labelled."""
        return [id_ for id_ in self._studies.images() if any(each["instance"] == instance for each in self._taken(id_))]

    def _history(self, image_id: str) -> list[Label]:
        return self._studies.records.labels.history(Identity(uid=image_id), self._labelling.task)

    def _taken(self, image_id: str) -> list[Mapping[str, Any]]:
        return [each.record for each in self._history(image_id) if "saved" in each.record]

    def _label(self, image_id: str) -> Mapping[str, Any]:
        label = self._studies.records.labels.current(Identity(uid=image_id), self._labelling.task).get(FINAL)
        return label.record if label else {}

    def _outcomes(self) -> list[dict[str, Any]]:
        return sorted(filter(None, self._seen.copy().values()), key=lambda each: each["time"])

    def _standing(self) -> dict[str, tuple[dict[str, Any], str]]:
        """For each image, the last correction that was not used and why, unless the label has changed since."""
        outcomes = self._outcomes()
        by_version = {version: (each, cause) for each in outcomes for version, cause in each.get("kept", {}).items()}
        newest = {each["study"]: each for each in outcomes}
        by_study = {
            study: (each, each["cause"]) for study, each in newest.items() if each["cause"] and "kept" not in each
        }
        found = {
            id_: by_version.get(self._versions.latest(id_)) or by_study.get(entry.details["StudyInstanceUID"])
            for id_, entry in self._studies.images().items()
        }
        return {id_: each for id_, each in found.items() if each}

    def rejected(self) -> list[dict[str, str]]:
        """The corrections that could not become labels, unless a later one did."""
        found = {(each["study"], each["time"], each["cause"]) for each, _ in self._standing().values() if each["cause"]}
        return [dict(zip(("study", "time", "cause"), each, strict=True)) for each in sorted(found)]

    def rejected_series(self, image_id: str) -> str | None:
        outcome, _ = self._standing().get(image_id, ({}, ""))
        return outcome.get("series")

    def notes(self) -> dict[str, list[str]]:
        """For each image, sentences on whatever people did that is not in its label."""
        notes, standing = defaultdict(list), self._standing()
        for id_ in self._studies.images():
            if self._failed and (cause := self._failed.get(self._versions.latest(id_))):
                notes[id_].append(f"The last save failed: {cause}. Its edits are kept only while its tab stays open.")
            if id_ in standing:
                notes[id_].append(f"The last correction is not used: {standing[id_][1]}.")
            notes[id_] += self._label(id_).get("remarks", [])
        return notes

    def _referenced(self, dataset: pydicom.Dataset) -> list[str]:
        with suppress(Exception):  # It may be unreadable.
            return [id_ for id_ in _references(dataset) if id_ in self._studies.images()]
        return []

    def read(self, dataset: pydicom.Dataset) -> Received:
        found = Received(dataset)
        try:
            if (modality := dataset.get("Modality")) != self._modality:
                raise InputError(f"it is of the modality {modality}, and this server reads only {self._modality}")
            found.labels, found.unused = self._labelling.files.from_dicom(dataset, self._landmarks())
        except InputError as error:
            found.cause = error.cause
        except Exception as error:  # Any program may have written it, and pydicom raises every kind of exception.
            found.cause = f"it cannot be read: {error!r}"
        if found.labels.keys() - self._studies.images().keys():
            self._studies.refresh(str(dataset.StudyInstanceUID))
        found.images = list(found.labels) or self._referenced(dataset)
        return found

    def _sources(self, image_id: str) -> set[str]:
        """What a save may be made from without undoing anything: the label, or a later attempt that was rejected."""
        version, label = self._versions.latest(image_id), self._label(image_id)
        attempts = {uid for uid, each in self._seen.items() if each.get("cause") and version in each.get("kept", ())}
        labels = [label] if label else self._taken(image_id)
        return {version, *attempts, *(each["instance"] for each in labels if "instance" in each)}

    def check(self, correction: Received, sources: Collection[str], drafts: Mapping[str, set[str]]) -> None:
        """Raise ``UnseenError`` unless a correction was made from the present state of each image that it marks."""
        doubts = {}
        for id_ in correction.images:
            if self._sources(id_).intersection(sources):
                continue
            if label := self._label(id_):
                time = datetime.fromisoformat(label["time"])
                doubts[id_] = f"it would replace a label that it was not made from, saved at {time:%Y-%m-%d %H:%M} UTC"
            elif sources and drafts.get(id_, set()).isdisjoint(sources):
                doubts[id_] = "its marks on an image that it was not made for would become that image's whole label"
        if doubts:
            count = [f"it marks {len(correction.images)} images"] * (len(correction.images) > 1)
            raise UnseenError(
                ", and ".join(dict.fromkeys([*count, *doubts.values()])), list(map(self._versions.latest, doubts))
            )

    def stamp(self, correction: Received) -> None:
        """Date a correction after all that it follows, whatever the clock of its author's computer says."""
        time, dataset = datetime.now(UTC).replace(tzinfo=None), correction.dataset
        for earlier in (each["saved"] for id_ in correction.images for each in self._taken(id_)):
            with suppress(ValueError, OverflowError):
                time = max(time, datetime.strptime(earlier[:14].ljust(14, "0"), "%Y%m%d%H%M%S") + timedelta(seconds=1))
        dataset.ContentDate, dataset.ContentTime = f"{time:%Y%m%d}", f"{time:%H%M%S.%f}"

    @contextmanager
    def noting_failure(self, dataset: pydicom.Dataset) -> Iterator[None]:
        versions = list(map(self._versions.latest, self._referenced(dataset)))
        try:
            yield
        except UnseenError:  # Its author is asked, and decides.
            raise
        except (InputError, OSError) as error:
            cause = error.cause if isinstance(error, InputError) else str(error.strerror).lower()
            logger.warning("A correction in study %s was not saved: %s", dataset.get("StudyInstanceUID"), cause)
            self._failed |= dict.fromkeys(versions, cause)
            raise
        for version in versions:
            self._failed.pop(version, None)

    def offer(self, dataset: pydicom.Dataset) -> None:
        """Take in an object that was found in the archive, if it is a correction."""
        found = self.read(dataset) if _by_a_person(dataset) else Received(dataset)
        if found.labels or found.cause or (found.unused and found.images):
            self.take(found)
        else:
            self._remember(dataset, {})

    def take(self, correction: Received, sources: Sequence[str] | None = None) -> dict[str, Any]:
        """Make a correction the label of its images. Returns the ``cause`` if it is not, and ``notes`` on the rest.

        Args:
            sources: if it comes from our viewer and has passed ``check``, the instances that it was made from.
        """
        checked = sources is not None
        dataset, marks = correction.dataset, ", ".join(correction.unused)
        instance, series, time = str(dataset.SOPInstanceUID), str(dataset.SeriesInstanceUID), content_time(dataset)
        notes, besides = ([f"Not used as a landmark: {marks}."], f"; it has {marks}") if marks else ([], "")
        kept, rejection = {}, correction.cause
        if not correction.labels:
            cause = correction.cause or f"no arrow names a landmark{besides}"
            kept = dict.fromkeys(map(self._versions.latest, correction.images), cause)
            rejection = cause if checked else rejection  # Another program's report may never have been meant for us.
        for id_, label in correction.labels.items():
            if any(each["instance"] == instance for each in self._taken(id_)):
                continue
            if not checked and any(each["saved"] > time for each in self._taken(id_)):
                kept[self._versions.latest(id_)] = "its content time is earlier than the label's"
                continue
            remarks = notes + ([] if checked else self._overruled(id_, dataset))
            record = {"instance": instance, "series": series, "saved": time, "remarks": remarks}
            base = next(filter(None, (self._versions.marks(id_, uid) for uid in sources or ())), None)
            try:
                self._labelling.submit(id_, label, record, base=base)
            except UnavailableError:
                raise
            except InputError as error:
                rejection = kept[self._versions.latest(id_)] = error.cause + besides
        outcome: dict[str, Any] = {"study": str(dataset.StudyInstanceUID), "time": time, "cause": rejection}
        if any(id_ in self._studies.images() for id_ in correction.images):
            outcome["kept"] = kept
        if rejection:
            logger.warning("A correction in study %s is not used: %s", outcome["study"], rejection)
            if checked and dataset.get("Modality") == self._modality and (correction.labels or correction.cause):
                outcome["series"] = series
        self._remember(dataset, outcome)
        return {"cause": rejection or None, "notes": [] if rejection else notes}

    def _overruled(self, image_id: str, dataset: pydicom.Dataset) -> list[str]:
        """Another viewer cannot be asked first, but its report may tell what it was made from."""
        sources = [uid for each in dataset.get("PredecessorDocumentsSequence", ()) for uid in _references(each)]
        if sources and self._label(image_id) and self._sources(image_id).isdisjoint(sources):
            return ["This label was made elsewhere from an older version, and replaced a later one."]
        return []

    def _remember(self, dataset: pydicom.Dataset, outcome: dict[str, Any]) -> None:
        self._seen[str(dataset.SOPInstanceUID)] = outcome
        write_json(self._seen, self._path)


def _references(dataset: pydicom.Dataset) -> list[str]:
    found = (str(each.value) for each in dataset.iterall() if each.keyword == "ReferencedSOPInstanceUID")
    return list(dict.fromkeys(found))


def _by_a_person(dataset: pydicom.Dataset) -> bool:
    """Neither one of our own, nor another program's untouched segmentation. OHIF marks what it saves as manual."""
    kinds = {each.get("SegmentAlgorithmType") for each in dataset.get("SegmentSequence", ())}
    return dataset.get("Manufacturer") != MANUFACTURER and kinds != {"AUTOMATIC"}
