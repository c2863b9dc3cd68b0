"""Train a small TeethSEG with MONAI's own parts, and map its mask back onto a photo.

python examples/teeth.py DATA
"""

import sys

import torch
from monai import transforms as mt
from monai.data import DataLoader, Dataset, decollate_batch
from monai.engines import SupervisedEvaluator, SupervisedTrainer
from monai.handlers import MeanDice, from_engine
from monai.losses import DiceCELoss

from monai_dental.data import split_cases, tooth_cases
from monai_dental.io import DentalReader
from monai_dental.networks import TeethSEG, TimmEncoder
from monai_dental.transforms import ArchTargetsd, LoadToothMaskd, RandColourd, RandFlipArchd, UprightArchd

BOTH, CLASSES = ["image", "label"], 17  # The background, and 16 places in the arch.
torch.manual_seed(0)
split = split_cases(tooth_cases(sys.argv[1]), folds=5)

load = [mt.LoadImaged("image", reader=DentalReader(channels=3)), LoadToothMaskd(), UprightArchd()]
load += [mt.Resized(BOTH, (96, 96), mode=["area", "nearest-exact"])]
finish = [ArchTargetsd(classes_only=True), mt.NormalizeIntensityd("image"), mt.SelectItemsd(BOTH)]
turn = mt.RandRotated(BOTH, range_x=0.2, prob=0.5, mode=["bilinear", "nearest"])
augment = mt.Compose([*load, RandFlipArchd(prob=0.5), turn, RandColourd(prob=0.8), *finish])
prepare = mt.Compose([*load, *finish])
training, validation = Dataset(split["training"], augment), Dataset(split["validation"], prepare)

encoder = TimmEncoder("resnet18", [1, 2, 3])
network = TeethSEG(encoder, 64, 64, 2, msa_blocks=2, naive_upscalers=1, num_classes=CLASSES, classes_only=True)
optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
loader = DataLoader(training, batch_size=4, shuffle=True)
SupervisedTrainer(torch.device("cpu"), 3, loader, network, optimizer, DiceCELoss(to_onehot_y=True, softmax=True)).run()

evaluator = SupervisedEvaluator(
    torch.device("cpu"),
    DataLoader(validation),
    network,
    postprocessing=mt.AsDiscreted(["pred", "label"], argmax=[True, False], to_onehot=CLASSES),
    key_val_metric={"dice": MeanDice(include_background=False, output_transform=from_engine(["pred", "label"]))},
)
evaluator.run()
print(f"Mean Dice: {evaluator.state.metrics['dice']:.3f}")

batch = next(iter(DataLoader(validation)))
(sample,) = decollate_batch(batch | {"pred": network.eval()(batch["image"])})
back = mt.Compose([mt.AsDiscreted("pred", argmax=True), mt.Invertd(["pred", "label"], prepare, orig_keys="label")])(
    sample
)
print(f"A mask of {tuple(back['pred'].shape)}; the label has the teeth {back['label'].unique().int().tolist()[1:]}")
