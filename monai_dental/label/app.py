"""The MONAI Label app. ``apps/monailabel/main.py`` names it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import monai_dental.label.compat  # noqa: F401

# isort: split
from monailabel.interfaces.app import MONAILabelApp

from monai_dental import __version__
from monai_dental.anatomy.landmarks import LANDMARK_NAMES
from monai_dental.anatomy.results import NOTICE
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.io.formats import FORMATS
from monai_dental.label.archive.client import Archive, is_url
from monai_dental.label.archive.exchange import Exchange
from monai_dental.label.archive.studies import ArchiveStudies
from monai_dental.label.background import Background
from monai_dental.label.datastore import DentalDatastore
from monai_dental.label.errors import NotFoundError
from monai_dental.label.folder_studies import FolderStudies
from monai_dental.label.labelling import Labelling
from monai_dental.label.learning.scores import Scores
from monai_dental.label.learning.strategies import DiversityStrategy, Leases, RandomStrategy, UncertaintyStrategy
from monai_dental.label.learning.trainer import FineTuning
from monai_dental.label.options import Options
from monai_dental.label.serving.clicks import ClickOutline
from monai_dental.label.serving.infer import Proposal
from monai_dental.label.serving.served import ServedModel
from monai_dental.label.storage import Storage
from monai_dental.label.studies import Studies
from monai_dental.records.workspace import Workspace
from monai_dental.tasks.label_files import TOOTH_VALUES, landmark_names


class DentalApp(MONAILabelApp):
    """One task, on a folder or a DICOMweb archive. The model and its trainer are both named after the task.

    Args:
        conf: the options or, from MONAI Label's own command, its pairs of text.
        storage: that of the other task's app, on the same folder.
    """

    def __init__(
        self, app_dir: str, studies: str, conf: Options | Mapping[str, str], storage: Storage | None = None
    ) -> None:
        self.options = options = conf if isinstance(conf, Options) else Options.from_conf(conf)
        task, archive = options.task.name, Archive(studies) if is_url(studies) else None
        if not archive and (options.auto or options.query):
            raise InputError("`auto` and `query` are for a DICOMweb archive")
        given = Workspace.at(options.workspace, single=True) if options.workspace else None
        self.storage = storage = storage or Storage.open(None if archive else Path(studies), given)
        self._lock = storage.workspace.open(task, storage.records.damage)
        self.workspace, self.formats = storage.workspace.folder(task), FORMATS[task]

        self.served = ServedModel(storage.workspace, options, storage.records.damage)
        self.clicks = ClickOutline(self.served, options.sam) if task is TaskName.TEETH else None
        source = ArchiveStudies(archive, storage, options) if archive else FolderStudies(storage, options)
        storage.workspace.keep_private(storage.folder, source.modes() if isinstance(source, FolderStudies) else ())
        self.source: Studies = source
        self.scores = Scores(source, self.served)
        self.labelling = Labelling(source, self.scores, self.served.landmarks)
        self.store = DentalDatastore(self.labelling)
        self.exchange = (
            Exchange(source, self.labelling, self.served, self.scores) if isinstance(source, ArchiveStudies) else None
        )
        self.background = Background(self.store, self.scores, self.exchange, options.auto, lambda: self.trainer.running)
        self.trainer = FineTuning(self.workspace, self.served, options, self.background.wake)
        labels = list(landmark_names(self.served.landmarks()) or TOOTH_VALUES)
        super().__init__(app_dir, studies, {}, f"monai_dental {task}", NOTICE, __version__, labels)

    def init_datastore(self) -> DentalDatastore:
        return self.store

    def init_infers(self) -> dict[str, Any]:
        clicks = {"click": self.clicks} if self.clicks else {}
        return {self.options.task.name: Proposal(self.served, self.options), **clicks}

    def init_trainers(self) -> dict[str, Any]:
        return {self.options.task.name: self.trainer}

    def init_strategies(self) -> dict[str, Any]:
        leases = Leases()
        kinds = {"random": RandomStrategy, "uncertainty": UncertaintyStrategy, "diversity": DiversityStrategy}
        return {name: kind(leases, self.scores) for name, kind in kinds.items()}

    def _load_sessions(self, load: bool = False) -> None:
        """MONAI Label's own sessions live outside the workspace, and unpack archives."""

    def on_init_complete(self) -> None:
        self.labelling.take_edits()
        self.background.start()

    def info(self) -> dict[str, Any]:
        names = {"landmark_names": LANDMARK_NAMES} if self.served.landmarks() else {}
        return super().info() | {"task": self.options.task.name, "model_version": self.served.current.number, **names}

    def infer(self, request: Mapping[str, Any], datastore: Any = None) -> dict[str, Any]:
        if request["model"] not in self._infers:
            raise NotFoundError(f"there is no model {request['model']!r}; this server has {', '.join(self._infers)}")
        file, params = self._infers[request["model"]](request)
        return {"file": file, "params": params}

    def next_sample(self, request: Mapping[str, Any]) -> dict[str, Any]:
        if str(request.get("strategy")) not in self._strategies:
            raise NotFoundError(f"the strategies are {', '.join(self._strategies)}")
        return super().next_sample(request)
