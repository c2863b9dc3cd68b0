"""Whom an image shows, and when."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import date as Date
from enum import StrEnum


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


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
        """Whether the two are known to differ: by their ids or else their names, in any case and order of words."""
        mine, theirs = (self.id, other.id) if self.id and other.id else (self.name, other.name)
        words = [sorted(re.findall(r"\w+", each.casefold())) for each in (mine, theirs) if each]
        return len(words) == 2 and words[0] != words[1]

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
