"""Train a small D-CeLR with MONAI's own parts, and map its points back onto a film.

python examples/landmarks.py DATA
"""

import sys

import torch
from monai import transforms as mt
from monai.data import DataLoader, Dataset, decollate_batch
from monai.engines import SupervisedEvaluator, SupervisedTrainer
from monai.handlers import IgniteMetricHandler, from_engine

from monai_dental.data import landmark_cases, split_cases
from monai_dental.io import DentalReader
from monai_dental.losses import DCeLRLoss
from monai_dental.metrics import RadialErrorMetric
from monai_dental.networks import DCeLR
from monai_dental.transforms import RandCrop, RandToned, RandTurn, RandWarpd, StretchTo, Warpd

LANDMARKS, SIZE = ["S", "N", "Me", "Go"], (128, 128)
torch.manual_seed(0)
split = split_cases(landmark_cases(sys.argv[1], LANDMARKS), folds=5)  # Each label is (K, 2): x and y in pixels.

load = [mt.LoadImaged("image", reader=DentalReader(channels=1)), mt.Resized("image", 256, size_mode="longest")]
finish = [mt.NormalizeIntensityd("image"), mt.SelectItemsd(["image", "label"])]
# Our spatial transforms also bring the points along with what MONAI's did to the image.
warp = RandWarpd([RandTurn(10), RandCrop((1.3, 2.5)), StretchTo(SIZE)], point_keys="label")
augment = mt.Compose([*load, warp, RandToned(prob=0.5), mt.RandGaussianNoised("image", std=5), *finish])
prepare = mt.Compose([*load, Warpd([StretchTo(SIZE)], point_keys="label"), *finish])
training, validation = Dataset(split["training"], augment), Dataset(split["validation"], prepare)

network = DCeLR(len(LANDMARKS), backbone="resnet18", hidden_size=32, mlp_dim=64, num_heads=2, dense_coarse=True)
loss = DCeLRLoss()
optimizer = torch.optim.AdamW([*network.parameters(), *loss.parameters()], lr=1e-3)
loader = DataLoader(training, batch_size=4, shuffle=True)
SupervisedTrainer(torch.device("cpu"), 3, loader, network, optimizer, loss).run()

metric = IgniteMetricHandler(RadialErrorMetric(spacing=1), output_transform=from_engine(["pred", "label"]))
evaluator = SupervisedEvaluator(torch.device("cpu"), DataLoader(validation), network, key_val_metric={"error": metric})
evaluator.run()
print(f"Mean error: {evaluator.state.metrics['error']:.1f} of the network's pixels")

batch = next(iter(DataLoader(validation)))
(sample,) = decollate_batch(batch | {"pred": network.eval()(batch["image"])})
back = mt.Invertd(["pred", "label"], prepare, orig_keys="label")(sample)
for name, found, true in zip(LANDMARKS, back["pred"].tolist(), back["label"].tolist(), strict=True):
    print(f"{name} is found at ({found[0]:.1f}, {found[1]:.1f}), and labelled at ({true[0]:.1f}, {true[1]:.1f})")
