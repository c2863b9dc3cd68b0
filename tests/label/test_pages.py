import mimetypes
import subprocess
from types import SimpleNamespace

from monai_dental.web import pages
from tests.needs import program, require

TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}


def test_media_types_do_not_follow_the_registry(tmp_path, monkeypatch, request):
    mimetypes.init()
    for suffix in TYPES:
        (tmp_path / f"index{suffix}").touch()
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    monkeypatch.setattr(pages, "ohif_folder", lambda: tmp_path)
    pages._ohif_files.cache_clear()
    request.addfinalizer(pages._ohif_files.cache_clear)

    wanted = {f"index{suffix}": kind for suffix, kind in TYPES.items()}
    wanted |= {"": "text/html", "viewer": "text/html", "worklist.js": "text/javascript", "worklist.css": "text/css"}
    assert {path: pages.page(SimpleNamespace(exchange=True), path).media_type for path in wanted} == wanted


def test_the_review_page_agrees_with_its_types(repository):
    checker = repository / ".venv" / "typescript" / "node_modules" / "typescript" / "bin" / "tsc"
    require(checker.is_file(), "TypeScript (make viewers)")
    options = ["--checkJs", "--noEmit", "--strict", "--noUnusedLocals", "--target", "esnext", "--module", "esnext"]
    run = subprocess.run([program("node"), checker, *options, repository / "apps/review/main.js"], capture_output=True)
    assert (run.returncode, run.stdout.decode()) == (0, "")
