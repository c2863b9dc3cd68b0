"""What goes to and from an archive: our results as drafts, and people's corrections as labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Any
from urllib.parse import urlencode

import pydicom

from monai_dental.analysis.analysing import analysed
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.dicom.seg import code_teeth
from monai_dental.io.dicom.source import derived_uid, source_of
from monai_dental.label.archive.inbox import Inbox, content_time
from monai_dental.label.archive.studies import ArchiveStudies
from monai_dental.label.archive.versions import Version, Versions
from monai_dental.label.errors import NotFoundError, UnavailableError
from monai_dental.label.labelling import Labelling
from monai_dental.label.learning.scores import Scores
from monai_dental.label.serving.served import ServedModel
from monai_dental.label.studies import Entry
from monai_dental.records.labels import FINAL
from monai_dental.tasks.outputs import to_dicom

#: OHIF's address for a query. The segmentation mode's own protocol would ignore the series.
_VIEWERS = {TaskName.CEPH: "/viewer?{}", TaskName.TEETH: "/segmentation?{}&hangingProtocolId=default"}


class Exchange:
    """Every step can be repeated after an outage or a kill, without loss and without doubles."""

    def __init__(self, studies: ArchiveStudies, labelling: Labelling, served: ServedModel, scores: Scores) -> None:
        self.studies, self._labelling, self._served, self._scores = studies, labelling, served, scores
        self._archive, self._files = studies.archive, labelling.files
        self.inbox, self.versions = Inbox(studies, labelling, served.landmarks), Versions(labelling)
        self._series: set[str] = set()
        self._lock = RLock()

    def _results(self, study: str | None = None) -> list[pydicom.Dataset]:
        found = self._archive.search({"Modality": self._files.modality}, study)
        self._series |= {str(each.SeriesInstanceUID) for each in found}
        return found

    def has_draft(self, image_id: str) -> bool:
        return self._files.series_uid(image_id) in self._series

    def viewer_url(self, image_id: str, entry: Entry, series: str | None = None) -> str:
        """OHIF, opened on a series or else on an image's label, its draft or the image alone."""
        details, label = entry.details, self._labelling.labels(entry).get(FINAL)
        draft = self._files.series_uid(image_id) if self.has_draft(image_id) else None
        series = series or (label and label.record.get("series")) or draft
        query = urlencode(
            {
                "StudyInstanceUIDs": details["StudyInstanceUID"],
                "initialSeriesInstanceUID": series or details["SeriesInstanceUID"],
                "image" if series else "initialSOPInstanceUID": image_id,
            }
        )
        return _VIEWERS[self._labelling.task].format(query)

    def open(self, study: str, series: str, image_id: str, rejected: bool, number: int | None = None) -> dict[str, Any]:
        """Where OHIF finds the present label of the image that an address was made for, and what to tell the user.

        An image without a label opens on the served model's draft.

        Args:
            rejected: prefer a later correction that could not become the label.
            number: of another version to show, from 1, or 0 for the draft. Then ``replaces`` names the label, which a
                save may replace without asking.
        """
        with self._lock:
            images = self.studies.refresh(_study_uid(study))
            results = self.collect(study)
            if image_id not in images:
                image_id = next((id_ for id_ in images if len(images) == 1 or series in self._all_series(id_)), "")
            if not image_id:
                return {"image": None, "viewer": None, "notes": [], "rejected": False, "replaces": None}
            versions, unused = self.versions.of(image_id), self.inbox.rejected_series(image_id)
            notes, labelled, chosen = self.inbox.notes()[image_id], self._labelling.final(image_id), number is not None
            if number is None and labelled and not (rejected and unused):
                number = len(versions)
            if number and number > len(versions):
                raise NotFoundError("this image has no such version")
            if number:
                shown = self._shown(image_id, versions[number - 1], results)
            elif unused and not chosen:
                shown = unused
            elif cause := self.draft(image_id, even_if_labelled=True)["cause"]:
                shown, notes = None, [*notes, f"There is no draft: {cause}."]
            else:
                shown = self._files.series_uid(image_id)
            return {
                "image": image_id,
                "viewer": self.viewer_url(image_id, self.studies.entry(image_id), shown),
                "notes": notes,
                "rejected": not chosen and unused not in (None, shown),
                "replaces": self.versions.latest(image_id) if chosen else None,
            }

    def _all_series(self, image_id: str) -> set[str | None]:
        labels = {each.record.get("series") for each in self._labelling.history(image_id)}
        return {self.studies.entry(image_id).details["SeriesInstanceUID"], self._files.series_uid(image_id), *labels}

    def _shown(self, image_id: str, version: Version, results: Collection[pydicom.Dataset]) -> str:
        """A series that holds a label and nothing else, since OHIF shows one instance of a series, and all of that.

        A label from Slicer has none, and nor has one that was saved beside others. Those get a copy.
        """
        label, uid = version.label, version.uid
        series, instance = label.record.get("series"), label.record.get("instance")
        alone = [each.SOPInstanceUID for each in results if each.SeriesInstanceUID == series] == [instance]
        if alone and len(self.inbox.labelled_by(str(instance))) == 1:
            return str(series)
        if all(uid != each.SOPInstanceUID for each in results):
            current = replace(self._labelling.current(image_id), correction=self._labelling.read(image_id, label))
            result = current.result(partial(self._scores.proposal, image_id), self.studies.options.norms)
            self._archive.store([self._files.to_dicom(result, source_of(self.studies.picture(image_id)), uid)])
        return self._files.series_uid(uid)

    def save(self, dataset: pydicom.Dataset, sources: Sequence[str]) -> dict[str, Any]:
        """Store a viewer's correction and take it in, unless it would replace what its author has not seen.

        Args:
            sources: the instances that it was made from, and then the versions that its author chose to replace.
        """
        with self._lock, self.inbox.noting_failure(dataset):
            images = self.studies.refresh(study := _study_uid(str(dataset.get("StudyInstanceUID"))))
            results = self.collect(study)
            drafts = {
                id_: {
                    str(each.SOPInstanceUID)
                    for each in results
                    if each.SeriesInstanceUID == self._files.series_uid(id_)
                }
                for id_ in images
            }
            correction = self.inbox.read(dataset)
            self.inbox.check(correction, sources, drafts)
            self.inbox.stamp(correction)
            if dataset.get("Modality") == "SEG":
                code_teeth(dataset)
            self._archive.store([dataset])
            return self.inbox.take(correction, sources)

    def draft_study(self, study: str) -> list[dict[str, Any]]:
        if not (images := self.studies.refresh(_study_uid(study))):
            raise NotFoundError(f"the archive has no study {study} with an image for this model")
        self.collect(study)
        return [self.draft(id_) | {"viewer": self.viewer_url(id_, self.studies.entry(id_))} for id_ in images]

    def draft(self, image_id: str, even_if_labelled: bool = False) -> dict[str, Any]:
        """Store the served model's result, unless it is there already or a person has labelled the image."""
        try:
            with self._lock:
                labelled = self._labelling.final(image_id) and not even_if_labelled
                return {"image": image_id, "status": "labelled" if labelled else self._draft(image_id), "cause": None}
        except UnavailableError:
            raise
        except InputError as error:
            return {"image": image_id, "status": "skipped", "cause": error.cause}

    def _draft(self, image_id: str) -> str:
        uid = derived_uid("draft", image_id, self._served.current.key)
        results = self._results(self.studies.entry(image_id).details["StudyInstanceUID"])
        earlier = [
            each.SOPInstanceUID for each in results if each.SeriesInstanceUID == self._files.series_uid(image_id)
        ]
        if uid in earlier and self.versions.marks(image_id, uid):
            return "exists"
        if (marks := self._scores.proposal(image_id)).refusal:
            raise InputError(marks.refusal)
        self.versions.keep_draft(image_id, uid, marks)
        if uid in earlier:
            return "exists"
        source = source_of(self.studies.picture(image_id))
        result = analysed(marks, self._labelling.current(image_id).facts, self.studies.options.norms)
        draft = to_dicom(result, source, uid, len(earlier) + 1)
        draft.SeriesDescription = f"{draft.SeriesDescription} {_told_apart(source)}"[:64].strip()
        self._archive.store([draft])
        self._series.add(self._files.series_uid(image_id))
        return "stored"

    def collect(self, study: str | None = None) -> list[pydicom.Dataset]:
        """Take in the corrections that are new in the archive, or in one study. Returns all its SRs or SEGs."""
        with self._lock:
            studies = {entry.details["StudyInstanceUID"] for entry in self.studies.images().values()}
            results, new = self._results(study), defaultdict(list)
            for each in results:
                if str(each.SOPInstanceUID) not in self.inbox and each.StudyInstanceUID in studies:
                    new[each.StudyInstanceUID].append((each.SeriesInstanceUID, each.SOPInstanceUID))
            for study_uid, instances in new.items():
                datasets = []
                for series, instance in instances:
                    with suppress(NotFoundError):
                        datasets.append(self._archive.retrieve(study_uid, series, instance))
                for dataset in sorted(datasets, key=content_time):
                    self.inbox.offer(dataset)
            return results


def _told_apart(image: pydicom.Dataset) -> str:
    """An image among its patient's, as viewers list it."""
    numbers = f"S{image.get('SeriesNumber') or 0} I{image.get('InstanceNumber') or 0}"
    return " ".join(filter(None, (image.StudyDate, numbers, image.get("SeriesDescription"))))


def _study_uid(text: str) -> str:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)*", text) or len(text) > 64:
        raise InputError("give a Study Instance UID")
    return text
