"""Where a server's images come from, and what is known of each."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import Image
from monai_dental.io.dates import folder_date
from monai_dental.io.images.files import read_image
from monai_dental.label.errors import NotFoundError
from monai_dental.label.options import Options
from monai_dental.label.storage import Storage
from monai_dental.records.claims import About
from monai_dental.records.identity import Header, Identity
from monai_dental.records.index import Indexed

_DECODING = Lock()


@dataclass(frozen=True)
class Entry:
    """An image in a listing.

    Attributes:
        name: its path in the folder or, without one, something else that no other image has.
        version: changes whenever its content may have.
        image: None until its file has been read.
        details: an archive's, by DICOM keyword.
    """

    name: str
    version: str
    image: Indexed | None
    details: Mapping[str, str] = field(default_factory=dict)


@lru_cache(maxsize=3)
def _decoded(path: Path, version: str) -> Image:
    return read_image(path)


def _picture(path: Path, version: str) -> Image:
    with _DECODING:  # A page asks for an image's pixels and its geometry at once.
        return _decoded(path, version)


@lru_cache(maxsize=1024)
def _header(path: Path, version: str) -> Header:
    return Header.of(_picture(path, version))


class Studies(ABC):
    """Images by id. Their files are only ever read.

    Attributes:
        root: the task's folder in the workspace.
        manifest: what one says, by an entry's name.
    """

    def __init__(self, storage: Storage, options: Options) -> None:
        self.storage, self.records, self.options = storage, storage.records, options
        self.root = storage.workspace.folder(options.task.name)
        self.manifest: Mapping[str, Facts] = {}
        self._facts: dict[str, tuple[object, About]] = {}

    @abstractmethod
    def images(self) -> Mapping[str, Entry]: ...

    @abstractmethod
    def file(self, image_id: str, keep: bool = False) -> Path:
        """The original. With ``keep``, the path stays good for as long as the image does."""

    @abstractmethod
    def add(self, image_id: str, path: Path) -> str:
        """Take in an upload, and return its id."""

    def everything(self) -> Mapping[str, Entry]:
        """Also the images that are left to another task."""
        return self.images()

    def entry(self, image_id: str) -> Entry:
        """As the image is now, with its file read."""
        if (entry := self.everything().get(image_id)) is None:
            raise NotFoundError(f"there is no image {image_id!r}")
        return entry

    def file_name(self, image_id: str) -> str:
        """What to call an image, and the files that are made from it."""
        return self.entry(image_id).name

    def picture(self, image_id: str) -> Image:
        return _picture(self.file(image_id), self.entry(image_id).version)

    def header(self, image_id: str) -> Header:
        entry = self.entry(image_id)
        header = _header(self.file(image_id), entry.version)
        uid = entry.image and entry.image.identity.uid  # In an archive, the same pixels may be two images.
        identity = Identity(sha256=header.identity.sha256, uid=uid) if uid else header.identity
        return replace(header, identity=self.records.with_its_files(identity))

    def identity(self, entry: Entry) -> Identity:
        return self.records.with_its_files(entry.image.identity) if entry.image else Identity()

    def given(self, entry: Entry) -> list[Facts]:
        """What its folder's name, the server's options and a manifest say of an image."""
        return [folder_date(entry.name), self.options.facts, self.manifest.get(entry.name, Facts())]

    def own_facts(self, entry: Entry) -> About:
        """See ``Records.own_facts``. A listing asks for thousands, so each is kept until the records change."""
        state, known = (entry.version, entry.image, self.records.changes), self._facts.get(entry.name)
        if not (known and known[0] == state):
            own = entry.image.facts if entry.image else Facts()
            self._facts[entry.name] = known = (
                state,
                self.records.own_facts(self.identity(entry), own, *self.given(entry)),
            )
        return known[1]
