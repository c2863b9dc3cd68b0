import json

import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError
from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.data import landmark_cases, mixing_sampler, split_cases
from monai_dental.data.cephalograms import read_landmark_cases
from tests.generated import write_labelme
from tests.image_forms import dicom


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        PIL.Image.new("1", content).save(path)


@pytest.mark.parametrize("official", [True, False])
def test_both_isbi_layouts_keep_test_images_out_of_training(official, tmp_path):
    for stem, folder in (("150", "TrainingData"), ("151", "Test1Data"), ("301", "Test2Data")):
        put(tmp_path / (f"RawImage/{folder}/{stem}.bmp" if official else f"images/{stem}.png"), (1935, 2400))
        for rater, x in (("400_junior", 10), ("400_senior", 20)):
            put(
                tmp_path / ("AnnotationsByMD" * official) / rater / f"{stem}.txt", f"{x},7\n" * 19 + "1\n2\n" * official
            )
    found = {split: landmark_cases(tmp_path, ISBI_LANDMARKS, split) for split in ("develop", "test1", "held-out")}
    assert [[case["patient"] for case in cases] for cases in found.values()] == [["150"], ["151"], ["151", "301"]]
    assert found["develop"][0]["spacing"] == (0.1, 0.1)
    assert (found["develop"][0]["label"] == (15, 7)).all()


def test_aariz(tmp_path):
    put(tmp_path / "cephalogram_machine_mappings.csv", "cephalogram_id,machine,pixel_size\nabc,X,0.089\nxyz,Y,0.144\n")
    for split, stem in (("train", "abc"), ("valid", "xyz")):
        put(tmp_path / split / "Cephalograms" / f"{stem}.png", (40, 40))
        put(tmp_path / split / "Annotations" / "CVM Stages" / f"{stem}.json", '{"cvm_stage": 3}')
        for rater, x in (("Junior", 1), ("Senior", 3)):
            content = json.dumps({"landmarks": [{"symbol": "N`", "value": {"x": x, "y": 5}}]})
            put(tmp_path / split / "Annotations" / "Cephalometric Landmarks" / rater / f"{stem}.json", content)
    split = split_cases(landmark_cases(tmp_path, ["sN"]), folds=10)
    assert [(case["spacing"], case["label"].tolist()) for case in split["training"]] == [(0.089, [[2, 5]])]
    assert [case["spacing"] for case in split["validation"]] == [0.144]


def test_a_point_is_the_mean_of_the_raters_who_placed_it(tmp_path):
    dicom(np.zeros((9, 9), np.uint8), PixelSpacing=[0.5, 0.25]).save_as(tmp_path / "a.dcm", enforce_file_format=True)
    write_labelme(tmp_path / "one" / "a.json", [("S", (2, 2)), ("N", (6, 6))], (9, 9))
    put(
        tmp_path / "two" / "a.mrk.json",
        json.dumps({"markups": [{"controlPoints": [{"label": "S", "position": [1, 1, 0]}]}]}),
    )
    (case,) = landmark_cases(tmp_path, ["S", "N", "A"])
    assert np.array_equal(case["label"], [[3, 2], [6, 6], [np.nan, np.nan]], equal_nan=True)


def test_labels_pair_with_the_nearest_image_of_their_name(tmp_path):
    for patient, x in (("p1", 1), ("p2", 2)):
        put(tmp_path / patient / "ceph.png", (9, 9))
        write_labelme(tmp_path / patient / "ceph.json", [("S", (x, 0))], (9, 9))
    cases = landmark_cases(tmp_path, ["S"])
    assert [case["label"][0, 0] for case in cases] == [1, 2]
    assert len({case["patient"] for case in cases}) == 2


def test_real_exports_with_repeated_points_are_named(shared):
    cases, errors = read_landmark_cases(shared / "hamedan", ISBI_LANDMARKS, "all")
    assert len(cases) + len(errors) == 29
    assert errors
    assert {error.path.stem for error in errors} <= {"002", "009", "010"}
    with pytest.raises(InputError, match=r"\.json: the landmark .* more than once"):
        landmark_cases(shared / "hamedan", ISBI_LANDMARKS)


def test_folds_hold_out_each_patient_once_and_whole():
    cases = [{"patient": f"{index // 2:02d}", "image": index} for index in range(22)]
    splits = [split_cases(cases, 5, fold) for fold in range(5)]
    assert sorted(case["image"] for split in splits for case in split["validation"]) == list(range(22))
    for split in splits:
        assert not {case["patient"] for case in split["training"]} & {case["patient"] for case in split["validation"]}
    with pytest.raises(InputError, match="no fold 5"):
        split_cases(cases, 5, 5)


def test_data_sets_are_mixed_by_their_shares():
    cases = [{"dataset": 0}] * 990 + [{"dataset": 1}] * 10
    assert np.mean([index >= 990 for index in mixing_sampler(cases, [0.7, 0.3], 5000)]) == pytest.approx(0.3, abs=0.04)


def test_a_label_for_another_image_size_is_named(tmp_path):
    put(tmp_path / "a.png", (100, 110))
    write_labelme(tmp_path / "a.json", [("S", (30, 30))], (200, 220))
    with pytest.raises(InputError, match=r"a\.json: .*200 x 220.*100 x 110"):
        landmark_cases(tmp_path, ["S"])
    (tmp_path / "a.json").unlink()
    put(tmp_path / "a.csv", "id,x,y\nS,600,600\nN,1300,500\nMe,1200,1680\n")
    with pytest.raises(InputError, match="outside the image"):
        landmark_cases(tmp_path, ["S"])


def test_a_point_that_is_still_the_models_own_is_weaker_evidence(tmp_path):
    put(tmp_path / "a.png", (400, 400))
    points = [("S", 100, 100, "model"), ("N", 250, 80, "person"), ("Me", 230, 330, None)]
    landmarks = [dict(zip(("id", "x", "y", "placed_by"), each, strict=True)) for each in points]
    put(tmp_path / "a.json", json.dumps({"image": {"width": 400, "height": 400}, "landmarks": landmarks}))
    assert landmark_cases(tmp_path, ["S", "N", "Me", "Go"])[0]["evidence"].tolist() == [0.3, 1, 1, 0]
