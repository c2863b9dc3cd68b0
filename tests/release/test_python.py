"""The names at the top of the package, and the results that the release saved."""

from pathlib import Path

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest

from monai_dental import (
    CephModel,
    CephResult,
    InputError,
    RefusedError,
    TeethModel,
    TeethResult,
    analyze,
    evaluate,
    read_result,
    save,
)
from tests.release.values import SHIPPED, differences, plain, promised, read_json, read_table

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_the_shipped_landmark_model(shipped, pinned):
    whole = CephModel(bundle=None, device="cpu", fast=False, int8=False)
    result = whole.predict("inputs/film.jpg", spacing=0.6, sex="female")
    assert isinstance(result, CephResult)
    ruled = shipped["ceph"].predict(
        image=Path("inputs/film.jpg"), ruler=(0, 0, 30, 40, 25), sex="male", norms="inputs/norms.csv", force=True
    )
    attributes = {"landmarks": whole.landmarks, "device": str(whole.device), "root": whole.root}
    order = [each.id for each in result.landmarks]
    pinned({"whole": promised(result), "ruled": promised(ruled), "order": order, **attributes}, slacks=SHIPPED)


def test_the_shipped_teeth_model(shipped, pinned):
    result = TeethModel(bundle=None, device="cpu", fast=False, int8=False).predict("inputs/arch.jpg")
    assert isinstance(result, TeethResult)
    stated = shipped["teeth"].predict(image=Path("inputs/arch.jpg"), jaw="lower", mirrored=True, force=True)
    pinned({"whole": promised(result), "stated": promised(stated), "type": str(result.mask.dtype)}, slacks=SHIPPED)


def test_errors_name_their_file_and_a_refusal_can_be_forced():
    PIL.Image.new("L", (64, 64)).save("blank.png")
    for model in (CephModel("bundles/ceph", "cpu"), TeethModel("bundles/teeth", "cpu")):
        for name, kind in (("blank.png", RefusedError), ("none.png", InputError)):
            with pytest.raises(kind) as caught:
                model.predict(name)
            assert (Path(caught.value.path).name, caught.value.cause in str(caught.value)) == (name, True)
        assert model.predict("blank.png", force=True).refusal
    assert isinstance(RefusedError("why", "a.png"), InputError)
    assert isinstance(error := InputError(cause="why", path="a.png"), ValueError)
    assert (error.cause, error.path, str(error)) == ("why", "a.png", "a.png: why")


@pytest.mark.parametrize("name", ["film", "arch"])
def test_a_released_result_opens_whole(name):
    stored, result = read_json(Path(f"results/{name}.json")), read_result(path=f"results/{name}.json")
    assert list(differences({"format_version": 1} | plain(result), stored)) == []
    fields = {key: getattr(result, key) for key in stored.keys() - {"format_version"}}
    assert list(differences(plain((CephResult if name == "film" else TeethResult)(**fields)), plain(fields))) == []
    if name == "film":
        assert list(differences(read_json(*save(result, "again", ["json"])), stored)) == []


def test_analyze_reads_what_the_release_wrote(pinned):
    results = {name: analyze(f"results/film.{name}") for name in ("json", "mrk.json", "points.csv", "sr.dcm")}
    results["image"] = analyze(landmarks="results/film.json", image="inputs/film.jpg", spacing=(0.5, 0.6), sex="male")
    results["ruler"] = analyze(Path("inputs/head.json"), ruler=(0, 0, 30, 40, 50), norms="inputs/norms.csv")
    results["uncalibrated"] = analyze("inputs/head.json")
    found = {name: promised(each) for name, each in results.items()}
    for name in ("mrk.json", "points.csv", "sr.dcm"):  # These may come to carry more than the points.
        found[name] = {
            "landmarks": {each.id: {"x": each.x, "y": each.y} for each in results[name].landmarks},
            "measurements": {each.id: {"value": each.value} for each in results[name].measurements},
        }
    pinned(found)


def test_save_writes_every_landmark_format(pinned):
    result = analyze("results/film.json", image="inputs/film.jpg")
    paths = save(result=result, stem="out/a", formats=("json", "mrk", "points", "dcm", "image"))
    assert all(path.stat().st_size for path in paths)
    (markup,) = read_json(Path("out/a.mrk.json"))["markups"]
    pixels, header = nrrd.read("out/a.image.nrrd")
    report, image = pydicom.dcmread("out/a.sr.dcm"), pydicom.dcmread("out/a.image.dcm")
    pinned(
        {
            "files": sorted(paths),
            "json": promised(read_json(Path("out/a.json"))),
            "markups": {each["label"]: {"position": each["position"]} for each in markup["controlPoints"]},
            "system": markup["coordinateSystem"],
            "points": read_table(Path("out/a.points.csv")),
            "image": [pixels, header["space directions"], image.pixel_array],
            "dicom": [report.SOPClassUID, image.SOPClassUID, report.StudyInstanceUID == image.StudyInstanceUID],
        }
    )


def test_save_writes_every_teeth_format(shipped, pinned):
    result = shipped["teeth"].predict("inputs/arch.jpg")
    paths = save(result, "out/a", ("json", "mask", "nrrd", "nifti", "dcm", "image"))
    (segments, header), nifti = nrrd.read("out/a.seg.nrrd"), nibabel.load("out/a.mask.nii.gz")
    dicom = pydicom.dcmread("out/a.seg.dcm")
    pinned(
        {
            "files": sorted(paths),
            "json": promised(read_json(Path("out/a.json"))),
            "mask": [np.asarray(PIL.Image.open("out/a.mask.png")), segments, nifti.get_fdata()],
            "affine": nifti.affine,
            "segments": {key: value for key, value in header.items() if key.endswith(("_Name", "_LabelValue"))},
            "dicom": [dicom.SOPClassUID, [each.SegmentLabel for each in dicom.SegmentSequence]],
        },
        slacks=SHIPPED,
    )


def test_evaluate_scores_both_tasks(lenient, pinned):
    ceph, teeth = CephModel("bundles/ceph", "cpu", fast=True), TeethModel("bundles/teeth", "cpu", fast=True)
    scores = {
        "ceph": evaluate(model=ceph, data="inputs/ceph", split="all", exclude=("00", "01"), spacing=1.5),
        "teeth": evaluate(teeth, Path("inputs/teeth"), exclude=("00", "01", "02"), mirrored=True),
    }
    pinned({task: plain(each) | {"failures": len(each.failures)} for task, each in scores.items()}, slack=0.01)
