"""Fetching the OHIF viewer, which is too large to ship."""

import base64
import hashlib
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from monai_dental.errors import InputError
from monai_dental.io.files import cache_folder, replacing

VERSION = "3.13.2"
PACKAGE = f"@ohif/app@{VERSION}"
_VIEWER = "package/dist/"
_SHA512 = "WZdxmpmG7rqFgW9ZJLcbgr3XCtLi1KDNPoMaeY5PPe6j4G4fjEjjkycZM6C6Zk2F87BKxFfpq+jd5xXZB9E8EA=="


def ohif_folder() -> Path:
    return cache_folder() / f"ohif-{VERSION}"


def install_ohif(package: Path | None = None) -> Path:
    """Unpack the pinned release from a package file or, without one, from what ``npm`` fetches."""
    if ohif_folder().is_dir():
        return ohif_folder()
    with TemporaryDirectory() as download, replacing(ohif_folder()) as target:
        package = package or _fetch(Path(download))
        if base64.b64encode(hashlib.sha512(package.read_bytes()).digest()).decode() != _SHA512:
            raise InputError(f"its checksum is not that of {PACKAGE}", package)
        _unpack(package, target)
    return ohif_folder()


def _unpack(package: Path, target: Path) -> None:
    """The viewer's files, without their owners and modes. Before Python 3.11.4, ``extractall`` has no such filter."""
    with tarfile.open(package) as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(_VIEWER) and (file := archive.extractfile(member)):
                path = target / member.name.removeprefix(_VIEWER)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.read())


def _fetch(folder: Path) -> Path:
    if (npm := shutil.which("npm")) is None:
        raise InputError(f"npm is not installed. Install it, or run `npm pack {PACKAGE}` elsewhere and give the file")
    done = subprocess.run([npm, "pack", "--loglevel=error", PACKAGE], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"npm could not fetch {PACKAGE}: {' '.join(done.stderr.split())}")
    return next(folder.glob("*.tgz"))
