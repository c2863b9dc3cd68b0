"""Short runs of ``ceph_tracing``'s recipe with and without the paper's fused map and flow, scored on validation."""

import argparse
import json
from pathlib import Path
from typing import Any

import monai_dental
from monai_dental.bundle.locate import find_bundle

VARIANTS: dict[str, dict[str, Any]] = {
    **{f"both, seed {seed}": {"seed": seed} for seed in range(2)},
    "no flow": {"loss_def#finetune": "laplace"},
    "no fused map": {"network_def#keep_fused": False},
}
_SHORT = {"epochs": 3, "image_size": [256, 256], "working_size": 900, "network_def#denoising": [1.7, 3.4, 5.1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    common = _SHORT | {
        "initial_weights": str(find_bundle("ceph", "ceph_landmarks") / "models" / "model.pt"),
        "val_interval": 3,
    }
    for name, variant in VARIANTS.items():
        if not (path := arguments.output / f"{name}.json").exists():
            settings = common | variant | {"quiet": True}
            figures = monai_dental.train(
                "ceph", arguments.data, arguments.output / name, bundle="ceph_tracing", resume=True, settings=settings
            )
            path.write_text(json.dumps(figures))
        print("{:<16}{val_mre_mm:.3f} mm   {val_sdr_2mm:.3f}".format(name, **json.loads(path.read_text())), flush=True)


if __name__ == "__main__":
    main()
