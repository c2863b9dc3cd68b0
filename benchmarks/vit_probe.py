"""Choose a ViT for TeethSEG's own structure: fit a linear layer to its frozen tokens, and score that on validation.

python benchmarks/vit_probe.py RENDERS clip|dinov2 PIXELS
"""

import argparse
import time

import torch
from monai.bundle import ConfigParser
from monai.transforms import Compose
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from torch.nn import functional as F

from monai_dental.anatomy.teeth import POSITIONS
from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.networks import OpenClipEncoder, TimmEncoder
from monai_dental.transforms import ArchTargetsd, StretchTo, UprightArchd, Warpd

COUNTS = {"training": 160, "validation": 48}
CLASSES = 1 + len(POSITIONS)


def pretrained(name: str, size: int) -> tuple[OpenClipEncoder | TimmEncoder, tuple]:
    """The encoder, and the mean and deviation of its inputs."""
    if name == "clip":
        return OpenClipEncoder("ViT-B-16-quickgelu", "openai", size), (OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)
    encoder = TimmEncoder("vit_small_patch14_dinov2.lvd142m", [-1], pretrained=True, img_size=size)
    return encoder, (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("renders")
    parser.add_argument("name", choices=("clip", "dinov2"))
    parser.add_argument("size", type=int)
    arguments = parser.parse_args()
    config = ConfigParser(read_config(find_bundle("teeth"), "train") | {"dataset_dir": arguments.renders})
    resize = Warpd([StretchTo((arguments.size, arguments.size))], mask_keys="label")
    prepare = Compose([*config.get_parsed_content("load"), UprightArchd(), resize, ArchTargetsd(classes_only=True)])
    encoder, levels = pretrained(arguments.name, arguments.size)
    encoder.eval().requires_grad_(False)
    mean, deviation = 255 * torch.tensor(levels)[..., None, None]

    tokens, truth, began = {}, {}, time.process_time()
    for split, count in COUNTS.items():
        cases = config.get_parsed_content("split")[split]
        samples = [prepare(case) for case in cases[:: max(1, len(cases) // count)][:count]]
        tokens[split] = torch.cat(
            [encoder((each["image"].as_tensor()[None] - mean) / deviation)[0] for each in samples]
        )
        truth[split] = torch.cat([each["label"].as_tensor().long() for each in samples])
    seconds = (time.process_time() - began) / sum(map(len, tokens.values()))

    torch.manual_seed(0)
    width = encoder.channels[0]
    probe = torch.nn.Sequential(torch.nn.BatchNorm2d(width), torch.nn.Conv2d(width, CLASSES, 1))
    optimizer = torch.optim.AdamW(probe.parameters(), 3e-3)
    for _ in range(800):
        chosen = torch.randint(len(tokens["training"]), (8,))
        labels = truth["training"][chosen, 2::4, 2::4]
        optimizer.zero_grad()
        logits = F.interpolate(probe(tokens["training"][chosen]), labels.shape[1:], mode="bilinear")
        F.cross_entropy(logits, labels).backward()
        optimizer.step()
    found = F.interpolate(probe.eval()(tokens["validation"]).detach(), arguments.size, mode="bilinear").argmax(1)
    pairs = [(found == each, truth["validation"] == each) for each in POSITIONS if each % 8]  # No third molars.
    miou = torch.stack([(one & other).sum() / (one | other).sum() for one, other in pairs]).mean()
    print(f"{arguments.name} at {arguments.size} px: mIoU {miou:.3f}, {seconds:.2f} s an image")


if __name__ == "__main__":
    main()
