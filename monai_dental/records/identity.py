"""Which image it is. A path is only where it was last seen."""

from dataclasses import dataclass, replace

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.anatomy.images import Image, ImageInfo
from monai_dental.io.dicom.mirrors import is_mirrored


@dataclass(frozen=True)
class Identity:
    """Two that share one of their ``keys`` are one image.

    Attributes:
        pixels: the image's ``pixel_hash``.
        sha256: of its file, by which it is known without decoding, and to the labels of workspace format 1.
        uid: of an image in an archive, which is listed without its pixels.
        fingerprint: by which a result's files name it.
        earlier_files: the SHA-256 of other files that held these pixels when they were labelled.
    """

    pixels: str | None = None
    sha256: str | None = None
    uid: str | None = None
    fingerprint: str | None = None
    earlier_files: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.uid, self.pixels, self.sha256, *self.earlier_files)))


@dataclass(frozen=True)
class Header:
    """All that an image's file tells besides its pixels."""

    identity: Identity
    info: ImageInfo
    facts: Facts
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, image: Image) -> "Header":
        info, facts = image.info, replace(Facts.of(image.patient, image.sex), mirrored=is_mirrored(image.header))
        facts = facts.by(Source.CAMERA if image.header is None else Source.IMAGE_FILE)
        return cls(Identity(image.pixel_hash, info.sha256, fingerprint=info.fingerprint), info, facts, image.warnings)
