"""The two ends of a stock bundle run: listing its images, and saving its results."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from monai.transforms import Transform

from monai_dental.errors import RefusedError
from monai_dental.reports.formats import CEPH_FORMATS, TEETH_FORMATS
from monai_dental.reports.inputs import gather_inputs
from monai_dental.reports.outputs import output_stems, save

logger = logging.getLogger(__name__)


def image_cases(dataset_dir: str, output_dir: str, **options: Any) -> list[dict[str, Any]]:
    """A sample for an image, or for each one in a folder, with its ``output`` stem and the options that are set."""
    inputs = gather_inputs([Path(dataset_dir)], Path(output_dir))
    stems = output_stems(inputs, Path(output_dir), {*CEPH_FORMATS.values(), *TEETH_FORMATS.values()})
    given = {name: value for name, value in options.items() if value is not None}
    return [{"image": str(path), "output": str(stem), **given} for path, stem in stems.items()]


class SaveResultd(Transform):
    """Save ``result`` under the sample's ``output`` stem, or log why the image was refused."""

    def __init__(self, formats: Sequence[str]) -> None:
        self.formats = formats

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        if isinstance(data["result"], RefusedError):
            logger.warning("%s", data["result"])
        else:
            save(data["result"], data["output"], self.formats)
        return dict(data)
