"""The app's settings, from MONAI Label's ``--conf KEY VALUE`` pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from os.path import realpath
from pathlib import Path
from urllib.parse import parse_qsl

from pydicom.datadict import tag_for_keyword

from monai_dental.anatomy.images import ImageInfo, Spacing
from monai_dental.bundle.locate import find_bundle
from monai_dental.errors import InputError
from monai_dental.tasks import TaskName, get_task
from monai_dental.tasks.task import Task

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

    def __post_init__(self) -> None:
        if unknown := [keyword for keyword in self.query if tag_for_keyword(keyword) is None]:
            raise InputError(f"{unknown[0]!r} is not a DICOM keyword, such as StudyDate")

    @property
    def served(self) -> dict[str, object]:
        """What the model is told of every image."""
        return {self.task.served_option: getattr(self, self.task.served_option)}

    @classmethod
    def from_conf(cls, conf: Mapping[str, str]) -> "Options":
        known = [each.name for each in fields(cls)]
        if unknown := conf.keys() - set(known):
            raise InputError(f"{min(unknown)!r} is not one of the settings {', '.join(known)}")
        if conf.get("task") not in tuple(TaskName):
            raise InputError(f"the setting task must be {' or '.join(TaskName)}")
        try:
            steps = [float(step) for step in conf["spacing"].split("x")] if "spacing" in conf else None
            return cls(
                get_task(conf["task"]),
                bundle=find_bundle(conf["task"], conf["bundle"]) if "bundle" in conf else None,
                device=conf.get("device"),
                workspace=Path(realpath(conf["workspace"])) if "workspace" in conf else None,
                spacing=ImageInfo().calibrated(steps).spacing_mm,
                mirrored=_SWITCHES[conf.get("mirrored", "no").lower()],
                sam=conf.get("sam", cls.sam),
                auto=_SWITCHES[conf.get("auto", "no").lower()],
                query=dict(parse_qsl(conf.get("query", ""), strict_parsing=True)),
                no_password=_SWITCHES[conf.get("no_password", "no").lower()],
            )
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            raise InputError(f"a setting cannot be used: {error}") from error
