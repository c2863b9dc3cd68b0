"""Tables as spreadsheets save them and people type them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from monai_dental.errors import InputError
from monai_dental.io import workbooks
from monai_dental.io.files import replacing

MAX_MEGABYTES = 20
_MOST_TITLE_LINES, _MOST_COLUMNS, _LONGEST_NUMBER = 500, 500, 64
_BLANKS = {"", "-", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null", "none"}
# A number whose last mark cannot be separating thousands.
_DECIMAL_MARK = re.compile(
    r"""[-+]?(?:
        [\d.,]*([.,])(?:\d{1,2}|\d{4,})  # It is not followed by exactly three digits,
        | (?:0?|\d{4,})([.,])\d{3}  # or it follows a lone 0 or more than three digits,
        | [\d,]+,\d{3}(\.)\d{3} | [\d.]+\.\d{3}(,)\d{3}  # or it follows the other mark.
    )""",
    re.VERBOSE,
)


def read_text(path: Path) -> str:
    """UTF-8, or what a byte order mark says. ``reading`` words the error for anything else."""
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise InputError(f"the file is larger than {MAX_MEGABYTES} MB")
    content = path.read_bytes()
    return unicodedata.normalize("NFKC", content.decode(json.detect_encoding(content)))


class Numbers:
    """Reads numbers by the decimal mark that a file's own cells reveal. Where commas separate, it is a point."""

    def __init__(self, cells: Iterable[str], comma_separated: bool) -> None:
        self.comma_separated = comma_separated
        matches = filter(None, (re.fullmatch(_DECIMAL_MARK, self._bare(cell)) for cell in cells))
        self.marks = {mark for match in matches for mark in match.groups() if mark}

    @staticmethod
    def _bare(cell: str) -> str:
        text = re.sub(r"[\s'\u2019]", "", cell).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
        return text if len(text) <= _LONGEST_NUMBER else "too long"

    def __call__(self, cell: str, where: str) -> float | None:
        """The cell's number, or None if it is blank. ``where`` goes into the error message."""
        text = self._bare(cell)
        if text.casefold() in _BLANKS:
            return None
        if grouped := re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", text):
            if len(self.marks) != 1 and not (grouped[1] == "." and self.comma_separated):
                raise InputError(
                    f"{where}: the mark in {cell!r} could be decimal or for thousands; write it as 1234.0 or 1.2340"
                )
            text = text.replace(grouped[1], "" if self.marks and grouped[1] not in self.marks else ".")
        elif "," in text and "." in text:
            text = text.replace(min(",.", key=text.rindex), "")
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
            raise InputError(f"{where}: {cell[:_LONGEST_NUMBER]!r} is not a number")
        return float(text.replace(",", "."))


@dataclass(frozen=True)
class Row:
    """A table's row. A column that the table lacks reads as blank.

    Attributes:
        others: the cells of the columns that were not asked for, by their headings.
        headings: those of the asked columns that the table has, as it writes them.
    """

    line: int
    cells: Mapping[str, str]
    others: Mapping[str, str]
    numbers: Numbers
    headings: Mapping[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def value(self, column: str) -> str:
        """The text, unless it only says that there is none."""
        return "" if (text := self.text(column)).casefold() in (*_BLANKS, "?", "unknown") else text

    def number(self, column: str) -> float | None:
        return self.numbers(self.text(column), f"line {self.line}, {column}")


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _places(header: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    """Where each column stands under its best heading. A remark in brackets counts only if it is a unit of length."""
    whole = [_fold(cell) for cell in header]
    bare = [
        _fold(re.sub(r"[(\[](?!\s*([mc\u03bc]m|in)\b(?!\W?d)).*", "", cell, flags=re.IGNORECASE)) for cell in header
    ]
    places = {}
    for key, names in columns.items():
        for name, headings in product((key, *names), (whole, bare)):
            if key not in places and _fold(name) in headings:
                places[key] = [place for place, heading in enumerate(headings) if heading == _fold(name)]
    return places


def read_table(path: Path, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> list[Row]:
    """The rows under the first line that names the required columns, in any letter case and with any separator.

    In a workbook, they may be on any one sheet.

    Args:
        columns: each column that may be read, and other headings that it goes by, best first.
    """
    if path.suffix.lower() in workbooks.SUFFIXES:
        sheets = workbooks.read_sheets(path, MAX_MEGABYTES).items()
        tables = {name: rows for name, lines in sheets if (rows := _rows(enumerate(lines, 1), columns, required, True))}
        if len(tables) > 1:
            raise InputError(f"the sheets {' and '.join(map(repr, tables))} each have such a table; keep one")
        if tables:
            return tables.popitem()[1]
    else:
        text = read_text(path)
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            lines = ((reader.line_num, cells) for cells in reader)
            if (rows := _rows(lines, columns, required, separator == ",")) is not None:
                return rows
    raise InputError(f"no line names the column{'s' * (len(required) > 1)} {', '.join(required)}")


def _rows(
    lines: Iterator[tuple[int, list[str]]],
    columns: Mapping[str, Sequence[str]],
    required: Collection[str],
    decimal_points: bool,
) -> list[Row] | None:
    """None if no line is the header."""
    for number, header in islice(lines, _MOST_TITLE_LINES):
        places = _places(header[:_MOST_COLUMNS], columns)
        if not places.keys() >= set(required):
            continue
        if twice := [key for key, found in places.items() if len(found) > 1]:
            raise InputError(f"line {number}: there is more than one column {twice[0]}")
        keys, found = {found[0]: key for key, found in places.items()}, {}
        for line, row in lines:
            if row == header or _is_blank_or_comment(row, len(header)):
                continue
            if any(cell.strip() for cell in row[len(header) :]):
                raise InputError(f"line {line} has more cells than the header; quote a decimal comma")
            cells = dict(enumerate(map(str.strip, row[: len(header)])))
            asked = {key: cells.pop(place, "") for place, key in keys.items()}
            found[line] = asked, {header[place]: cell for place, cell in cells.items()}
        numbers = Numbers((cell for asked, _ in found.values() for cell in asked.values()), decimal_points)
        headings = {key: header[place] for place, key in keys.items()}
        return [Row(line, *cells, numbers, headings) for line, cells in found.items()]
    return None


def _is_blank_or_comment(row: Sequence[str], width: int) -> bool:
    """A file's name or a patient's number may start with ``#`` too, so a comment is a line that is no row."""
    filled = sum(bool(cell.strip()) for cell in row)
    if filled == 1:
        return row[0].startswith(("#", "```"))
    return not filled or (row[0].startswith("# ") and len(row) != width)


def write_table(header: Sequence[str], rows: Iterable[Mapping[str, object]], path: Path) -> None:
    """Write a CSV that Excel opens in any script. Text that would start a formula gets an apostrophe first."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) else value

    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, header)
        writer.writerow({key: inert(key) for key in header})
        writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)
