"""Excel workbooks, through openpyxl."""

import unicodedata
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from monai_dental.errors import InputError

SUFFIXES = (".xlsx", ".xlsm")
_MOST_CELLS = 1_000_000


def read_sheets(path: Path, most_megabytes: int) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, as text. A merged cell's value stands in each of its rows."""
    import openpyxl  # Most runs have no workbook.

    if not is_zipfile(path):
        raise InputError("it is damaged, or has a password; save it as an Excel workbook without one")
    with ZipFile(path) as parts:
        if sum(each.file_size for each in parts.infolist() if each.filename.endswith(".xml")) > most_megabytes * 1e6:
            raise InputError(f"unpacked, the workbook is larger than {most_megabytes} MB")
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it would not save again.
        workbook = openpyxl.load_workbook(path, data_only=True, keep_links=False)
    return {sheet.title: _rows(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"}


def _rows(sheet: Any) -> list[list[str]]:
    if sheet.max_row * sheet.max_column > _MOST_CELLS:
        raise InputError(f"the sheet {sheet.title!r} spans over {_MOST_CELLS:,} cells; copy the table to a new one")
    rows = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _text(cell: Any) -> str:
    if isinstance(cell.value, datetime):
        return cell.value.date().isoformat()
    if type(cell.value) is int and set(cell.number_format) == {"0"}:  # The format 000 shows 7 as 007.
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else unicodedata.normalize("NFKC", str(cell.value))
