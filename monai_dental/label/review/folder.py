"""A folder of films and photos, with an app for each task on the workspaces that ``serve`` would use."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from monai_dental.io.files import shipped
from monai_dental.io.manifest import Facts
from monai_dental.label.app import DentalApp
from monai_dental.label.review.desk import Desk
from monai_dental.label.store.details import stated_details
from monai_dental.label.store.glances import Glances
from monai_dental.label.store.studies import FolderStudies
from monai_dental.tasks.kinds import likely_task


def open_folder(
    folder: Path,
    settings: Mapping[str, Mapping[str, str]],
    facts: Callable[[Collection[Path]], Mapping[Path, Facts]] | None = None,
) -> Desk:
    """
    Args:
        settings: each task's, as ``Options.from_conf`` reads them.
        facts: tells what a manifest says of the folder's images.
    """
    app_dir = str(shipped("apps") / "monailabel")
    apps = [DentalApp(app_dir, str(folder), {**conf, "task": task}, shared=True) for task, conf in settings.items()]
    if facts:
        names = {folder / entry.name: entry.name for entry in apps[0].store.studies.everything().values()}
        stated = {names[path]: stated_details(each) for path, each in facts(names).items()}
        for app in apps:
            assert isinstance(app.store.studies, FolderStudies)
            app.store.studies.stated = stated
    return Desk(apps, Glances(apps[0].workspace.parent / ".cache" / "glances", likely_task))
