"""The flags, names, arguments and formats that the last release's docs show. The other files here check JSON fields."""

from pathlib import Path

import pytest

import monai_dental
from tests.release.programs import offered, parameters, run
from tests.release.values import FIXTURES, read_json

FILES = {
    "ceph": {"mrk": ".mrk.json", "points": ".points.csv", "svg": ".svg", "dcm": ".sr.dcm"},
    "teeth": {"mask": ".mask.png", "nifti": ".mask.nii.gz", "nrrd": ".seg.nrrd", "dcm": ".seg.dcm"},
}
COMMON = {"json": ".json", "png": ".png", "pdf": ".pdf", "image": ".image.nrrd"}


def broken_calls(now, released):
    """The parameters for which a call that the release took would now fail, or mean something else."""
    now, released = now.split(), released.split()
    names = {each.strip("*=") for each in released}
    for index, each in enumerate(released):
        places = [other.lstrip("*") for other in now] if each.startswith("*") else now[index : index + 1]
        if not {each.lstrip("*"), f"{each.strip('*=')}="} & set(places):
            yield each.strip("*=")
    yield from (each.strip("*") for each in now if not each.endswith("=") and each.strip("*") not in names)


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        (lambda a, b=1, new=2, *, c=3, other=4: 0, []),
        (lambda a=0, b=1, c=3: 0, []),
        (lambda a, *, c=3: 0, ["b"]),
        (lambda b=1, a=0, *, c=3: 0, ["a", "b"]),
        (lambda a, new=2, b=1, *, c=3: 0, ["b"]),
        (lambda a, *, b=1, c=3: 0, ["b"]),
        (lambda a, b=1, *, c: 0, ["c"]),
        (lambda a, b=1, *, c=3, new: 0, ["new"]),
    ],
)
def test_only_optional_arguments_may_be_added(now, broken):
    assert list(broken_calls(parameters(now), parameters(lambda a, b=1, *, c=3: 0))) == broken


def test_every_flag_name_and_argument_is_still_offered():
    """To break one on purpose, take it out of ``names.json``, and give the upgrade step in CHANGELOG.md."""
    now, broken = offered(), []
    for name, released in read_json(FIXTURES / "0.2.0" / "names.json").items():
        if name not in now:
            broken.append(name)
        elif name.startswith("monai_dental."):
            broken += [f"{name}({each})" for each in broken_calls(now[name], released)]
        else:
            broken += [f"{name} {flag}" for flag in released.split() if flag not in now[name].split()]
    assert broken == []


@pytest.mark.parametrize("task", FILES)
def test_every_format_gives_its_file(task, folder):
    files = FILES[task] | COMMON
    options = ("--bundle", f"bundles/{task}", "--force", "--fast", "--formats", ",".join([*files, "csv"]))
    assert run(task, f"inputs/{task}/00.png", "-o", "out", *options) == 0
    written = {path.name for path in Path("out").iterdir() if path.is_file() and path.stat().st_size}
    assert written == {"summary.csv", "00.image.dcm", *(f"00{suffix}" for suffix in files.values())}


def test_the_version_and_the_exit_statuses(folder, capsys):
    assert (run("--version"), capsys.readouterr().out) == (0, f"monai-dental {monai_dental.__version__}\n")
    assert run("analyze", "inputs/head.json", "-o", "out", "--spacing", 0) == 2
    capsys.readouterr()
    assert run("analyze", "none.json", "inputs/head.json", "-o", "out", "--formats", "json") == 1
    assert [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()] == ["none.json"]
    assert Path("out/head.json").is_file()
