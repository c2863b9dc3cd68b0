import struct
import zlib

import nibabel
import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError
from monai_dental.anatomy.images import ImageInfo
from monai_dental.io.images.files import image_stem, is_image, read_image
from monai_dental.io.images.nifti import write_nifti
from monai_dental.io.images.nrrd import write_nrrd
from tests.image_forms import FORMS, dicom

PIXELS = np.clip(np.add.outer(np.arange(96) * 2.2, np.arange(64) * 1.5) - 20, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_picture(form, tmp_path):
    path, spacing, source = FORMS[form](PIXELS, tmp_path)
    image = read_image(path)
    assert is_image(path)
    assert (image.spacing_mm, image.spacing_source) == (spacing, source)
    assert image.pixels.dtype == np.uint8
    assert np.abs(np.atleast_3d(image.pixels).mean(axis=2) - PIXELS).mean() < 2


@pytest.mark.parametrize(
    "form", ["png", "upper-case jpeg with dpi", "tiff", "heic", "nifti", "nrrd", "monochrome1", "dicom rle"]
)
@pytest.mark.parametrize("share", [0, 0.1, 0.7])
def test_a_cut_off_file_is_named(form, share, tmp_path):
    path = FORMS[form](PIXELS, tmp_path)[0]
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=path.name):
        read_image(path)


def test_dicom_spacing_is_stored_as_row_then_column(tmp_path):
    dicom(PIXELS, PixelSpacing=[0.3, 0.1]).save_as(tmp_path / "a.dcm", enforce_file_format=True)
    dicom(PIXELS, PixelAspectRatio=[3, 1], PixelSpacing=[0, 0]).save_as(tmp_path / "b.dcm", enforce_file_format=True)
    assert read_image(tmp_path / "a.dcm").spacing_mm == (0.1, 0.3)
    assert (read_image(tmp_path / "b.dcm").spacing_mm, read_image(tmp_path / "b.dcm").pixel_aspect) == (None, 3)


def test_dicom_without_a_preamble_reads(tmp_path):
    dataset = dicom(PIXELS)
    del dataset.file_meta
    dataset.save_as(tmp_path / "bare.dcm", implicit_vr=True)
    assert np.array_equal(read_image(tmp_path / "bare.dcm").pixels, PIXELS)


@pytest.mark.parametrize("side", [12300, 30000])
def test_a_huge_picture_is_refused_from_its_header(side, tmp_path):
    PIL.Image.fromarray(PIXELS).save(tmp_path / "x.png")
    content = bytearray((tmp_path / "x.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "x.png").write_bytes(content)
    dicom(PIXELS, Rows=side, Columns=side).save_as(tmp_path / "x.dcm", enforce_file_format=True)
    (tmp_path / "x.nrrd").write_text(f"NRRD0004\ntype: uchar\ndimension: 2\nsizes: {side} {side}\nencoding: raw\n\n")
    for name in ("x.png", "x.dcm", "x.nrrd"):
        with pytest.raises(InputError, match="150 megapixels"):
            read_image(tmp_path / name)


def test_volumes_and_films_are_not_images(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.zeros((20, 20, 9), np.uint8), np.eye(4)), tmp_path / "x.nii")
    dicom(np.stack([PIXELS] * 2)).save_as(tmp_path / "x.dcm", enforce_file_format=True)
    with pytest.raises(InputError, match="20 x 20 x 9"):
        read_image(tmp_path / "x.nii")
    with pytest.raises(InputError, match="2 frames"):
        read_image(tmp_path / "x.dcm")


@pytest.mark.parametrize(
    ("write", "name", "pixels"),
    [
        (write_nifti, "x.nii.gz", PIXELS),
        (write_nrrd, "x.nrrd", PIXELS),
        (write_nrrd, "x.nrrd", np.dstack([PIXELS, 255 - PIXELS, PIXELS])),
    ],
)
def test_what_we_write_reads_back(write, name, pixels, tmp_path):
    write(pixels, ImageInfo(spacing_mm=(0.1, 0.25)), tmp_path / name)
    image = read_image(tmp_path / name)
    assert np.array_equal(image.pixels, pixels)
    assert image.spacing_mm == (0.1, 0.25)


def test_stems(tmp_path):
    assert [image_stem(tmp_path / name) for name in ("a.b.PNG", "a.nii.gz", "1.2.3")] == ["a.b", "a", "1.2.3"]
