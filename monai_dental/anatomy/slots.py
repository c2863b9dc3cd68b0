"""The places of a visit's standard records."""

from enum import StrEnum

from monai_dental.anatomy.teeth import PhotoView


class Slot(StrEnum):
    """In the order of the records sheet. An intraoral photo's is its view."""

    PROFILE = "profile"
    FACE = "face"
    SMILE = "smile"
    UPPER = "upper"
    LOWER = "lower"
    RIGHT = "right"
    FRONTAL = "frontal"
    LEFT = "left"
    LATERAL_FILM = "lateral film"
    PANORAMIC_FILM = "panoramic film"
    FRONTAL_FILM = "frontal film"

    @property
    def view(self) -> PhotoView | None:
        return PhotoView(self) if self in tuple(PhotoView) else None

    @property
    def is_analysed(self) -> bool:
        return bool(self.view) or self is Slot.LATERAL_FILM

    @property
    def title_words(self) -> str:
        return self.view.title_words if self.view else self.capitalize()


FACES = (Slot.PROFILE, Slot.FACE, Slot.SMILE)
