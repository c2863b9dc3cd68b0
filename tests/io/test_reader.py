"""``DentalReader``, images that are already in memory, and volumes that lie somewhere."""

import json
import shutil

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest
import torch
from monai.data import MetaTensor
from monai.transforms import LoadImage
from scipy.spatial.transform import Rotation

from monai_dental import InputError, analyze, save
from monai_dental.io import DentalReader
from monai_dental.io.images.files import read_image
from monai_dental.io.images.in_memory import to_image
from monai_dental.io.images.nifti import write_nifti
from monai_dental.io.images.nrrd import write_segmentation
from monai_dental.io.teeth.labelmaps import read_labelmap
from tests.generated import HEAD, positions
from tests.image_forms import FORMS, dicom
from tests.io.test_images import PIXELS

STEPS = Rotation.from_euler("xyz", (20, 75, -30), degrees=True).as_matrix() * (0.5, 0.25, 1)
ORIGIN = np.array([12.0, -30, 7])
TO_RAS = np.array([-1, -1, 1])


@pytest.mark.parametrize("form", FORMS)
def test_stock_loading_reads_every_form(form, tmp_path):
    path, spacing, source = FORMS[form](PIXELS, tmp_path)
    image = LoadImage(reader=DentalReader(1), ensure_channel_first=True)(path)
    assert np.abs(image.numpy() - PIXELS).mean() < 2
    assert image.meta["spacing_source"] == (source or "unknown")
    assert np.allclose(image.meta["spacing_mm"], spacing or np.nan, equal_nan=True)
    assert np.allclose(image.pixdim[:2], spacing or 1)


def test_no_other_reader_takes_over_a_file_that_we_refuse(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.zeros((20, 20, 9), np.uint8), np.eye(4)), tmp_path / "x.nii")
    with pytest.raises(InputError, match="20 x 20 x 9"):
        LoadImage(reader=DentalReader())(tmp_path / "x.nii")


def test_every_kind_of_image_in_memory_is_the_files(tmp_path):
    (dataset := dicom(PIXELS, PixelSpacing=[0.3, 0.1])).save_as(path := tmp_path / "x.dcm", enforce_file_format=True)
    PIL.Image.fromarray(PIXELS).save(tmp_path / "x.png")
    arrays = [PIXELS, PIXELS[None] / 255, np.dstack([PIXELS] * 3), torch.tensor(PIXELS), MetaTensor(PIXELS[None])]
    for given in (*arrays, PIL.Image.fromarray(PIXELS), LoadImage()(tmp_path / "x.png")):
        image = to_image(given)
        assert np.abs(np.atleast_3d(image.pixels).mean(2) - PIXELS).max() <= 1
        assert image.spacing_mm is None
    for given in (dataset, LoadImage(reader=DentalReader())(path)):
        assert to_image(given).info == read_image(path).info
        assert np.array_equal(to_image(given).pixels, PIXELS)
    assert "RescaleSlope" not in dataset
    with pytest.raises(InputError, match="not one two-dimensional image"):
        to_image(np.zeros(5))


def test_a_model_takes_an_array_and_a_report_needs_no_file(ceph, film, tmp_path):
    from_file = ceph.predict(shutil.copy(film, tmp_path / "a.jpg"))
    (tmp_path / "a.jpg").unlink()
    from_array = ceph.predict(from_file.picture.pixels)
    assert from_array.landmarks == from_file.landmarks
    assert len(save(from_file, tmp_path / "a", ["png"]) + save(from_array, tmp_path / "b", ["image", "dcm"])) == 4
    assert pydicom.dcmread(tmp_path / "b.image.dcm").Rows == from_file.image.height


def volume(kind, pixels, folder):
    if kind == "nii":
        affine = np.vstack([np.column_stack([STEPS, ORIGIN]) * TO_RAS[:, None], (0, 0, 0, 1)])
        nibabel.save(nibabel.Nifti1Image(pixels.T[..., None], affine), folder / "x.nii")
    elif kind == "nrrd":
        header = {"space": "RAS", "space directions": STEPS.T * TO_RAS, "space origin": ORIGIN * TO_RAS}
        nrrd.write(str(folder / "x.nrrd"), pixels.T[..., None], header)
    else:
        directions = " ".join(map(str, (STEPS / (0.5, 0.25, 1)).T.ravel()))
        header = f"ObjectType = Image\nNDims = 3\nTransformMatrix = {directions}\nOffset = 12 -30 7\n"
        header += f"ElementSpacing = 0.5 0.25 1\nDimSize = {pixels.shape[1]} {len(pixels)} 1\nElementType = MET_UCHAR\n"
        (folder / "x.raw").write_bytes(pixels.tobytes())
        data = b"x.raw\n" if kind == "mhd" else b"LOCAL\n" + pixels.tobytes()
        (folder / f"x.{kind}").write_bytes(f"{header}ElementDataFile = ".encode() + data)
    return folder / f"x.{kind}"


@pytest.mark.parametrize("kind", ["nii", "nrrd", "mha", "mhd"])
def test_what_we_write_for_a_volume_lies_on_it(kind, tmp_path):
    pixels = np.resize(PIXELS, (220, 200))
    path = volume(kind, pixels, tmp_path)
    image, place = read_image(path), STEPS @ (60, 80, 0) + ORIGIN
    assert np.array_equal(image.pixels, pixels)
    assert image.spacing_mm == pytest.approx((0.5, 0.25))
    assert np.allclose((LoadImage(reader=DentalReader())(path).affine.numpy() @ (80, 60, 0, 1))[:3], place * TO_RAS)

    mask = np.where(pixels > 200, 11, 0).astype(np.uint8)
    write_nifti(mask, image.info, tmp_path / "mask.nii")
    write_segmentation(mask, image.info, tmp_path / "mask.seg.nrrd")
    values, header = nrrd.read(str(tmp_path / "mask.seg.nrrd"))
    assert np.allclose((60, 80, 0) @ header["space directions"] + header["space origin"], place, atol=1e-4)
    assert np.allclose((nibabel.load(tmp_path / "mask.nii").affine @ (60, 80, 0, 1))[:3], place * TO_RAS, atol=1e-4)
    nrrd.write(str(tmp_path / "cropped.seg.nrrd"), values[60:, 80:], header | {"space origin": place})
    assert np.array_equal(read_labelmap(tmp_path / "cropped.seg.nrrd", image.info)[80:, 60:], mask[80:, 60:])

    result = analyze(HEAD, image=path, spacing=2)
    (ours,) = save(result, tmp_path / "a", ["mrk"])
    content = json.loads(ours.read_text())
    for point, (x, y) in zip(content["markups"][0]["controlPoints"], HEAD.values(), strict=True):
        assert np.allclose(point["position"], STEPS @ (x, y, 0) + ORIGIN, atol=1e-3)
        del point["description"]
    (tmp_path / "slicers.mrk.json").write_text(json.dumps(content))
    for found in (analyze(ours), analyze(tmp_path / "slicers.mrk.json", image=path)):
        assert np.allclose(positions(found), positions(result), atol=1e-3)


def test_a_metaimage_header_cannot_lead_elsewhere(tmp_path):
    (tmp_path / "x.mhd").write_text("NDims = 2\nDimSize = 9 9\nElementType = MET_UCHAR\nElementDataFile = ../y.raw\n")
    with pytest.raises(InputError, match="beside it"):
        read_image(tmp_path / "x.mhd")


@pytest.mark.parametrize(("kind", "name"), [(np.uint8, "MET_UCHAR"), (np.uint16, "MET_USHORT")])
def test_a_metaimage_in_colour(kind, name, tmp_path):
    colours = np.zeros((12, 18, 3), kind)
    colours[:6, :, 0] = colours[:, :9, 2] = np.iinfo(kind).max
    header = f"NDims = 2\nDimSize = 18 12\nElementNumberOfChannels = 3\nElementType = {name}\n"
    (tmp_path / "a.mha").write_bytes(f"{header}ElementDataFile = LOCAL\n".encode() + colours.tobytes())
    assert np.array_equal(read_image(tmp_path / "a.mha").pixels, 255 * (colours > 0))
