"""The MONAI Label app. ``apps/monailabel/main.py`` names it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import monai_dental.label.compat  # noqa: F401

# isort: split
from monailabel.interfaces.app import MONAILabelApp

from monai_dental import __version__
from monai_dental.anatomy.results import NOTICE
from monai_dental.errors import InputError
from monai_dental.label.archive.client import Archive, is_url
from monai_dental.label.archive.exchange import Exchange
from monai_dental.label.archive.studies import ArchiveStudies
from monai_dental.label.background import Background
from monai_dental.label.errors import NotFoundError
from monai_dental.label.learning.scores import Scores
from monai_dental.label.learning.strategies import Leases, RandomStrategy, UncertaintyStrategy
from monai_dental.label.learning.trainer import FineTuning
from monai_dental.label.options import Options
from monai_dental.label.serving.clicks import ClickOutline
from monai_dental.label.serving.infer import Proposal
from monai_dental.label.serving.served import ServedModel
from monai_dental.label.store.datastore import DentalDatastore
from monai_dental.label.store.studies import FolderStudies, Studies
from monai_dental.label.store.workspace import FOLDER, open_workspace


class DentalApp(MONAILabelApp):
    """One task, on a folder or a DICOMweb archive. The model and its trainer are both named after the task.

    Args:
        shared: the folder is under review, with a bundle of its own. The version that ``serve`` uses then stays chosen.
    """

    def __init__(self, app_dir: str, studies: str, conf: Mapping[str, str], shared: bool = False) -> None:
        self.options = options = Options.from_conf(conf)
        archive, folder = (Archive(studies), Path.cwd()) if is_url(studies) else (None, Path(os.path.realpath(studies)))
        if not folder.is_dir():
            raise InputError("no such folder", studies)
        if not archive and (options.auto or options.query):
            raise InputError("`auto` and `query` are for a DICOMweb archive")
        self.workspace = root = options.workspace or folder / FOLDER / options.task.name
        self._lock = open_workspace(root, options.task.name)

        self.served = ServedModel(root / "models", options, keep_choice=shared)
        self.clicks = ClickOutline(self.served, options.sam) if options.task.clicks else None
        source: Studies = ArchiveStudies(archive, root, options) if archive else FolderStudies(folder, root)
        self.store = DentalDatastore(source, root, options, self.served.landmarks)
        self.scores = Scores(root / ".cache", source, self.served)
        self.exchange = None
        if isinstance(source, ArchiveStudies):
            self.exchange = Exchange(source, self.store, self.served, self.scores, root / "corrections.json")
        self.background = Background(self.store, self.scores, self.exchange, options.auto, lambda: self.trainer.running)
        self.trainer = FineTuning(root, self.served, options, self.background.wake)
        own = self.served.landmarks()
        labels = list(options.task.landmark_names(own) or options.task.labels(own))
        super().__init__(app_dir, studies, conf, f"monai_dental {options.task.name}", NOTICE, __version__, labels)

    def init_datastore(self) -> DentalDatastore:
        return self.store

    def init_infers(self) -> dict[str, Any]:
        clicks = {"click": self.clicks} if self.clicks else {}
        return {self.options.task.name: Proposal(self.served, self.options), **clicks}

    def init_trainers(self) -> dict[str, Any]:
        return {self.options.task.name: self.trainer}

    def init_strategies(self) -> dict[str, Any]:
        leases = Leases()
        return {"uncertainty": UncertaintyStrategy(leases, self.scores), "random": RandomStrategy(leases, self.scores)}

    def _load_sessions(self, load: bool = False) -> None:
        """MONAI Label's own sessions live outside the workspace, and unpack archives."""

    def on_init_complete(self) -> None:
        self.background.start()

    def info(self) -> dict[str, Any]:
        names = {"landmark_names": known} if (known := self.options.task.landmark_names(())) else {}
        return super().info() | {"task": self.options.task.name, "model_version": self.served.current.number, **names}

    def infer(self, request: Mapping[str, Any], datastore: Any = None) -> dict[str, Any]:
        if request["model"] not in self._infers:
            raise NotFoundError(f"there is no model {request['model']!r}; this server has {', '.join(self._infers)}")
        file, params = self._infers[request["model"]](request)
        return {"file": file, "params": params}

    def next_sample(self, request: Mapping[str, Any]) -> dict[str, Any]:
        if str(request.get("strategy")) not in self._strategies:
            raise NotFoundError(f"the strategies are {' and '.join(self._strategies)}")
        return super().next_sample(request)
