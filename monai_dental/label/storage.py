"""What the apps of one server share."""

import os
from dataclasses import dataclass
from pathlib import Path

from monai_dental.errors import InputError
from monai_dental.records.index import ImageIndex
from monai_dental.records.records import Records
from monai_dental.records.workspace import Workspace
from monai_dental.tasks.kinds import likely_task


@dataclass(frozen=True)
class Storage:
    """``folder`` has the images, unless they are in an archive. Only ``workspace`` is written to."""

    folder: Path | None
    workspace: Workspace
    records: Records
    index: ImageIndex

    @classmethod
    def open(cls, folder: Path | None, given: Workspace | None) -> "Storage":
        """A workspace that is given stands alone. The usual one is joined by those above and below the folder."""
        if folder and not os.path.isdir(folder := Path(os.path.realpath(folder))):  # noqa: PTH112
            raise InputError("no such folder", folder)
        workspace = given or Workspace.of(folder or Path.cwd())
        records = Records.around([folder] if folder else [], given if folder else workspace, also=workspace)
        return cls(folder, workspace, records, ImageIndex(workspace.home / ".cache", likely_task))
