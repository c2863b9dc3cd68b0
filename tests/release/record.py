"""Write ``fixtures`` with the first release, and record the values that the tests beside this script have on it.

    mkdir RELEASE && git archive dca8a4d | tar -x -C RELEASE
    PYTHONPATH=RELEASE:. python tests/release/record.py [--values [PYTEST_OPTION...]]

``--values`` keeps the files, as is right after adding a test. A test that fails on a later version is never a reason to
record again: users have such programs and files.
"""

import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image
import pytest

import monai_dental
from tests.bundle.tiny import CEPH, TEETH
from tests.generated import HEAD, toy_mask, write_labelme, write_shapes, write_teeth3ds
from tests.release import values
from tests.release.programs import run, serving

RELEASE, HERE = Path(monai_dental.__file__).resolve().parents[1], Path(__file__).resolve().parent
#: Smaller still than the other tests' models, since a checkpoint holds each weight three times.
_NARROW = {"int8": False, "network_def#hidden_size": 16, "network_def#mlp_dim": 32, "learning_rate": 0.005}
SETTINGS = {
    "ceph": CEPH
    | _NARROW
    | {"epochs": 30, "network_def#backbone": "test_efficientnet", "network_def#pyramid_channels": 8},
    "teeth": TEETH
    | _NARROW
    | {"epochs": 2, "samples_per_epoch": 600, "network_def#hidden_size": 32, "network_def#skip_width": 8}
    | {"network_def#encoder#name": "test_efficientnet", "network_def#msa_blocks": 1},
}


def write_inputs():
    Path("inputs/teeth").mkdir(parents=True)
    for name, source in (("film", "ceph_landmarks"), ("arch", "teeth_segmentation")):
        with PIL.Image.open(*(RELEASE / "bundles" / source / "docs").glob("*.jpg")) as picture:
            picture.thumbnail((400, 400))
            picture.save(f"inputs/{name}.jpg", quality=90)
        shutil.copytree(RELEASE / "bundles" / source / "configs", f"released/{source}/configs")
    write_shapes(Path("inputs/ceph"), 6, seed=1)
    for index in range(6):
        mask = toy_mask(missing=[index + 2])
        colours = np.where(mask[..., None] > 0, (230, 220, 190 + 5 * index), (150, 60, 70))
        PIL.Image.fromarray(colours.astype(np.uint8)).save(f"inputs/teeth/{index:02d}.png")
        PIL.Image.fromarray(mask).save(f"inputs/teeth/{index:02d}.mask.png")
    write_teeth3ds(Path("inputs/scans/a_upper.obj"))
    write_labelme(Path("inputs/head.json"), HEAD.items())
    Path("inputs/norms.csv").write_text("analysis,measurement,sex,mean,sd,population\nSteiner,SNA,,70,3,Our clinic\n")


def write_results():
    where = ("-o", "results", "--no-int8", "--device", "cpu", "--formats")
    assert run("ceph", "inputs/film.jpg", "--spacing", 0.6, "--sex", "f", *where, "json,mrk,points,dcm") == 0
    assert run("teeth", "inputs/arch.jpg", *where, "json,mask,nrrd,nifti") == 0
    Path("results/film.image.dcm").unlink()


def write_bundle(task, scratch):
    """Its checkpoint is that of the last epoch but one, so resuming has work to do."""
    data = f"inputs/{task}"
    if task == "ceph":
        write_shapes(scratch / "shapes", 44, seed=0)
    first = scratch / task
    monai_dental.train(task, scratch / "shapes" if task == "ceph" else data, first, settings=SETTINGS[task])
    settings = {"epochs": 3, "checkpoint_interval": 2}
    monai_dental.train(task, data, f"bundles/{task}", bundle=first, fine_tune=True, settings=settings)


def write_workspace(task):
    """``served.json`` has the bundle's absolute path, which the tests put back for ``FOLDER``."""
    workspace, suffix = Path("workspaces", task), ".json" if task == "ceph" else ".mask.png"
    options = ("--bundle", f"bundles/{task}", "--workspace", workspace, *(["--spacing", 1.5] if task == "ceph" else []))
    with serving("monai_dental", "serve", task, f"inputs/{task}", *options) as server:
        for image, label in ("00", "01"), *((f"{index:02d}",) * 2 for index in range(6)):
            server.submit(image, Path("inputs", task, label + suffix))
        server.ask("DELETE", "/datastore/label?id=05&tag=final")
        server.ask("PUT", "/datastore/image/info?image=01", data={"info": '{"note": "braces"}'})
        server.ask("PUT", "/datastore/label/info?label=01&tag=final", data={"info": '{"checked": true}'})
        with PIL.Image.open(f"inputs/{task}/05.png") as picture:
            upload = picture.rotate(3)
        upload.save("upload.png")
        server.ask("PUT", "/datastore/image?image=sent", files={"file": ("a.png", Path("upload.png").read_bytes())})
        assert server.ask("POST", f"/train/{task}?run_sync=true", json={"max_epochs": 2})["status"] == "DONE"
        server.ask("POST", "/versions/1")
    Path("upload.png").unlink()
    shutil.rmtree(workspace / ".cache")
    (workspace / ".lock").unlink(missing_ok=True)
    served = workspace / "models" / "served.json"
    served.write_text(served.read_text().replace(str(Path.cwd()), "FOLDER"))


def write_files():
    shutil.rmtree(values.FIXTURES, ignore_errors=True)
    values.FIXTURES.mkdir()
    with TemporaryDirectory() as scratch, chdir(values.FIXTURES):
        Path(".gitattributes").write_text("* -text\n")  # A label belongs to its image's very bytes.
        write_inputs()
        write_results()
        for task in SETTINGS:
            write_bundle(task, Path(scratch))
            write_workspace(task)
        for log in Path().rglob("events.out.*"):  # Their names have the computer's.
            log.unlink()


if __name__ == "__main__":
    if RELEASE in HERE.parents or monai_dental.__version__ != "0.1.0":
        sys.exit(f"monai_dental comes from {RELEASE}; put a copy of the release first in PYTHONPATH")
    print(f"Recording with {RELEASE}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if "--values" not in sys.argv:
        write_files()
    values.recording = True
    status = pytest.main([str(HERE), f"--confcutdir={HERE}", "--override-ini=pythonpath=", *sys.argv[2:]])
    for path in filter(Path.is_file, values.FIXTURES.rglob("*")):
        assert not any(os.fsencode(each) in path.read_bytes() for each in (RELEASE, HERE.parents[1])), path
    sys.exit(status)
