"""What every reader and writer shares."""

import hashlib
import os
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from operator import eq
from pathlib import Path

from monai_dental.errors import InputError
from monai_dental.io.passed_over import PassedOver

_SYSTEM_FOLDERS = {
    *("@eadir", "#recycle", "#snapshot", "@tmp", "@sharebin"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),  # QNAP
    *("$recycle.bin", "recycler", "system volume information", "~snapshot", "lost+found"),
    *("__macosx", "network trash folder", "temporary items"),
}
_OWN_HIDDEN = (".monai-dental", ".partial-", ".lock", ".cache", ".training")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong in the block into an ``InputError`` that names the file.

    Decoders raise every kind of exception on damaged files, so no narrower one will do.
    """
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        yield
    except InputError as error:
        raise type(error)(error.cause, error.path or path) from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(str(error.strerror).lower(), path) from error
    except UnicodeError as error:
        raise InputError("the text is not UTF-8; save it as UTF-8", path) from error
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"cannot be read as {kind}: {cause}", path) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same name, which becomes ``path`` if the block succeeds."""
    # Not one of tempfile's folders: on Windows, a file that is made in those stays for its owner alone.
    folder = path.parent / f".partial-{secrets.token_hex(6)}"
    folder.mkdir(parents=True)
    try:
        yield folder / path.name
        (folder / path.name).replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_partial_files(folders: Iterable[Path], older_than_seconds: float = 0) -> None:
    """Remove what ``replacing`` left in some folders when its process was killed."""
    for path in [path for folder in folders for path in folder.glob(".partial-*")]:
        with suppress(OSError):
            if not older_than_seconds or path.stat().st_mtime < time.time() - older_than_seconds:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


def file_name(text: str) -> str:
    """A file name of its own for any text, which is never used as a path."""
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', text)[-48:]}-{short_hash(text)}"


def portable(name: str) -> str:
    """A file's name without bytes that are not UTF-8, which a ZIP file cannot hold, or what Windows forbids."""
    return re.sub(r'[\ud800-\udfff\x00-\x1f<>:"/\\|?*]', "_", name)


def file_digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def shipped(name: str) -> Path:
    """The folder ``bundles`` or ``apps``. A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def cache_folder() -> Path:
    """Where what can be made again is kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "monai_dental")


def path_parts(path: str | Path) -> tuple[str, ...]:
    """The names in a path from any system, the same in any letter case and however their accents are encoded."""
    text = unicodedata.normalize("NFKC", str(path)).casefold()
    return tuple(part for part in re.split(r"[\\/]", text) if part not in ("", ".", ".."))


def shared_parts(one: Iterable[str], other: Iterable[str]) -> int:
    """With how many names two paths begin alike."""
    return sum(takewhile(bool, map(eq, one, other)))


def is_hidden(name: str) -> bool:
    """Whether a file or folder is hidden, or is where a file server or a system keeps thumbnails or deleted files."""
    return name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS


def find_files(folder: Path, wanted: Callable[[Path], bool], passed_over: PassedOver | None = None) -> list[Path]:
    """The wanted files in a folder and its subfolders, sorted. ``passed_over`` is told where it did not look."""
    if not folder.is_dir():
        raise InputError("no such folder", folder)
    found, note = [], (passed_over or PassedOver()).add
    for parent, folders, files in os.walk(folder, onerror=lambda error: note(error.filename, "it cannot be opened")):
        for path in (Path(parent, name) for name in sorted(folders + files)):
            if is_hidden(path.name):
                if not path.name.startswith(_OWN_HIDDEN):
                    note(path, "hidden, or a system's folder of thumbnails or deleted files")
            elif os.path.isfile(path):  # noqa: PTH113
                found += [path] * wanted(path)
            elif path.is_symlink():
                note(path, "a link to a folder, or to nothing")
        folders[:] = sorted(name for name in folders if not is_hidden(name))
    return sorted(found)
