"""Images and folders as cameras, file servers and patients' CDs leave them."""

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms
from PIL.ExifTags import IFD, Base
from pydicom.fileset import FileSet

from monai_dental import InputError
from monai_dental.anatomy.facts import Facts, Source, merge
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.images.files import read_image
from monai_dental.io.inputs import gather_inputs
from monai_dental.io.passed_over import PassedOver
from monai_dental.records.identity import Header
from tests.generated import with_view_modifier, write_photo
from tests.image_forms import dicom

PINK = (200, 120, 60)


@pytest.mark.parametrize(
    ("code", "mirrored", "warned"),
    [("789135000", True, False), ("787610003", False, False), ("789134001", False, True), ("789131009", None, False)],
)
def test_a_dicom_photo_says_whether_it_is_mirrored(code, mirrored, warned, tmp_path):
    dataset = with_view_modifier(dicom(np.zeros((4, 4, 3), np.uint8), "RGB"), code)
    dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    header = Header.of(read_image(tmp_path / "a.dcm"))
    assert (header.facts.mirrored, bool(header.warnings)) == (mirrored, warned)


@pytest.mark.parametrize(
    ("taken", "date"),
    [("2024:09:16 10:00:00", "2024-09-16"), ("0000:00:00 00:00:00", None), ("2000:01:01 00:03:00", None)],
)
def test_a_cameras_date_counts_unless_anything_else_gives_one(taken, date, tmp_path):
    write_photo(PIL.Image.new("RGB", (8, 8)), tmp_path / "a.jpg", taken)
    facts = Header.of(read_image(tmp_path / "a.jpg")).facts
    assert facts.date == date
    assert merge(Facts(date="2025-01-02").by(Source.FOLDER_NAME), facts).date == "2025-01-02"


def test_the_date_of_an_edit_is_not_the_visits(tmp_path):
    (exif := PIL.Image.Exif())[Base.DateTime] = "2024:09:16 10:00:00"
    exif.get_ifd(IFD.Exif)[Base.FNumber] = 8
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").patient is None


def test_colours_go_through_their_profile(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for profile, shown in ((swapped, PINK[::-1]), (srgb, PINK), (b"damaged", PINK)):
        PIL.Image.new("RGB", (4, 4), PINK).save(tmp_path / "a.png", icc_profile=profile)
        dataset = dicom(np.full((4, 4, 3), PINK, np.uint8), "RGB", ICCProfile=profile)
        dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)
        for name in ("a.png", "a.dcm"):
            assert read_image(tmp_path / name).pixels[0, 0] == pytest.approx(shown, abs=int(profile is swapped))


@pytest.mark.parametrize("suffix", [".avif", ".jp2", ".gif"])
def test_further_formats_are_read(suffix, tmp_path):
    PIL.Image.new("RGB", (16, 8), PINK).save(path := tmp_path / f"a{suffix}")
    assert list(gather_inputs([tmp_path], None)) == [path]
    assert read_image(path).pixels[7, 15].tolist() == pytest.approx(PINK, abs=3)


def gathered(folder, *used):
    inputs = gather_inputs([folder], None, passed_over=(passed_over := PassedOver(*used)))
    lines = [line.replace(f"{folder}/", "") for line in passed_over.lines()]
    return [path.relative_to(folder).as_posix() for path in inputs], lines


def test_what_is_passed_over_is_named_with_the_reason(tmp_path):
    for name in ("a.png", "@eaDir/a.png/THUMB.png", "#recycle/b.png", "$RECYCLE.BIN/c.png", "#12/d.png", "raw.dng"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("L", (4, 4)).save(tmp_path / name, "TIFF" if name == "raw.dng" else None)
    for name in ("scan.pdf", "notes.docx", "list.csv"):
        (tmp_path / name).touch()
    assert gathered(tmp_path, tmp_path / "list.csv") == (
        ["#12/d.png", "a.png"],
        [
            "Passed over 3 (hidden, or a system's folder of thumbnails or deleted files): "
            "#recycle, $RECYCLE.BIN, @eaDir",
            "Passed over 1 (not an image): notes.docx",
            "Passed over 1 (camera RAW; export it as JPEG or TIFF): raw.dng",
            "Passed over 1 (PDF; export its image as PNG or JPEG): scan.pdf",
        ],
    )
    with pytest.raises(InputError, match="camera RAW"):
        read_image(tmp_path / "raw.dng")


def test_a_cd_gives_what_its_dicomdir_lists_and_photos_that_were_added(tmp_path):
    picture = PIL.Image.new("L", (4, 4))
    picture.save(tmp_path / "preview.png")
    (listed := FileSet()).add(wrap_image(tmp_path / "preview.png"))
    listed.write(tmp_path)
    write_photo(picture, tmp_path / "upper.jpg", "2024:09:16 10:00:00")
    inputs, lines = gathered(tmp_path)
    assert inputs == ["PT000000/ST000000/SE000000/IM000000", "upper.jpg"]
    assert "Passed over 1 (not listed in DICOMDIR; to use one, give its own path): preview.png" in lines
    assert list(gather_inputs([tmp_path / "preview.png"], None)) == [tmp_path / "preview.png"]
