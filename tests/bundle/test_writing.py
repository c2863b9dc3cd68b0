from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.bundle.writing import create_bundle


def test_a_new_bundle_infers_as_it_was_validated(tmp_path):
    source = find_bundle("ceph", "ceph_landmarks")
    training, before = read_config(source, "train"), read_config(source, "inference")["inferer"]
    training["validate"]["inferer"] |= {"zoom": 1.4, "agree_within": 0.5}
    create_bundle(source, tmp_path, training, None)
    assert "search_above" in before
    assert read_config(tmp_path, "inference")["inferer"] == before | {"zoom": 1.4, "agree_within": 0.5}
