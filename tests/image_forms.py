"""One picture, saved in every form that clinics use.

Each form writes ``pixels`` into a folder and returns the path, and the spacing and source that reading should give.
"""

import io
import struct

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pillow_heif
import pydicom
from pydicom import uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from pydicom.tag import Tag

pillow_heif.register_heif_opener()


def dicom(pixels, photometric="MONOCHROME2", bits=8, **attributes):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, photometric, bits)
    dataset.update(attributes)
    return dataset


def deep(pixels, bits):
    return (pixels * ((2**bits - 1) / 255)).round().astype(np.uint16)


def _picture(name, change=lambda pixels: pixels, mode=None, **options):
    def write(pixels, folder):
        picture = PIL.Image.fromarray(change(pixels))
        (picture.convert(mode) if mode else picture).save(folder / name, **options)
        return folder / name, None, None

    return write


def _exif(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def _dicom(build, name="x.dcm", spacing=None, source=None, compress=None):
    def write(pixels, folder):
        dataset = build(pixels)
        if compress:
            dataset.compress(compress)
        dataset.save_as(folder / name, enforce_file_format=True)
        return folder / name, spacing, source

    return write


def _baseline_jpeg(pixels):
    dataset = dicom(pixels)
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    with io.BytesIO() as buffer:
        PIL.Image.fromarray(pixels).save(buffer, "JPEG", quality=95)
        dataset.PixelData = encapsulate([buffer.getvalue()])
    return dataset


def _voi_lut(pixels):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 16])
    table.add_new("LUTData", "US", deep(np.roll(np.arange(256), 100), 16).tolist())
    return dicom((pixels + np.uint8(100)).astype(np.uint16), bits=12, VOILUTSequence=[table])


def _rgb(pixels):
    return np.dstack([pixels] * 3)


def _nifti(name, steps, spacing, unit="mm"):
    def write(pixels, folder):
        file = nibabel.Nifti1Image(pixels.T[..., None].astype(np.float32), np.diag([*steps, 1, 1]))
        file.header.set_xyzt_units(unit)
        nibabel.save(file, folder / name.lower())
        return (folder / name.lower()).rename(folder / name), spacing, spacing and "NIfTI"

    return write


def _nrrd(change, header, spacing):
    def write(pixels, folder):
        nrrd.write(str(folder / "x.nrrd"), change(pixels).T, header, compression_level=1)
        return folder / "x.nrrd", spacing, spacing and "NRRD"

    return write


def _tiff(change, sample_format, photometric=1):
    """One strip, by hand, since Pillow cannot write these."""

    def write(pixels, folder):
        values = change(pixels.astype(np.int64))
        (height, width), bits = values.shape, 8 * values.itemsize
        tags = {256: width, 257: height, 258: bits, 262: photometric, 273: 8, 279: values.nbytes, 339: sample_format}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        directory = struct.pack("<H", len(tags)) + entries + bytes(4)
        (folder / "x.tif").write_bytes(b"II*\0" + struct.pack("<I", 8 + values.nbytes) + values.tobytes() + directory)
        return folder / "x.tif", None, None

    return write


def malformed(dataset, **texts):
    """With attributes as given, past pydicom's checks."""
    for keyword, text in texts.items():
        value = text.encode() + b" " * (len(text) % 2)
        dataset[Tag(keyword)] = RawDataElement(Tag(keyword), dictionary_VR(keyword), len(value), value, 0, False, True)
    dataset.set_original_encoding(False, True, "iso8859")
    return dataset


def _padded(pixels):
    dataset = dicom(np.where(pixels == 0, 65535, deep(pixels, 12)).astype(np.uint16), bits=16)
    dataset.add_new("PixelPaddingValue", "US", 65535)
    return dataset


_SQUARE = (0.2, 0.2)
FORMS = {
    "png": _picture("x.png"),
    "upper-case jpeg with dpi": _picture("X.JPEG", quality=95, dpi=(300, 300)),
    "chinese name": _picture("\u5f20\u4e09 $1 \u00e9.bmp"),
    "png named as jpg": _picture("x.jpg", format="PNG"),
    "tiff": _picture("x.TIF", compression="tiff_lzw", dpi=(254, 254)),
    "heic": _picture("x.HEIC", mode="RGB", quality=80, enc_params={"preset": "ultrafast"}),
    "12-bit png": _picture("x.png", lambda pixels: deep(pixels, 12)),
    "16-bit tiff": _picture("x.tiff", lambda pixels: deep(pixels, 16)),
    "signed 8-bit tiff": _tiff(lambda pixels: (pixels - 128).astype("i1"), 2),
    "signed 16-bit tiff": _tiff(lambda pixels: (pixels * 100 - 9000).astype("<i2"), 2),
    "signed 32-bit tiff": _tiff(lambda pixels: (pixels - 2**30).astype("<i4"), 2),
    "32-bit tiff": _tiff(lambda pixels: (pixels * 0x01010101).astype("<u4"), 1),
    "8-bit white-is-zero tiff": _tiff(lambda pixels: (255 - pixels).astype("u1"), 1, 0),
    "16-bit white-is-zero tiff": _tiff(lambda pixels: (65535 - 257 * pixels).astype("<u2"), 1, 0),
    "float white-is-zero tiff": _tiff(lambda pixels: (1 - pixels / 255).astype("<f4"), 3, 0),
    "rgba": _picture("x.png", mode="RGBA"),
    "grey and alpha": _picture("x.png", mode="LA"),
    "palette": _picture("x.png", mode="P"),
    "cmyk": _picture("x.jpg", mode="CMYK", quality=95),
    "exif turn": _picture("x.jpg", np.rot90, quality=95, exif=_exif(6)),
    "exif mirror": _picture("x.jpg", np.fliplr, quality=95, exif=_exif(2)),
    "exif tiff": _picture("x.tif", np.rot90, exif=_exif(6)),
    "nifti": _nifti("x.nii.gz", _SQUARE, _SQUARE),
    "nifti in microns": _nifti("X.NII", (200, 200), _SQUARE, "micron"),
    "nifti of spacing 1": _nifti("x.nii", (1, 1), None),
    "nrrd": _nrrd(lambda pixels: deep(pixels, 12), {"spacings": _SQUARE}, _SQUARE),
    "colour nrrd of spacing 1": _nrrd(_rgb, {}, None),
    "dicom with no suffix": _dicom(lambda p: dicom(p, PixelSpacing=[0.2, 0.2]), "1.2.840.5", _SQUARE, "PixelSpacing"),
    "monochrome1": _dicom(
        lambda p: dicom(deep(255 - p, 12), "MONOCHROME1", 12, ImagerPixelSpacing=[0.2, 0.2]),
        spacing=_SQUARE,
        source="ImagerPixelSpacing",
    ),
    "calibrated dicom": _dicom(
        lambda p: dicom(p, PixelSpacing=[0.2, 0.2], ImagerPixelSpacing=[0.22, 0.22]), "X.DCM", _SQUARE, "PixelSpacing"
    ),
    "magnified dicom": _dicom(
        lambda p: dicom(
            p, PixelSpacing=[0.25, 0.25], ImagerPixelSpacing=[0.25, 0.25], EstimatedRadiographicMagnificationFactor=1.25
        ),
        spacing=_SQUARE,
        source="ImagerPixelSpacing / EstimatedRadiographicMagnificationFactor",
    ),
    "rescale and window": _dicom(
        lambda p: dicom(
            deep(255 - p, 12), bits=16, RescaleSlope=-1, RescaleIntercept=95, WindowCenter=-1952, WindowWidth=4096
        )
    ),
    "padding": _dicom(_padded),
    "inverse presentation": _dicom(lambda p: dicom(255 - p, PresentationLUTShape="INVERSE")),
    "monochrome1 and inverse": _dicom(lambda p: dicom(255 - p, "MONOCHROME1", PresentationLUTShape="INVERSE")),
    "decimal commas": _dicom(
        lambda p: malformed(dicom(p), PixelSpacing="0,2\\0,2", WindowCenter="127,5", WindowWidth="255,0"),
        spacing=_SQUARE,
        source="PixelSpacing",
    ),
    "empty attributes": _dicom(
        lambda p: malformed(
            dicom(p, WindowWidth=100),
            **dict.fromkeys(("RescaleSlope", "RescaleIntercept", "WindowCenter", "NumberOfFrames", "PixelSpacing"), ""),
        )
    ),
    "malformed attributes": _dicom(
        lambda p: malformed(dicom(p), ImagerPixelSpacing="n/a", RescaleSlope="nan", PixelAspectRatio="1:1")
    ),
    "voi lut": _dicom(_voi_lut),
    "ybr": _dicom(lambda p: dicom(convert_color_space(_rgb(p), "RGB", "YBR_FULL"), "YBR_FULL")),
    "dicom jpeg": _dicom(_baseline_jpeg),
    "dicom jpeg-ls": _dicom(lambda p: dicom(deep(p, 12), bits=12), compress=uid.JPEGLSLossless),
    "dicom jpeg 2000": _dicom(lambda p: dicom(deep(p, 16), bits=16), compress=uid.JPEG2000Lossless),
    "dicom rle": _dicom(dicom, compress=uid.RLELossless),
}
