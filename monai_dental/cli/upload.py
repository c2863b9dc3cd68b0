"""Store images in a DICOMweb archive. Plain images are wrapped as DICOM first."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from monai_dental.cli import options
from monai_dental.errors import InputError


def _dicom_text(text: str) -> str:
    if not (0 < len(text) <= 63 and text.isprintable()) or "\\" in text:
        raise ArgumentTypeError("give 1 to 63 printable characters, without a backslash")
    return text


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="images, or folders of them")
    add("url", metavar="DICOMWEB_URL", help="such as http://127.0.0.1:8042/dicom-web")
    add("--patient-id", type=_dicom_text, help="of all the images (default: each is a patient of its own)")
    add("--patient-name", type=_dicom_text, help="as Family^Given (default: the file's name)")
    add("--modality", type=str.upper, choices=("DX", "XC"), help="default: DX (X-ray) if grey, else XC (photo)")
    options.add_spacing(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("label", "dicomweb_client")
    from tqdm import tqdm

    from monai_dental.io.inputs import gather_inputs
    from monai_dental.label.archive.client import Archive
    from monai_dental.label.archive.studies import as_dicom
    from monai_dental.label.errors import UnavailableError

    with options.as_usage():
        archive = Archive(arguments.url)
    if not (inputs := list(gather_inputs(arguments.inputs, None))):
        raise options.UsageError(f"found nothing to read in {', '.join(map(str, arguments.inputs))}")
    details = {name: getattr(arguments, name) for name in ("spacing", "modality", "patient_id", "patient_name")}
    stored = 0
    for path in tqdm(inputs, unit="file", disable=None, leave=False):
        try:
            archive.store([as_dicom(path, **details)])
            stored += 1
        except UnavailableError as error:
            advice = "Run the command again later: an image that is stored twice is kept once"
            raise InputError(f"{error.cause}. {stored} of {len(inputs)} images were stored. {advice}") from error
        except InputError as error:
            tqdm.write(f"{path}: {error.cause}", file=sys.stderr)
    print(f"{stored} of {len(inputs)} images are stored in {archive.url}")
    return int(stored < len(inputs))
