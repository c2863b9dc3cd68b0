"""Whom an image shows, and when."""

import re
import unicodedata
from dataclasses import asdict, dataclass, replace
from datetime import date as Date
from enum import StrEnum


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"

    @classmethod
    def _missing_(cls, value: object) -> "Sex | None":
        return next((sex for sex in cls if str(value).strip().casefold() in (sex, sex[0])), None)


def name_key(name: str) -> str:
    """The same for a name in any letter case and order of words, with or without its accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return " ".join(sorted(re.findall(r"[^\s,^./_-]+", plain)))


@dataclass(frozen=True)
class Patient:
    """Any of it may be unknown. Dates are as ``2026-12-31``, and ``date`` is the image's."""

    name: str | None = None
    id: str | None = None
    birth_date: str | None = None
    date: str | None = None

    def over(self, other: "Patient | None") -> "Patient | None":
        """These facts, and the other's where these are unknown. None if nothing is known."""
        merged = replace(other or Patient(), **{key: value for key, value in asdict(self).items() if value})
        return merged if merged != Patient() else None

    def is_another(self, other: "Patient") -> bool:
        """Whether the two are known to differ: by their birth dates, and by their IDs or else their names."""
        if self.birth_date and other.birth_date and self.birth_date != other.birth_date:
            return True
        if self.id and other.id:
            return self.id.casefold() != other.id.casefold()
        return bool(self.name and other.name and name_key(self.name) != name_key(other.name))

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.name, self.id and f"(ID {self.id})")))

    @property
    def age(self) -> tuple[int, int] | None:
        """Whole years and months when the image was taken."""
        if not (self.birth_date and self.date):
            return None
        born, then = Date.fromisoformat(self.birth_date), Date.fromisoformat(self.date)
        months = 12 * (then.year - born.year) + then.month - born.month - (then.day < born.day)
        return divmod(months, 12) if months >= 0 else None
