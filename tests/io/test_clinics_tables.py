"""Manifests as a practice's software and its spreadsheets write them."""

import unicodedata
from datetime import datetime

import openpyxl
import pytest

from monai_dental import InputError
from monai_dental.anatomy.facts import Facts
from monai_dental.io.manifest import read_manifest


@pytest.fixture
def manifest(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "list.csv")

    return read


@pytest.mark.parametrize(
    ("name", "encoding"), [("Łucja", "cp1250"), ("Дарья", "cp1251"), ("花子", "shift_jis"), ("Zoë", "cp1252")]
)
def test_no_code_page_is_guessed(name, encoding, manifest):
    text = f"file,patient\na.jpg,{name}\n"
    with pytest.raises(InputError, match="save it as UTF-8"):
        manifest(text, encoding)
    assert {manifest(text, each).rows[0][2].name for each in ("utf-8", "utf-8-sig", "utf-16", "utf-32")} == {name}


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("First name,Last name", "Lena,Okonedo"),
        ("Name,First name", "Okonedo,Lena"),
        ("Name,Surname", "Lena,Okonedo"),
        ("Nachname,Vorname", "Okonedo,Lena"),
        ("Patient,Given name,Family name", "Lena Okonedo,Lena,Okonedo"),
    ],
)
def test_a_name_in_parts_is_joined(headings, cells, manifest):
    assert manifest(f"file,{headings}\na.jpg,{cells}").rows[0][2].name == "Lena Okonedo"


def test_surnames_alone_are_refused_and_unknown_columns_named(manifest):
    with pytest.raises(InputError, match="'Surname' does not tell relatives apart"):
        manifest("file,Surname\na.jpg,Okonedo")
    assert manifest("file,Name,Imię,Empty\na.jpg,Okonedo,Lena,").unused == ("Imię",)


def test_rows_find_files_whose_names_a_spreadsheet_or_a_system_changed(manifest, tmp_path):
    files = [tmp_path / name for name in ("#12.jpg", "007.jpg", "70.jpg", unicodedata.normalize("NFD", "Zoë.jpg"))]
    found, unmatched = manifest("file,patient\n# A comment\n#12.jpg,A\n7,B\n70,C\nZoë.jpg,D").match(files)
    assert ([found[file].name for file in files], unmatched) == (list("ABCD"), [])
    with pytest.raises(InputError, match="line 2"):
        manifest("file,patient\n7,B").match([tmp_path / "007.jpg", tmp_path / "07.jpg"])


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["How to fill this in"])
    sheet = workbook.create_sheet("Patients")
    sheet.append(["Our patients"])
    sheet.append(["File", "Patient", "Patient ID", "Date", "Spacing", "Mirrored"])
    sheet.append(["a.jpg", "Łucja Wróbel", 7, datetime(2026, 3, 4, 9, 30), 0.125, True])
    sheet.append(["b.jpg"])
    sheet["C3"].number_format = "0000"
    sheet.merge_cells("B3:B4")
    workbook.save(path := tmp_path / "list.xlsx")
    assert read_manifest(path).rows == (
        (3, "a.jpg", Facts("Łucja Wróbel", "0007", date="2026-03-04", spacing=(0.125, 0.125), mirrored=True)),
        (4, "b.jpg", Facts("Łucja Wróbel")),
    )
    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(InputError, match="'Patients' and 'Patients Copy' each have such a table"):
        read_manifest(path)
    path.write_text("file,patient")
    with pytest.raises(InputError, match="damaged, or has a password"):
        read_manifest(path)
