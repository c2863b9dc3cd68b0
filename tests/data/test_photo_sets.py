import numpy as np

from monai_dental.data.photo_sets import Box, boxed_photos


def test_a_box_means_the_tooth_that_covers_most_of_it():
    labels = np.array([[0, 0, 0, 0, 7, 9, 9, 7, 7, 7]])
    assert [Box("permanent", (left, 0, right, 1)).fullest(labels) for left, right in ((-2, 7), (0, 4))] == [9, 0]


def test_a_patients_photos_stay_on_one_side_of_the_split(tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("c1", "c2", "c3", "c5"):
        (tmp_path / "images" / f"{name}.webp").touch()
    rows = ["photo,patient,view", "c1,p005,upper", "c2,p005,lower", "c3,p258,lower", "c5,p001,side"]
    (tmp_path / "index.csv").write_text("\n".join(rows))
    (tmp_path / "boxes.csv").write_text("photo,tooth,x0,y0,x1,y1\nc2,deciduous,1,2,3,4\n")
    photos = boxed_photos(tmp_path)
    assert [each.validation for each in photos] == [True, True, False, False]
    assert [each.training for each in photos] == [False, False, False, True]  # p258 is p005 again.
    assert [each.boxes for each in photos[:2]] == [(), (Box("deciduous", (1, 2, 3, 4)),)]
