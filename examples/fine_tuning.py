"""Load the shipped landmark network through MONAI, and fine-tune it in a plain loop.

python examples/fine_tuning.py DATA
"""

import sys

import monai.bundle
import torch
from monai import transforms as mt
from monai.data import DataLoader, Dataset

from monai_dental.bundle import BUNDLE_DIR
from monai_dental.data import landmark_cases
from monai_dental.io import DentalReader
from monai_dental.losses import DCeLRLoss
from monai_dental.transforms import RandCrop, RandTurn, RandWarpd, Standardize, StretchTo

network = monai.bundle.load("ceph_landmarks", bundle_dir=BUNDLE_DIR, workflow_type="infer", device="cpu")
assert isinstance(network, torch.nn.Module)
config = monai.bundle.ConfigParser.load_config_file(BUNDLE_DIR / "ceph_landmarks" / "configs" / "infer.json")

warp = RandWarpd([RandTurn(10), RandCrop((1.05, 1.3)), StretchTo(config["image_size"])], point_keys="label")
load = mt.LoadImaged("image", reader=DentalReader(channels=1))
augment = mt.Compose([load, warp, mt.Lambdad("image", Standardize()), mt.SelectItemsd(["image", "label"])])
films = Dataset(landmark_cases(sys.argv[1], config["landmarks"]), augment)

loss, optimizer = DCeLRLoss(), torch.optim.AdamW(network.train().parameters(), lr=1e-4)
for batch in DataLoader(films, batch_size=2, shuffle=True):
    points = batch["label"].float()
    value = loss(network(batch["image"], points), points)
    optimizer.zero_grad()
    value.backward()
    optimizer.step()
    print(f"Loss: {value.item():.3f}")
