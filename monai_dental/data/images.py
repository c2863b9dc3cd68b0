"""The images of a stock bundle run."""

from pathlib import Path
from typing import Any

from monai_dental import ranks
from monai_dental.io.formats import CEPH_FORMATS, TEETH_FORMATS
from monai_dental.io.inputs import gather_inputs, output_stems


def image_cases(dataset_dir: str, output_dir: str, **options: Any) -> list[dict[str, Any]]:
    """A sample for an image, or for each one in a folder, with its ``output`` stem and the options that are set.

    Under ``torchrun``, each rank gets its share.
    """
    inputs = gather_inputs([Path(dataset_dir)], Path(output_dir))
    stems = output_stems(inputs, Path(output_dir), {*CEPH_FORMATS.values(), *TEETH_FORMATS.values()})
    given = {name: value for name, value in options.items() if value is not None}
    return [{"image": str(path), "output": str(stem), **given} for path, stem in ranks.share(list(stems.items()))]
