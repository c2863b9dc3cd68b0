"""Every command but ``serve``, with every flag."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch

import monai_dental
from tests.mock_archive import MockArchive
from tests.release.programs import run
from tests.release.values import SHIPPED, keys, promised, read_json, read_table

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

FLOATS = ("--device", "cpu", "--fast", "--no-int8")


def listed(folder):
    return keys(sorted(path.name for path in Path(folder).glob("[!.]*")))


def written(folder, stem):
    return {
        "files": listed(folder),
        "result": promised(read_json(Path(folder, f"{stem}.json"))),
        "summary": read_table(Path(folder, "summary.csv")),
    }


def test_the_version_and_the_exit_statuses(capsys):
    assert (run("--version"), capsys.readouterr().out) == (0, f"monai-dental {monai_dental.__version__}\n")
    assert run("analyze", "inputs/head.json", "-o", "out", "--spacing", 0) == 2
    capsys.readouterr()
    assert run("analyze", "none.json", "inputs/head.json", "-o", "out", "--formats", "json") == 1
    assert [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()] == ["none.json"]
    assert Path("out/head.json").is_file()


def test_ceph(lenient, pinned):
    shipped = ("ceph", "inputs/film.jpg", "-o", "a", "--spacing", "0.6x0.61", "--sex", "f", *FLOATS)
    assert run(*shipped, "--norms", "inputs/norms.csv") == 0
    made = Path("a/film.pdf").stat().st_mtime_ns
    assert (run(*shipped, "--norms", "inputs/norms.csv", "--skip-done"), Path("a/film.pdf").stat().st_mtime_ns) == (
        0,
        made,
    )
    options = ("--bundle", "bundles/ceph", "--ruler", "0,0,30,40,75", "--force", "--formats", "json,csv,points,markups")
    assert run("ceph", "inputs/ceph", "--output", "b", *options, *FLOATS) == 0
    pinned({"shipped": written("a", "film"), "tuned": written("b", "00")})


def test_teeth(pinned):
    assert run("teeth", "inputs/arch.jpg", "-o", "a", *FLOATS) == 0
    options = ("--bundle", "bundles/teeth", "--jaw", "lower", "--mirrored", "--force", "--skip-done")
    assert run("teeth", "inputs/teeth/00.png", "--output", "b", "--formats", "json,csv,nii", *options, *FLOATS) == 0
    pinned({"shipped": written("a", "arch"), "tuned": written("b", "00")}, slacks=SHIPPED)


def test_analyze(pinned):
    assert run("analyze", "results/film.json", "-o", "a", "--image", "inputs/film.jpg", "--spacing", 0.5) == 0
    options = ("--ruler", "0,0,30,40,50", "--sex", "male", "--norms", "inputs/norms.csv", "--formats", "json,csv")
    assert run("analyze", "inputs/head.json", "--output", "b", "--skip-done", *options) == 0
    pinned({"film": written("a", "film"), "head": written("b", "head")})


def test_demo(pinned):
    assert run("demo", "-o", "a", "--device", "cpu") == 0
    film, arch = (read_json(Path(f"a/average_{name}.json")) for name in ("cephalogram", "arch"))
    landmarks = [each["id"] for each in film["landmarks"][:19]]  # Further points may follow ISBI's.
    found = {"landmarks": landmarks, "teeth": [each["fdi"] for each in arch["teeth"]]}
    pinned(found | {"files": listed("a")})


def test_train(pinned):
    tuning = ("train", "ceph", "inputs/ceph", "--bundle", "bundles/ceph", "--fine-tune", "--epochs", 1, "--folds", 2)
    options = ("--landmarks", "Me,S,N", "--spacing", 2, "--set", "checkpoint_interval=1", "--preset", "default")
    assert run(*tuning, "-o", "a", *options, "--device", "cpu") == 0
    assert run(*tuning, "--output", "b", "--fold", 1) == 0
    assert run("train", "teeth", "inputs/teeth", "-o", "bundles/teeth") == 1
    assert run("train", "teeth", "inputs/teeth", "-o", "bundles/teeth", "--resume") == 0
    found = {}
    for root in map(Path, ("a/fold0", "a/fold1", "b")):
        config = read_json(root / "configs" / "train.json")
        found[root.as_posix()] = {
            "settings": {key: config[key] for key in ("epochs", "folds", "fold", "spacing", "checkpoint_interval")},
            "landmarks": monai_dental.CephModel(root, "cpu").landmarks,
            "figures": keys(read_json(root / "configs" / "metadata.json")["eval_metrics"]),
            "files": [listed(root), listed(root / "configs")],
        }
    pinned(found)


@pytest.mark.parametrize(
    ("task", "option"), [("ceph", ("--spacing", 2)), ("teeth", ("--mirrored",))], ids=["ceph", "teeth"]
)
def test_evaluate(task, option, lenient, pinned):
    chosen = ("--bundle", f"bundles/{task}", "--split", "all", "--exclude", "00,01,02", *option)
    status = run("evaluate", task, f"inputs/{task}", "-o", "figures.json", *chosen, *FLOATS)
    figures = read_json(Path("figures.json"))
    pinned(figures | {"status": status, "failures": len(figures["failures"])}, slack=0.01)


def test_export(pinned):
    assert run("export", "teeth", "-o", "a", "--bundle", "bundles/teeth") == 0
    import onnxruntime  # After the package, which switches its usage reports off.

    image = torch.arange(3 * 96 * 96.0).div(50).sin().view(1, 3, 96, 96)
    (onnx,) = onnxruntime.InferenceSession("a/model.onnx").run(["pred"], {"image": image.numpy()})
    pinned({"onnx": onnx, "torchscript": torch.jit.load("a/model.ts")(image)})


def test_render(pinned):
    for name in ("b_upper", "c_upper", "d_upper"):
        for suffix in (".obj", ".json"):
            Path(f"inputs/scans/{name}{suffix}").write_bytes(Path(f"inputs/scans/a_upper{suffix}").read_bytes())
    options = ["--views", 1, "--size", 64, "--look", "mouth", "--tilt", 10, "--roll", 5, "--seed", 3, "--workers", 1]
    options += ["--extractions", 1, "--reshape", 1, "--crowding", 1, "--braces", 1, "--negatives", 0]
    options += ["--backdrops", "inputs/teeth", "--validation", 1, "--same-patient", "b,c", "--exclude", "d_upper"]
    assert run("render", "inputs/scans", "-o", "a", *options) == 0
    masks = {path.name: np.asarray(PIL.Image.open(path)) for path in sorted(Path("a/labels").glob("*.png"))}
    pinned({"datalist": read_json(Path("a/datalist.json")), "images": listed("a/images"), "mask": masks})


def test_upload(pinned):
    with MockArchive() as archive:
        patient = ("--patient-id", "17", "--patient-name", "Doe^Jo", "--modality", "xc", "--spacing", 0.5)
        assert run("upload", "inputs/ceph/00.png", archive.url, *patient) == 0
        assert run("upload", "inputs/ceph/01.png", "inputs/teeth/00.png", archive.url) == 0
    names = ("SOPClassUID", "SOPInstanceUID", "Modality", "PatientName", "PatientID", "PixelSpacing")
    stored = [
        {key: str(each.get(key)) for key in names} | {"pixels": each.pixel_array} for each in archive.instances.values()
    ]
    pinned({"stored": stored})


def test_install_ohif_takes_a_package_file(folder, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    assert run("install-ohif", "inputs/film.jpg") == 1
    assert "film.jpg" in capsys.readouterr().err
    assert [path for path in Path("cache").rglob("*") if path.is_file()] == []
