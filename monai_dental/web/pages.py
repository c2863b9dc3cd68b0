"""What a browser loads: the review page, and for an archive the worklist and OHIF with our configuration."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from monai_dental.io.files import shipped
from monai_dental.label.errors import NotFoundError
from monai_dental.web.apps import App
from monai_dental.web.ohif import ohif_folder

#: On Windows, ``mimetypes`` follows the registry, and a browser refuses a script or style of the wrong type.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}
#: OHIF's modes, which are all one page.
_MODES = ("viewer", "segmentation")

router = APIRouter(include_in_schema=False)


@router.get("/{path:path}")
def page(app: App, path: str) -> FileResponse:
    if own := _own_files().get(path or ("worklist.html" if app.exchange else "review")):
        return FileResponse(own, headers={"Cache-Control": "no-cache"}, media_type=_TYPES[own.suffix])
    if path in _MODES and not ohif_folder().is_dir():
        raise NotFoundError("OHIF is not installed; run: monai-dental install-ohif")
    if app.exchange is None or (name := "index.html" if path in _MODES else path) not in _ohif_files(
        ohif_folder().is_dir()
    ):
        raise NotFoundError("there is no such page")
    return FileResponse(ohif_folder() / name, media_type=_TYPES.get(Path(name).suffix))


@cache
def _own_files() -> dict[str, Path]:
    """By their place in ``apps``, so that scripts import each other as they lie. OHIF wants its own at the root."""
    root = shipped("apps")
    files = {f"apps/{path.parent.name}/{path.name}": path for path in root.glob("*/*") if path.suffix in _TYPES}
    at_root = {path.name: path for path in files.values() if path.parent.name == "ohif"}
    return files | at_root | {"review": root / "review" / "index.html"}


@cache
def _ohif_files(installed: bool) -> set[str]:
    return {path.relative_to(ohif_folder()).as_posix() for path in ohif_folder().rglob("*") if path.is_file()}
