"""Norms: the built-in table, and users' own."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path

from monai_dental.analysis.measurements import FORMULAS, Formula
from monai_dental.analysis.own_measurements import own_formula
from monai_dental.anatomy.patients import Sex
from monai_dental.anatomy.results import Interval
from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.tables import Row, read_table

_COLUMNS = {
    "measurement": ("id",),
    "sex": ("gender", "sex m/f", "m/f", "f/m"),
    "mean": ("norm", "mean mm"),
    "sd": ("std", "standard deviation", "sd mm"),
    "low": ("min", "low mm", "min mm"),
    "high": ("max", "high mm", "max mm"),
    "age": ("ages", "age years", "age y", "age group", "age range"),
    "type": ("kind",),
    "points": ("landmarks",),
    **dict.fromkeys(("analysis", "below", "above", "population", "enlargement"), ()),
}
#: The age from which the norms of adults hold.
ADULT = 18
_MOST_OWN = 100
_SEXES: dict[str, Sex | None] = {
    **dict.fromkeys(("female", "f", "woman", "women"), Sex.FEMALE),
    **dict.fromkeys(("male", "m", "man", "men"), Sex.MALE),
    **dict.fromkeys(("", "any", "all", "both", "-", "n/a", "na"), None),
}


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("\N{LATIN SMALL LETTER O WITH DIAERESIS}", "o"))


_IDS = {_fold(name): id_ for id_, formula in FORMULAS.items() for name in (formula.name, id_)}


def parse_sex(text: str | None) -> Sex | None:
    """``female``, ``male`` or None, from their usual spellings."""
    if (key := (text or "").strip().casefold()) not in _SEXES:
        raise InputError(f"the sex is female or male, got {text!r}")
    return _SEXES[key]


@dataclass(frozen=True)
class Norm:
    """A measurement's normal range in one analysis, and what to call a value below or above it.

    Attributes:
        normal: None for a user's measurement that has no norm.
        ages: the first and last age, in whole years, if it is not for any.
        enlargement: by how many percent the films behind a norm for a length were larger than life.
        formula: of a measurement that the user's table defines.
        own: whether it is a user's.
    """

    analysis: str
    measurement: str
    sex: str | None
    normal: Interval | None
    ages: Interval | None
    below: str
    above: str
    population: str
    enlargement: float = 0.0
    formula: Formula | None = None
    own: bool = False


def formulas(norms: Sequence[Norm]) -> dict[str, Formula]:
    """The built-in measurements, and then the user's."""
    return FORMULAS | {norm.measurement: norm.formula for norm in norms if norm.formula}


def _ages(text: str) -> Interval | None:
    bare = re.sub(r"\s|years?|yrs?|y\b|[.,]0\b", "", text.casefold())
    bare = re.sub(r"^(?:>=|\u2265)(\d+)$", r"\1+", re.sub("^adults?$", f"{ADULT}+", bare))
    if bare in ("", "any", "all"):
        return None
    found = re.fullmatch(r"(\d{1,2})(?:(\+)|(?:[-\u2010-\u2014]|to)(\d{1,3}))?", bare)
    if not found or int(found[1]) > (last := math.inf if found[2] else int(found[3] or found[1])):
        raise InputError(f"an age is whole years, such as 9, 8-11, 15+ or adult, got {text[:40]!r}")
    return int(found[1]), last


def _normal(row: Row, needed: bool) -> Interval | None:
    mean, sd, low, high = given = tuple(map(row.number, ("mean", "sd", "low", "high")))
    if not needed and set(given) == {None}:
        return None
    if mean is not None and sd is not None and low is None and high is None:
        low, high = round(mean - sd, 6), round(mean + sd, 6)
    if low is None or high is None or low >= high:
        raise InputError(f"line {row.line} needs a mean and a positive sd, or else a low and a greater high")
    return low, high


@contextmanager
def _in_line(row: Row) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {row.line}: {error.cause}") from error


def _defined(rows: Sequence[Row]) -> dict[str, Formula]:
    """The measurements that the rows define, by their folded names."""
    defined: dict[str, Formula] = {}
    for row in (row for row in rows if row.value("type") or row.value("points")):
        with _in_line(row):
            if (key := _fold(name := row.text("measurement"))) in _IDS:
                raise InputError(f"{name} is built in; leave its type and points blank, or choose another name")
            formula = own_formula(name, row.text("type"), row.text("points"))
            if defined.setdefault(key, formula).compute != formula.compute:
                raise InputError(f"{name} is defined a second time, in another way")
    return defined


def _norm(row: Row, defined: Mapping[str, Formula]) -> Norm:
    formula = defined.get(key := _fold(name := row.text("measurement")))
    normal, enlargement = _normal(row, needed=not formula), row.number("enlargement") or 0
    with _in_line(row):
        if (id_ := formula.name if formula else _IDS.get(key)) is None:
            raise InputError(f"{name!r} has no type and points, and is not one of {', '.join(FORMULAS)}")
        for heading, cell in row.others.items():
            if "sex" not in row.cells and _SEXES.get(cell.casefold()):
                raise InputError(f"the column {heading!r} seems to give the sex; name it sex")
            if (
                "age" not in row.cells
                and cell
                and re.search(r"\b(ages?|years?)\b", heading.replace("_", " ").casefold())
            ):
                raise InputError(f"the column {heading!r} seems to give the age; give it in one column named age")
        if not 0 <= enlargement <= 30 or (enlargement and (formula or FORMULAS[id_]).unit != "mm"):
            raise InputError("an enlargement is 0 to 30 percent, and for lengths only")
        sex, ages = parse_sex(row.text("sex")), _ages(row.value("age"))
    below, above, population = map(row.text, ("below", "above", "population"))
    return Norm(row.text("analysis"), id_, sex, normal, ages, below, above, population, enlargement, formula)


def _overlap(first: Interval | None, second: Interval | None) -> bool:
    return first[0] <= second[1] and second[0] <= first[1] if first and second else first == second


def _read(path: Path) -> list[Norm]:
    norms, alike = [], defaultdict[tuple, list[Norm]](list)
    with reading(path, "norms"):
        defined = _defined(rows := read_table(path, _COLUMNS, required=("measurement",)))
        if len(defined) > _MOST_OWN:
            raise InputError(f"a table defines at most {_MOST_OWN} measurements")
        for row in rows:
            norm = _norm(row, defined)
            if norm not in (earlier := alike[_fold(norm.analysis), norm.measurement, norm.sex]):
                if any(_overlap(norm.ages, each.ages) for each in earlier):
                    raise InputError(f"line {row.line} gives {norm.measurement} a second norm for the same patients")
                earlier.append(norm)
                norms.append(norm)
        if not norms:
            raise InputError("there are no norms under the header")
    return norms


@cache
def _built_in() -> tuple[Norm, ...]:
    """A row that has no words for its findings takes those of the measurement's first row in that analysis."""
    norms, first = _read(Path(__file__).with_name("norms.csv")), dict[tuple[str, str], Norm]()
    return tuple(_worded(norm, first.setdefault((norm.analysis, norm.measurement), norm)) for norm in norms)


def _worded(norm: Norm, like: Norm) -> Norm:
    return replace(norm, below=norm.below or like.below, above=norm.above or like.above)


def load_norms(path: str | PathLike[str] | None = None) -> tuple[Norm, ...]:
    """The built-in norms, then those of a user's table, which take precedence.

    A user's row that names no analysis stands in every analysis that has its measurement.
    """
    built_in, own = _built_in(), list[Norm]()
    for norm in _read(Path(path)) if path is not None else ():
        named = [each.analysis for each in (*built_in, *own) if _fold(each.analysis) == _fold(norm.analysis)]
        usual = {each.analysis: each for each in built_in if each.measurement == norm.measurement}
        for analysis in [next(iter(named), norm.analysis)] if norm.analysis else list(usual) or ["Own norms"]:
            worded = _worded(norm, usual.get(analysis, norm))
            own.append(replace(worded, analysis=analysis, population=norm.population or "own norms", own=True))
    return (*built_in, *own)


def analysis_names(names: Sequence[str], norms: Sequence[Norm]) -> list[str]:
    """The analyses that these stand for, in any spelling. One word of a double name is enough."""
    known = list(dict.fromkeys(norm.analysis for norm in norms))
    spellings = {_fold(word): each for each in reversed(known) for word in each.replace("-", " ").split()}
    spellings |= {_fold(each): each for each in known}
    if unknown := [name for name in names if _fold(name) not in spellings]:
        raise InputError(f"{unknown[0]!r} is not one of the analyses {', '.join(known)}")
    return [spellings[_fold(name)] for name in names]
