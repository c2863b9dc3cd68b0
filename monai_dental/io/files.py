"""What every reader and writer shares."""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from monai_dental.errors import InputError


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


def find_files(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """The wanted files in a folder and its subfolders, sorted. Hidden files and folders are passed over."""
    if not folder.is_dir():
        raise InputError("no such folder", folder)
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts) and path.is_file() and wanted(path)
    )
