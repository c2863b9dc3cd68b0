import unicodedata
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from monai_dental import InputError
from monai_dental.anatomy.facts import Facts
from monai_dental.io.manifest import read_manifest

ANA = Facts("Ana Núñez", None, "2012-06-02", "female", "2026-04-25", (0.125, 0.125), mirrored=True, jaw="upper")


@pytest.fixture
def manifest(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "list.csv")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "file,patient,date,birth_date,sex,spacing,mirrored,jaw\n"
        "a.jpg,Ana Núñez,2026-04-25,2012-06-02,female,0.125,yes,upper",
        "Our patients;;\r\n\r\nJaw;Mirror;Pixel size (mm);Gender;DOB;Date;Patient Name;File name;Notes\r\n;;;\r\n"
        "Maxilla;X;0,125;F;02.06.2012;25.04.2026 09:30; Ana  Núñez ;a.jpg;late\r\n",
        "FILE\tNAME\tDate (mm/dd/yyyy)\tBorn\tSEX\tSPACING\tMIRRORED\tJAW\n"
        "a.jpg\tAna Núñez\t4/25/2026\tJune 2nd, 2012\tf\t0.125 mm x 0.125 mm\tTRUE\tU\n",
    ],
)
def test_a_table_as_people_save_it(text, encoding, manifest):
    assert [row[1:] for row in manifest(text, encoding).rows] == [("a.jpg", ANA)]


@pytest.mark.parametrize(
    "cell",
    [
        "2026/4/3",
        "20260403",
        "3 Apr 2026",
        "03-APR-2026",
        "Friday, April 3, 2026",
        "2026-04-03T10:00:00Z",
        "2026年4月3日",
    ],
)
def test_a_date_that_can_mean_one_day(cell, manifest):
    assert manifest(f'file,date\na,"{cell}"').rows[0][2].patient.date == "2026-04-03"


@pytest.mark.parametrize(
    ("heading", "other", "expected"),
    [
        ("date", "25/04/2026", "2026-04-03"),
        ("date", "4/25/2026", "2026-03-04"),
        ("Date (DD.MM.YYYY)", "", "2026-04-03"),
        ("date (mm/dd/yyyy)", "n/a", "2026-03-04"),
    ],
)
def test_the_heading_or_another_date_settles_the_order(heading, other, expected, manifest):
    assert manifest(f"file,{heading}\na,03/04/2026\nb,{other}").rows[0][2].patient.date == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,date\na,2026-04-25\n\nb,03/04/2026", r"line 4 \(b\), date: .* could be 2026-03-04 or 2026-04-03"),
        ("file,date\na,25/04/2026\nb,04/25/2026\nc,03/04/2026", "line 4 .* could be"),
        ("file,date\na,25/04/26", "line 2 .* whole year"),
        ("file,date\na,2026-02-30", "line 2 .* not a date"),
        ("file,date\na,46115", "line 2 .* not a date"),
        ("file,date,born\na,2012-01-01,2026-01-01", "line 2 .* before the birth date"),
        ("file,sex\na,2", "line 2 .* not female or male"),
        ("file,mirrored\na,perhaps", "line 2 .* not yes or no"),
        ("file,spacing\na,100", "line 2 .* not mm per pixel"),
        ("file,spacing\na,0.1x", "line 2 .* not mm per pixel"),
        ("patient,date\nAna,2026-01-01", "no line names the column file"),
        ("file,Geschlecht\na,w", "none of the columns"),
    ],
)
def test_what_cannot_be_read_is_named(text, message, manifest):
    with pytest.raises(InputError, match=rf"list\.csv: .*{message}"):
        manifest(text)


@pytest.mark.parametrize(
    "name",
    ["ana/2025/Ceph.JPG", "./ANA/2025/ceph.jpg", "2025\\ceph", "D:\\Old\\ana\\2025\\Ceph.JPG", "{}/ana/2025/Ceph.JPG"],
)
def test_a_row_finds_its_file(name, manifest, tmp_path):
    files = [tmp_path / "ana" / year / "Ceph.JPG" for year in ("2025", "2026")]
    assert manifest(f"file,sex\n{name.format(tmp_path)},f").match(files) == ({files[0]: Facts(sex="female")}, [])


def test_a_row_that_fits_no_file_or_several_is_named(manifest, tmp_path):
    files = [tmp_path / "ana" / "a.jpg", tmp_path / "bo" / "a.jpg"]
    (tmp_path / "photo.jpg").touch()
    found, unmatched = manifest("file,sex\nphoto.jpg,f\ntypo.jpg,f\n,m\ncy/a.jpg,m\nbo/a,m\nbo/a.jpg,M").match(files)
    assert found == {files[1]: Facts(sex="male")}
    assert [line.split(": ", 1)[1] for line in unmatched] == [
        "line 3: there is no image 'typo.jpg'",
        "line 4: the row names no file",
        "line 5: there is no image 'cy/a.jpg'",
    ]
    with pytest.raises(InputError, match=r"line 2: 'a\.jpg' could be"):
        manifest("file,sex\na.jpg,f").match(files)
    with pytest.raises(InputError, match="lines 2 and 3"):
        manifest("file,sex\nbo/a.jpg,f\nbo/a,m").match(files)


def test_a_row_for_another_patients_namesake_is_not_taken(manifest, tmp_path):
    (tmp_path / "ceph.jpg").touch()
    assert manifest("file,sex\nceph.jpg,f").match([Path(tmp_path, "bo", "ceph.jpg")]) == ({}, [])


@pytest.mark.parametrize("patient", [",", "Ana Silva,", "Ana Silva,2025-017", ",2025-03", ",1", "Ana May,"])
@pytest.mark.parametrize(
    "rest", ["before/ceph.jpg", "2025/films/ceph.jpg", "ceph.jpg", "2025-03-14/ceph.jpg", "1/ceph.jpg", "may/ceph.jpg"]
)
def test_a_full_path_from_before_a_move_finds_no_other_patients_image(patient, rest, manifest, tmp_path):
    ana, bob = (tmp_path / name / rest for name in ("ana", "bob"))
    rows = manifest(f"file,patient,patient_id,sex\nD:/patients/ana/{rest},{patient},f".replace("/", "\\"))
    assert (list(rows.match([ana, bob])[0]), rows.match([bob])[0], len(rows.match([bob])[1])) == ([ana], {}, 1)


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
