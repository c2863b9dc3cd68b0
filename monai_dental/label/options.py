"""The app's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from urllib.parse import parse_qsl

from pydicom.datadict import tag_for_keyword

from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.images import ImageInfo, Spacing
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import InputError
from monai_dental.tasks import Task, get_task

_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Options:
    """Each is the ``monai-dental serve`` option of the same name."""

    task: Task
    bundle: Path | None = None
    device: str | None = None
    workspace: Path | None = None
    spacing: Spacing | None = None
    mirrored: bool = False
    sam: str = "facebook/sam2.1-hiera-tiny"
    auto: bool = False
    query: Mapping[str, str] = field(default_factory=dict)
    no_password: bool = False
    norms: Path | None = None

    def __post_init__(self) -> None:
        load_norms(self.norms)
        if unknown := [keyword for keyword in self.query if tag_for_keyword(keyword) is None]:
            raise InputError(f"{unknown[0]!r} is not a DICOM keyword, such as StudyDate")

    @property
    def facts(self) -> Facts:
        """What they say of every image."""
        return Facts(spacing=self.spacing, mirrored=self.mirrored or None).by(Source.OPTION)

    @classmethod
    def from_conf(cls, conf: Mapping[str, str]) -> "Options":
        """From the ``--conf KEY VALUE`` pairs of MONAI Label's own command."""
        known = [each.name for each in fields(cls)]
        if unknown := conf.keys() - set(known):
            raise InputError(f"{min(unknown)!r} is not one of the settings {', '.join(known)}")
        if conf.get("task") not in tuple(TaskName):
            raise InputError(f"the setting task must be {' or '.join(TaskName)}")
        try:
            steps = [float(step) for step in conf["spacing"].split("x")] if "spacing" in conf else None
            return cls(
                get_task(conf["task"]),
                bundle=Path(conf["bundle"]) if "bundle" in conf else None,
                device=conf.get("device"),
                workspace=Path(conf["workspace"]) if "workspace" in conf else None,
                spacing=ImageInfo().calibrated(steps).spacing_mm,
                mirrored=_SWITCHES[conf.get("mirrored", "no").lower()],
                sam=conf.get("sam", cls.sam),
                norms=Path(conf["norms"]) if "norms" in conf else None,
                auto=_SWITCHES[conf.get("auto", "no").lower()],
                query=dict(parse_qsl(conf.get("query", ""), strict_parsing=True)),
                no_password=_SWITCHES[conf.get("no_password", "no").lower()],
            )
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            raise InputError(f"a setting cannot be used: {error}") from error
