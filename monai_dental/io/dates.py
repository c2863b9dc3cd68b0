"""Dates as spreadsheets save them and people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import lru_cache

from monai_dental.anatomy.facts import Facts, Source
from monai_dental.errors import InputError

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_TIME = re.compile(r"(?<=\d)[t, ]+\d{1,2}:\d\d.*")
_LONGEST = 64


def _readings(cell: str) -> dict[str, date]:
    """The days that a cell could mean: under ``dmy`` and ``mdy`` where that order matters, and else under ``any``."""
    text = _TIME.sub("", _WEEKDAY.sub("", cell[:_LONGEST].casefold()))
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    if len(parts) == 1 and len(text) == 8:
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts) != 3:
        return {}
    first, second, third = parts
    if len(first) == 4 and first.isdecimal():
        orders = {"any": (first, second, third)}
    elif first.isalpha() or second.isalpha():
        orders = {"any": (third, first, second) if first.isalpha() else (third, second, first)}
    else:
        orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
    found = {}
    for order, (year, month, day) in orders.items():
        named = [number for number, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
        with suppress(ValueError):
            if 1900 <= int(year) < 2200:
                found[order] = date(int(year), named[0] if named else int(month), int(day))
    return found


class Dates:
    """Reads dates by the order of day and month that their heading states, or that a file's other dates reveal."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._orders = {order for found in map(_readings, cells) if len(found) == 1 for order in found} - {"any"}

    def __call__(self, cell: str, heading: str, where: str) -> str:
        """The date as ``2026-12-31``. ``where`` goes into the error message."""
        found = _readings(cell)
        stated = re.search(r"\b(?:(d+\W?m+)|m+\W?d+)\W?y", heading.casefold())
        orders = {"dmy" if stated[1] else "mdy"} if stated else self._orders or found.keys()
        days = sorted({day for order, day in found.items() if order in ("any", *orders)})
        if not days:
            raise InputError(f"{where}: {cell[:_LONGEST]!r} is not a date with its whole year; write it as 2026-12-31")
        if len(days) > 1:
            raise InputError(
                f"{where}: {cell[:_LONGEST]!r} could be {days[0]} or {days[1]}; write it as one of those, or add "
                "(dd/mm/yyyy) or (mm/dd/yyyy) to the column's heading"
            )
        return days[0].isoformat()


def folder_date(path: str) -> Facts:
    """The date that one of the folders in a file's path is named as, if it can mean only one day."""
    return _folder_date(path.rpartition("/")[0])


@lru_cache(maxsize=4096)
def _folder_date(folder: str) -> Facts:
    days = (set(_readings(name).values()) for name in folder.split("/"))
    return Facts(date=next((each.pop().isoformat() for each in days if len(each) == 1), None)).by(Source.FOLDER_NAME)
