"""Norms: the built-in table, and users' own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path

from monai_dental.analysis.measurements import FORMULAS
from monai_dental.anatomy.patients import Sex
from monai_dental.anatomy.results import Analysis, Comparison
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
    **dict.fromkeys(("analysis", "below", "above", "population", "enlargement"), ()),
}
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
        enlargement: by how many percent the films behind a norm for a length were larger than life.
    """

    analysis: str
    measurement: str
    sex: str | None
    low: float
    high: float
    below: str
    above: str
    population: str
    enlargement: float = 0.0

    def compared(self, value: float, life_size: bool) -> Comparison:
        low, high, note = self.low, self.high, None
        if self.enlargement and life_size:
            low, high = (round(bound / (1 + self.enlargement / 100), 2) for bound in (low, high))
            note = "norm at life size"
        elif self.enlargement:
            note = "enlargement unknown"
        finding = (self.below or "low") if value < low else (self.above or "high") if value > high else "normal"
        return Comparison(self.measurement, (low, high), finding, note)


def _norm(row: Row) -> Norm:
    mean, sd, low, high = map(row.number, ("mean", "sd", "low", "high"))
    if mean is not None and sd is not None and low is None and high is None:
        low, high = round(mean - sd, 6), round(mean + sd, 6)
    if low is None or high is None or low >= high:
        raise InputError(f"line {row.line} needs a mean and a positive sd, or else a low and a greater high")
    if (id_ := _IDS.get(_fold(row.text("measurement")))) is None:
        raise InputError(f"line {row.line}: {row.text('measurement')!r} is not one of {', '.join(FORMULAS)}")
    for heading, cell in row.others.items():
        if "sex" not in row.cells and _SEXES.get(cell.casefold()):
            raise InputError(f"line {row.line}: the column {heading!r} seems to give the sex; name it sex")
    if not 0 <= (enlargement := row.number("enlargement") or 0) <= 30 or (enlargement and FORMULAS[id_].unit != "mm"):
        raise InputError(f"line {row.line}: an enlargement is 0 to 30 percent, and for lengths only")
    below, above, population = map(row.text, ("below", "above", "population"))
    sex = parse_sex(row.text("sex"))
    return Norm(row.text("analysis"), id_, sex, low, high, below, above, population, enlargement)


def _read(path: Path) -> list[Norm]:
    norms: dict[tuple[str, str, str | None], Norm] = {}
    with reading(path, "norms"):
        for row in read_table(path, _COLUMNS, required=("measurement",)):
            norm = _norm(row)
            if norms.setdefault((_fold(norm.analysis), norm.measurement, norm.sex), norm) != norm:
                raise InputError(f"line {row.line} gives {norm.measurement} a second norm")
        if not norms:
            raise InputError("there are no norms under the header")
    return list(norms.values())


@cache
def _built_in() -> tuple[Norm, ...]:
    return tuple(_read(Path(__file__).with_name("norms.csv")))


def load_norms(path: str | PathLike[str] | None = None) -> tuple[Norm, ...]:
    """The built-in norms, then those of a user's table, which take precedence.

    A user's row that names no analysis stands in every analysis that has its measurement.
    """
    built_in, own = _built_in(), list[Norm]()
    for norm in _read(Path(path)) if path is not None else ():
        named = [each.analysis for each in (*built_in, *own) if _fold(each.analysis) == _fold(norm.analysis)]
        usual = {each.analysis: each for each in built_in if each.measurement == norm.measurement}
        for analysis in [next(iter(named), norm.analysis)] if norm.analysis else list(usual) or ["Own norms"]:
            like = usual.get(analysis, norm)
            words = {"below": norm.below or like.below, "above": norm.above or like.above}
            own.append(replace(norm, analysis=analysis, population=norm.population or "own norms", **words))  # type: ignore[arg-type]
    return (*built_in, *own)


def analysis_names(names: Sequence[str], norms: Sequence[Norm]) -> list[str]:
    """The analyses that these stand for, in any spelling. One word of a double name is enough."""
    known = list(dict.fromkeys(norm.analysis for norm in norms))
    spellings = {_fold(word): each for each in reversed(known) for word in each.replace("-", " ").split()}
    spellings |= {_fold(each): each for each in known}
    if unknown := [name for name in names if _fold(name) not in spellings]:
        raise InputError(f"{unknown[0]!r} is not one of the analyses {', '.join(known)}")
    return [spellings[_fold(name)] for name in names]


def compare(values: Mapping[str, float], norms: Sequence[Norm], sex: str | None, life_size: bool) -> list[Analysis]:
    """Set measurements against norms, analysis by analysis. Where several norms fit, the last one counts."""
    analyses = []
    for name in dict.fromkeys(norm.analysis for norm in norms):
        own = [norm for norm in norms if norm.analysis == name]
        comparisons = []
        for id_ in dict.fromkeys(norm.measurement for norm in own if norm.measurement in values):
            fitting = [norm for norm in own if norm.measurement == id_ and norm.sex in (None, sex)]
            # Within one table, a norm for the patient's sex beats one for both.
            fitting.sort(key=lambda norm: (norm not in _built_in(), norm.sex is not None))
            comparisons.append(fitting[-1].compared(values[id_], life_size) if fitting else Comparison(id_, None, None))
        if comparisons:
            population = "; ".join(dict.fromkeys(norm.population for norm in own if norm.population))
            analyses.append(Analysis(name, population, tuple(comparisons)))
    return analyses
