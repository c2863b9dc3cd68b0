"""Images, labels and bundles for the server's tests, all made from the demo's images."""

import json
import shutil

import numpy as np
import PIL.Image
import torch

from monai_dental.anatomy.images import ImageInfo
from monai_dental.io.images.nrrd import write_nrrd

#: Pixels that are neither 1 mm nor square.
SPACING = (0.4, 0.3)


def write_stretched(source, path, size):
    with PIL.Image.open(source) as picture:
        write_nrrd(np.asarray(picture.resize(size)), ImageInfo(spacing_mm=SPACING), path)


def write_variants(source, folder, count):
    """The image, smaller and turned a little differently each time."""
    folder.mkdir(parents=True, exist_ok=True)
    with PIL.Image.open(source) as picture:
        picture.thumbnail((500, 500))
        for index in range(count):
            picture.rotate(2 * index - count, PIL.Image.Resampling.BILINEAR).save(folder / f"{index}.png")
    return sorted(folder.glob("*.png"))


def quick_bundle(source, folder, spoil=False):
    """A copy that looks once and never searches. Spoiled, its first layer's statistics are far off."""
    shutil.copytree(source, folder)
    for name, key in (("inference", lambda config: config), ("train", lambda config: config["validate"])):
        config = json.loads((path := folder / "configs" / f"{name}.json").read_text())
        key(config)["inferer"] |= {"views": 1} | ({"search_above": None} if "landmarks" in config else {})
        path.write_text(json.dumps(config | {"batch_size": 2}))
    if spoil:
        weights = torch.load(folder / "models" / "model.pt", weights_only=True)
        weights[next(name for name in weights if name.endswith("running_var"))] *= 0.001
        torch.save(weights, folder / "models" / "model.pt")
    return folder
