"""All that is on record around a folder of images, and what follows from it for one image."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import CephResult, Result
from monai_dental.anatomy.task_names import TaskName
from monai_dental.io.ledger import Ledger
from monai_dental.records.claims import TWO_PATIENTS, About, identified, merge_claims, notes_on_facts
from monai_dental.records.corrections import Correction, Propose, read_edits, read_label
from monai_dental.records.current import Current, weigh
from monai_dental.records.damage import Damage
from monai_dental.records.identity import Header, Identity
from monai_dental.records.labels import DISPUTED, FINAL, Label, Labels
from monai_dental.records.migration import statements_in
from monai_dental.records.patients import Patients
from monai_dental.records.result_folders import ResultFolders
from monai_dental.records.statements import Statements
from monai_dental.records.unrecorded import open_ledger
from monai_dental.records.workspace import Workspace, workspaces_above, workspaces_below

_DISPUTE = Notice("two-corrections", "An edited result file holds another correction than this one. Check both.")
_DAMAGE = Notice("damaged-correction", "A file with a correction of this image is damaged. Check every mark.")


class Records:
    """
    Args:
        workspaces: whose labels and statements count.
        folders: in which edited results count.

    Attributes:
        listed: a manifest's rows, of which each tells of the patient in the others too. Set it before any question.
    """

    def __init__(self, workspaces: Iterable[Workspace] = (), folders: Sequence[Path] = ()) -> None:
        self.workspaces, self.damage = list(dict.fromkeys(workspaces)), Damage()
        self.labels, self.statements = Labels(self.damage), Statements(self.damage)
        self.results = ResultFolders(folders, self.damage)
        self.listed: Collection[Facts] = ()
        self._patients = -1, Patients({}, ())
        for workspace in self.workspaces:
            workspace.check_versions(self.damage)
        self.refresh()

    @classmethod
    def around(
        cls,
        paths: Sequence[Path],
        only: Workspace | None = None,
        also: Workspace | None = None,
        output: Path | None = None,
    ) -> "Records":
        """Of the workspaces in, above and below some folders or files, or ``only`` of one.

        Edited results count in those folders, and in the ``output`` folder.
        """
        folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112
        with_results = [*folders, *filter(None, [output])]
        if only:
            return cls([only], with_results)
        above = [*filter(None, [also]), *(each for path in paths for each in workspaces_above(path))]
        return cls([*above, *(each for folder in folders for each in workspaces_below(folder))], with_results)

    def refresh(self) -> None:
        """Take in what other programs have added."""
        for folder in (folder for workspace in self.workspaces for folder in workspace.folders):
            self.statements.read(folder)
            for statement in statements_in(self.labels.read(folder)):
                self.statements.take(statement)
        self.results.refresh()

    @property
    def changes(self) -> int:
        """Grows with each label and statement, so that what follows from them can be kept until the next."""
        return self.statements.changes + len(self.labels)

    @property
    def are_empty(self) -> bool:
        return not (self.changes or self.results.any)

    def state(self, workspace: Workspace, **parts: Any) -> None:
        """Add a ``Statement`` with these parts."""
        self.statements.add(workspace.home, **parts)

    def link_files(self, workspace: Workspace, images: Iterable[Identity]) -> None:
        """Note which pixels these images' files hold, where a label names only the file."""
        unlinked = (each for each in images if each.pixels and each.sha256 not in each.earlier_files)
        files = {
            each.sha256 or "": each.pixels
            for each in unlinked
            if any(not label.image.pixels for label in self.labels.history(each))
        }
        if files:
            with suppress(OSError):
                self.state(workspace, files=files)

    def patients(self, claims: Iterable[Facts] = ()) -> Patients:
        """Everybody on record, and those whom some images name besides."""
        return Patients(self.statements.patients, [*self.statements.typed_patients(), *claims])

    def own_facts(self, image: Identity, *given: Facts) -> About:
        """What is said of this image alone, merged. ``given`` is what its file, the options and a manifest say."""
        said = self.statements.about(image.keys)
        saved = [each.stated for each in self.labels.history(image) if each.record["label"]][-1:]
        layers = [*saved, *given, *said.claims, said.facts, *filter(None, [self.statements.patient(said.patient)])]
        facts, rivals = merge_claims(layers, said.overrules)
        return About(facts, said.patient if self.statements.patient(said.patient) else None, rivals)

    def about(self, image: Identity, *given: Facts, patients: Patients | None = None) -> About:
        """``own_facts``, and all else that is known of its patient."""
        if self._patients[0] != self.statements.changes and not patients:
            self._patients = self.statements.changes, self.patients(self.listed)
        return identified(self.own_facts(image, *given), patients or self._patients[1])

    def task(self, image: Identity, path: Path | None = None) -> TaskName | None:
        """The task that a person chose for an image, or else that of their correction."""
        labelled = [label for task in TaskName if (label := self.labels.current(image, task).get(FINAL))]
        newest = max(labelled, key=lambda label: label.time, default=None)
        edited = (each.task for each in self.results.of(image, path))
        return self.statements.about(image.keys).task or (newest.task if newest else next(edited, None))

    def current(
        self,
        header: Header,
        task: TaskName,
        given: Sequence[Facts],
        propose: Callable[[Facts], Result],
        path: Path | None = None,
        result: Ledger | None = None,
    ) -> Current:
        """The newest correction of an image, if it has one, and its facts.

        Args:
            given: what the options and a manifest say.
            path: where the image lies.
            result: its result outside the records' folders, whose files may have been edited.
        """
        header = replace(header, identity=self.with_its_files(header.identity))
        image, given = header.identity, [header.facts, *given]
        about = self.about(image, *given)
        proposal = cache(partial(propose, about.facts))
        stems = [each.stem for each in self.results.of(image, path) if each.task is task]
        ledgers = [*filter(None, [result]), *map(open_ledger, sorted(stems, key=_last_change, reverse=True))]
        ledgers = list({os.path.realpath(each.stem): each for each in ledgers}.values())
        edits = [found for each in ledgers if (found := read_edits(each, task, header.info, proposal, self.damage))]
        versions = self.versions(image, task, proposal) if edits else []
        correction, disputed, notes = weigh(self._saved(image, task, proposal), versions, edits)
        if correction and not correction.label:
            sex = correction.marks.sex if isinstance(correction.marks, CephResult) else None
            about = self.about(image, Facts.of(correction.marks.patient, sex).by(Source.EARLIER_RUN), *given)
        damaged = self.labels.has_damage(image) or any(
            each.parent == ledger.stem.parent and each.name.startswith(f"{ledger.stem.name}.")
            for ledger in ledgers
            for each in self.damage.copy()
        )
        last = [each.tag for each in self.labels.history(image, task) if each.tag in (FINAL, DISPUTED)][-1:]
        flags = ((TWO_PATIENTS, about.rivals), (_DISPUTE, disputed or last == [DISPUTED]), (_DAMAGE, damaged))
        name = path or header.info.name or "the image"
        if correction and correction.files:
            notes += [f"{file} holds a correction, which is kept and used." for file in correction.files]
        elif correction and correction.label:
            saved = correction.label.time.astimezone()
            notes.append(f"{name} has a correction that was saved on {saved:%Y-%m-%d at %H:%M}, which is used.")
        notes += notes_on_facts(about, given, name)
        warnings = tuple(notice for notice, holds in flags if holds)
        entered = about.patient if self.statements.patient(about.patient) else None
        chosen = self.statements.about(image.keys).task is task
        return Current(header, about.facts, correction, warnings, tuple(notes), tuple(disputed), entered, chosen)

    def with_its_files(self, image: Identity) -> Identity:
        return replace(image, earlier_files=self.statements.files_of(image))

    def versions(self, image: Identity, task: TaskName, propose: Propose) -> list[Correction]:
        """An image's saved corrections that can be read, oldest first."""
        saved = (each for each in self.labels.history(image, task) if each.tag in (FINAL, DISPUTED))
        return [found for each in saved if each.record["label"] and (found := self.read(each, propose))]

    def read(self, label: Label, propose: Propose) -> Correction | None:
        with self.damage.noted(label.folder):
            return read_label(label, propose)
        return None

    def _saved(self, image: Identity, task: TaskName, propose: Propose) -> Correction | None:
        """The final label or, if that is damaged, the one before it."""
        for label in reversed([each for each in self.labels.history(image, task) if each.tag == FINAL]):
            if not label.record["label"]:
                break
            if found := self.read(label, propose):
                return found
        return None


def _last_change(stem: Path) -> float:
    return max((path.stat().st_mtime for path in open_ledger(stem).files()), default=0)
