"""Store images in a DICOMweb archive. Plain images are wrapped as DICOM first."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monai_dental.anatomy.task_names import TaskName
from monai_dental.cli import options
from monai_dental.errors import InputError

if TYPE_CHECKING:
    from pydicom import Dataset

    from monai_dental.label.archive.client import Archive

_KINDS = {"DX": "film (DX)", "XC": "photo (XC)"}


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
    add("--modality", type=str.upper, choices=_KINDS, help="DX for films, XC for photos (default: told for each image)")
    options.add_spacing(parser)


def run(arguments: Namespace) -> int:
    options.require_extra("label", "dicomweb_client")
    from monai_dental.cli.clinic import passing_over
    from monai_dental.io.inputs import gather_inputs
    from monai_dental.label.archive.client import Archive

    with options.as_usage():
        archive = Archive(arguments.url)
    with passing_over(arguments) as passed_over:
        if not (inputs := list(gather_inputs(arguments.inputs, None, passed_over=passed_over))):
            raise options.UsageError(f"found nothing to read in {', '.join(map(str, arguments.inputs))}")
        stored = _store(inputs, archive, arguments)
        print(f"{len(stored)} of {len(inputs)} images are stored in {archive.url}")
        for path, modality in sorted(stored.items(), key=lambda each: each[1]):
            print(f"{path}: {_KINDS.get(modality, f'modality {modality}')}".encode(errors="replace").decode())
        if stored and not arguments.modality:
            films, photos = (list(stored.values()).count(modality) for modality in _KINDS)
            print(f"As films: {films}. As photos: {photos}. Where that is wrong, upload the file with --modality.")
    return int(len(stored) < len(inputs))


def _store(inputs: list[Path], archive: "Archive", arguments: Namespace) -> dict[Path, str]:
    """The modality of each image that was stored."""
    from tqdm import tqdm

    from monai_dental.label.errors import UnavailableError

    stored: dict[Path, str] = {}
    for path in tqdm(inputs, unit="file", disable=None, leave=False):
        try:
            archive.store([dataset := _to_store(path, arguments)])
            stored[path] = str(dataset.get("Modality") or "unknown")
        except UnavailableError as error:
            advice = "Run the command again later: an image that is stored twice is kept once"
            raise InputError(f"{error.cause}. {len(stored)} of {len(inputs)} images were stored. {advice}") from error
        except InputError as error:
            tqdm.write(f"{path}: {error.cause}", file=sys.stderr)
    return stored


@cache
def _model(task: TaskName) -> Any:
    from monai_dental.bundle.models import CephModel, TeethModel

    return (CephModel if task is TaskName.CEPH else TeethModel)(fast=True)


def _to_store(path: Path, arguments: Namespace) -> "Dataset":
    """Among films and photos, ``--spacing`` is for the films."""
    from monai_dental.anatomy.facts import Facts
    from monai_dental.io.images.files import read_image
    from monai_dental.label.archive.studies import as_dicom
    from monai_dental.tasks.kinds import task_by_models

    image = read_image(path)
    details = {name: getattr(arguments, name) for name in ("spacing", "modality", "patient_id", "patient_name")}
    if image.header is None and not arguments.modality:
        is_film = task_by_models(image, lambda task: _model(task).find(image, Facts())) is TaskName.CEPH
        details |= {"modality": "DX"} if is_film else {"modality": "XC", "spacing": None}
    return as_dicom(image, **details)
