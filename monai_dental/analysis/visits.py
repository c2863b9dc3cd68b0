"""Which of a patient's images make one visit, and the visits' order. An image is known by its path in the folder."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date as Date
from itertools import pairwise
from pathlib import PurePosixPath

from monai_dental.anatomy.slots import Slot

_STAGES = (
    "before|pre|pretreatment|initial|start|baseline|vorher|anfang|antes|inicial|avant",
    "progress|during|mid|interim|zwischen|durante|pendant",
    "after|post|posttreatment|final|end|debond|nachher|ende|depois|despu[e\u00e9]s|apr[e\u00e8]s",
    "retention|follow ?up|postretention",
)
#: A film is often taken elsewhere, some days from the photos.
_ONE_VISIT_DAYS = 31


@dataclass(frozen=True)
class Group:
    """The images of one visit. ``date`` is the earliest of theirs, and ``folder`` is given if they have none."""

    date: str | None
    folder: str | None
    names: Sequence[str]


def stage_of(folder: str) -> tuple[int, int] | None:
    """What a folder's name says of its place in time, as ``before``, ``progress 2``, ``T1`` and ``visit 3`` do."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d{1,9}", folder.casefold()))
    numbers = [int(each) for each in words.split() if each.isdecimal()]
    if stages := [index for index, names in enumerate(_STAGES) if re.search(rf"\b({names})\b", words)]:
        return max(stages), next(iter(numbers), 0)
    return (-1, numbers[0]) if re.fullmatch(r"(t|visit) \d+", words) else None


def _visits_folder(name: str) -> str:
    """An image's folder, or that above it which is named for a stage."""
    folder = PurePosixPath(name).parent
    staged = next((each for each in (folder, *folder.parents) if stage_of(each.name)), folder)
    return "/".join(staged.parts)


def _by_date(dates: Mapping[str, str], slots: Mapping[str, Slot]) -> list[Group]:
    """Days close together are one visit if one has only films and the other only photos."""
    days, groups = defaultdict(list), list[Group]()
    for name, date in dates.items():
        days[date].append(name)

    def kinds(names: Sequence[str]) -> set[object]:
        return {slots[name] if slots[name].endswith("film") else "photo" for name in names}

    def stages(names: Sequence[str]) -> set[object]:
        return {stage for name in names if (stage := stage_of(_visits_folder(name)))}

    for date, names in sorted(days.items()):
        last = groups[-1] if groups else None
        if (
            last
            and (Date.fromisoformat(date) - Date.fromisoformat(str(last.date))).days <= _ONE_VISIT_DAYS
            and kinds(names).isdisjoint(kinds(last.names))
            and len(stages([*names, *last.names])) < 2
        ):
            groups[-1] = Group(last.date, None, [*last.names, *names])
        else:
            groups.append(Group(date, None, names))
    return groups


def _joined(name: str, dated: Sequence[Group], slots: Mapping[str, Slot]) -> int | None:
    """The one dated visit of an image's folder. Beside others in the top folder, it must fill an empty slot."""
    folder = PurePosixPath(_visits_folder(name))
    for each in [folder, *folder.parents[:-1]] if folder.name and not stage_of(folder.name) else [folder]:
        inside = [
            index
            for index, group in enumerate(dated)
            if any(PurePosixPath(other).is_relative_to(each) for other in group.names)
        ]
        if inside:
            taken = (each != folder or not each.name) and slots[name] in map(slots.get, dated[inside[0]].names)
            return inside[0] if len(inside) == 1 and not taken else None
    return None


def group_visits(dates: Mapping[str, str | None], slots: Mapping[str, Slot]) -> tuple[list[Group], int]:
    """The visits, and how many of them, from the first on, are known to be in order."""
    dated = _by_date({name: date for name, date in dates.items() if date}, slots)
    joining, folders = defaultdict[int, list[str]](list), defaultdict[str, list[str]](list)
    for name in (name for name, date in dates.items() if not date):
        index = _joined(name, dated, slots)
        (folders[_visits_folder(name)] if index is None else joining[index]).append(name)
    dated = [Group(each.date, None, [*each.names, *joining[index]]) for index, each in enumerate(dated)]
    groups = [*dated, *(Group(None, folder or None, names) for folder, names in sorted(folders.items()))]

    stages = [stage for each in groups if (stage := stage_of(PurePosixPath(_visits_folder(each.names[0])).name))]
    numbered = {stage < 0 for stage, _ in stages}
    agree = all(first < second for first, second in pairwise(stages[: len(dated)]))
    if len(set(stages)) == len(groups) and len(numbered) == 1 and agree:
        return [each for _, each in sorted(zip(stages, groups, strict=True), key=lambda pair: pair[0])], len(groups)
    return groups, len(dated)
