import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from monai_dental.transforms import RandCutd, RandScribbled

POINTS = np.array([(20, 15), (100, 20), (95, 85), (25, 80), (60, 50), (np.nan, np.nan)])


def covered(kind, seed, prob=1):
    image = torch.full((1, 100, 120), 300.0)
    sample = kind(prob, keys=["a", "b"]).set_random_state(seed)({"a": image, "b": image, "label": POINTS})
    assert torch.equal(sample["a"], sample["b"])
    assert sample["label"] is POINTS
    assert (image == 300).all()
    return (sample["a"][0] != 300).numpy()


@given(st.integers(0, 9999))
def test_a_cut_takes_a_side_and_leaves_the_middle(seed):
    cut = covered(RandCutd, seed)
    assert cut[[0, 0, -1, -1], [0, -1, 0, -1]].sum() >= 1
    assert not cut[36:64, 44:76].any()


def test_cuts_take_each_outer_point_now_and_then():
    columns, rows = POINTS[:4].astype(int).T
    share = np.mean([covered(RandCutd, seed)[rows, columns] for seed in range(100)], axis=0)
    assert ((share > 0.1) & (share < 0.8)).all()


@given(st.integers(0, 9999))
def test_a_scribble_leaves_most_of_the_film(seed):
    assert covered(RandScribbled, seed).mean() < 0.3


@pytest.mark.parametrize("kind", [RandCutd, RandScribbled])
def test_the_probability_decides(kind):
    assert covered(kind, 0).any()
    assert not covered(kind, 0, prob=0).any()
