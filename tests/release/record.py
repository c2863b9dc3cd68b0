"""Write ``fixtures`` by running a release, on generated images and the demo's.

    mkdir RELEASE && git archive COMMIT -- . ':!tests/release' | tar -x -C RELEASE
    PYTHONPATH=RELEASE:. python tests/release/record.py [STEP...]

0.1.0 is dca8a4d, and 0.2.0 is 1833fac. A test that fails on a later version is never a reason to record again: users
have such files.
"""

import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

import monai_dental
from tests.bundle.tiny import CEPH, TEETH
from tests.generated import HEAD, toy_mask, write_labelme, write_shapes, write_teeth3ds
from tests.release.programs import offered, run, serving
from tests.release.values import FIXTURES, RELEASES, edit_json, files_with_paths, lenient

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
INPUTS, FLOATS = FIXTURES / "inputs", ("--no-int8", "--device", "cpu")
MANIFEST = """file,patient,patient_id,date,birth_date,sex,spacing
ana/after/ceph.jpg,Ana Silva,A-17,2026-04-25,2012-06-02,F,0.6
ana/after/upper.png,Ana Silva,A-17,2026-04-25,2012-06-02,F,
"""


def write_inputs():
    Path("inputs/teeth").mkdir(parents=True)
    for name, source in (("film", "ceph_landmarks"), ("arch", "teeth_segmentation")):
        with PIL.Image.open(*(RELEASE / "bundles" / source / "docs").glob("*.jpg")) as picture:
            picture.thumbnail((400, 400))
            picture.save(f"inputs/{name}.jpg", quality=90)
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
    data = INPUTS / task
    if task == "ceph":
        write_shapes(scratch / "shapes", 44, seed=0)
    first = scratch / task
    monai_dental.train(task, scratch / "shapes" if task == "ceph" else data, first, settings=SETTINGS[task])
    settings = {"epochs": 3, "checkpoint_interval": 2}
    monai_dental.train(task, data, f"bundles/{task}", bundle=first, fine_tune=True, settings=settings)


def write_workspace(task):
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
    tidy(workspace)


def tidy(workspace):
    for folder in (workspace / ".cache", *workspace.glob("models/v*/runs")):
        shutil.rmtree(folder, ignore_errors=True)
    (workspace / ".lock").unlink(missing_ok=True)


def write_workspaces():
    for task in SETTINGS:
        write_workspace(task)


def write_bundles():
    with TemporaryDirectory() as scratch:
        for task in SETTINGS:
            write_bundle(task, Path(scratch))
    if monai_dental.__version__ != "0.1.0":
        shutil.rmtree("bundles/ceph/runs")  # It is large, and holds the same things as 0.1.0's.


def write_predictions():
    """What each bundle finds in the first image, and its figures on all of them."""
    for task, formats in (("ceph", "json"), ("teeth", "json,mask")):
        with TemporaryDirectory() as scratch:
            options = ("--bundle", lenient(shutil.copytree(f"bundles/{task}", Path(scratch, task))), *FLOATS)
            output = Path("predictions", task)
            assert run(task, INPUTS / task / "00.png", "-o", output, "--force", "--formats", formats, *options) == 0
            spacing = ("--spacing", 1.5) if task == "ceph" else ()
            assert (
                run("evaluate", task, INPUTS / task, "--fast", "-o", output / "figures.json", *spacing, *options) == 0
            )
        shutil.rmtree(output / ".monai-dental", ignore_errors=True)
        with edit_json(output / "figures.json") as figures:
            figures.pop("per_image", None)  # Its keys are this computer's paths.


def write_turned(name, degrees, path):
    """No two images have the same pixels."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with PIL.Image.open(INPUTS / name) as picture:
        picture.rotate(degrees, PIL.Image.Resampling.BILINEAR).save(path)


def write_edited_results():
    """Ben's results lie beside his images. Nasion is moved in the markups, and a molar erased from the mask."""
    write_turned("film.jpg", 4, "ben/ceph.jpg")
    write_turned("arch.jpg", 4, "ben/upper.jpg")
    facts = ("--patient", "Ben Okafor", "--date", "2025-09-01", *FLOATS)
    film = ("ceph", "ben/ceph.jpg", "-o", "ben/films", "--spacing", 0.6, "--sex", "m", "--bundle", "ceph_tracing")
    assert run(*film, "--formats", "json,mrk,points,csv", *facts) == 0
    assert run("teeth", "ben/upper.jpg", "-o", "ben/photos", "--formats", "json,mask,csv", *facts) == 0
    with edit_json(Path("ben/films/ceph.mrk.json")) as markups:
        (nasion,) = (each for each in markups["markups"][0]["controlPoints"] if each["label"] == "N")
        nasion["position"][0] += 3
    mask = np.array(PIL.Image.open("ben/photos/upper.mask.png"))
    PIL.Image.fromarray(mask * (mask != 17)).save("ben/photos/upper.mask.png")


def save_on_the_page(server, task, image, details, moves=None, proposal=None):
    """Open an image, state details, drag landmarks by so many pixels, and save, as 0.2.0's page does."""
    opened = server.ask("POST", f"/{task}/review/open?image={image}&kind={task}")
    edit = opened["edit"]
    if proposal:
        edit = server.ask("POST", f"/{task}/review/proposal?image={image}&{proposal}")
        runs = edit["mask"]
        runs[::2] = [0 if fdi == 27 else fdi for fdi in runs[::2]]
    for point in edit["landmarks"]:
        if move := (moves or {}).get(point["id"]):
            place = {"x": round(point["x"]) + move[0], "y": round(point["y"]) + move[1]}
            mine = {"placed_by": "person", "radius95": None, "doubtful": False}
            point |= place | mine | {"proposed": point["proposed"] or [point["x"], point["y"]]}
    edit |= {"details": edit["details"] | details, "corrected": True}
    server.ask("PUT", f"/{task}/review/label?image={image}&revision={opened['revision']}", json=edit)


def write_clinic():
    """Ana's first visit is typed in on the page, and her second comes from the manifest."""
    for name, degrees, path in (
        *(("film.jpg", 2, "ana/before/ceph.jpg"), ("film.jpg", -3, "ana/after/ceph.jpg")),
        *(("arch.jpg", 2, "ana/before/upper.jpg"), ("teeth/00.png", 0, "ana/after/upper.png")),
        *((f"ceph/{index:02d}.png", 0, f"others/{index}.png") for index in range(5)),
    ):
        write_turned(name, degrees, f"clinic/{path}")
    Path("clinic/patients.csv").write_text(MANIFEST)
    review = ("monai_dental", "review", "clinic", "--manifest", "clinic/patients.csv")
    ana = {"name": "Ana Silva", "id": "A-17", "birth_date": "2012-06-02", "date": "2025-03-14", "sex": "female"}
    with serving(*review) as server:
        save_on_the_page(server, "ceph", "ana/before/ceph", ana, {"S": (3.125, 0.375)})
        save_on_the_page(server, "ceph", "ana/before/ceph", {"ruler": [10, 10, 40, 50, 31]}, {"S": (-1.5, 1.25)})
        save_on_the_page(server, "ceph", "ana/before/ceph", {}, {"A": (2.25, 0.5)})
        save_on_the_page(server, "ceph", "ana/after/ceph", {}, {"B": (-2.25, 1.5)})
        save_on_the_page(server, "teeth", "ana/before/upper", ana, proposal="view=upper&mirrored=true")
        server.submit("ana/after/upper", INPUTS / "teeth" / "00.mask.png", "/teeth")
    with serving(*review, "--bundle", Path.cwd() / "bundles" / "ceph") as server:
        for index in range(5):
            server.ask("POST", f"/review/open?image=others/{index}&kind=ceph")
            server.submit(f"others/{index}", INPUTS / "ceph" / f"{index:02d}.json")
        server.ask("DELETE", "/datastore/label?id=others/4&tag=final")
        job = server.ask("POST", "/train/ceph?run_sync=true", json={"max_epochs": 2})
        assert job["status"] == "DONE", job
        server.ask("POST", "/versions/1")
    shutil.rmtree("clinic/monai-dental/.cache")
    for task in SETTINGS:
        tidy(Path("clinic/monai-dental", task))


def write_reports():
    assert run("case", "clinic/ana", "-o", "reports/ana", *FLOATS) == 0
    assert run("compare", FIXTURES / "results" / "film.json", "ben/films/ceph.json", "-o", "reports/compared") == 0
    for path in Path("reports").glob("*/*.p*"):  # The drawings are large.
        path.unlink()


def write_names():
    Path("names.json").write_text(json.dumps(offered(), indent=1) + "\n")


STEPS = {
    "0.1.0": ("inputs", "results", "bundles", "workspaces", "predictions"),
    "0.2.0": ("bundles", "predictions", "edited_results", "clinic", "reports", "names"),
}

if __name__ == "__main__":
    if RELEASE in HERE.parents:
        sys.exit(f"monai_dental comes from {RELEASE}; put a copy of a release first in PYTHONPATH")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    (folder := FIXTURES / RELEASES[monai_dental.__version__]).mkdir(exist_ok=True)
    with chdir(folder):
        for step in sys.argv[1:] or STEPS[monai_dental.__version__]:
            globals()[f"write_{step}"]()
    for path in files_with_paths(folder):
        path.write_text(path.read_text().replace(str(folder), "FOLDER"))
    for log in FIXTURES.rglob("events.out.*"):  # Their names have the computer's.
        log.unlink()
    for path in filter(Path.is_file, FIXTURES.rglob("*")):
        assert not any(os.fsencode(each) in path.read_bytes() for each in (RELEASE, HERE.parents[1])), path
