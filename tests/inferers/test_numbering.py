from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from monai_dental.inferers.landmarks import content_box
from monai_dental.inferers.numbering import SLIVER, ToothScores, assign_in_order, find_teeth, number_teeth
from monai_dental.transforms import ArchTargetsd
from tests.generated import toy_mask


def truth_and_scores(missing=()):
    positions, contacts, _ = ArchTargetsd()({"label": torch.tensor(toy_mask(missing=missing))[None]})["label"].numpy()
    teeth = 0.01 + 0.84 * (positions == np.arange(1, 17)[:, None, None])
    return positions, ToothScores((positions > 0) * 0.98, contacts.astype(float), teeth)


@given(st.integers(0, 999))
def test_the_assignment_is_the_best_ordered_one(seed):
    rng = np.random.default_rng(seed)
    gains, steps = rng.normal(size=(4, 5)), rng.normal(size=(4, 5, 4, 5))

    def total(choices):
        return sum(gains[each] for each in choices) + sum(steps[*a, *b] for a, b in pairwise(choices))

    chosen = sorted(assign_in_order(gains, steps).items())
    orders = (
        list(zip(rows, columns, strict=True))
        for count in range(5)
        for rows in combinations(range(4), count)
        for columns in combinations(range(5), count)
    )
    assert (np.diff([column for _, column in chosen]) > 0).all()
    assert total(chosen) == pytest.approx(max(map(total, orders)))


@given(st.sets(st.integers(1, 15), max_size=6))
def test_missing_teeth_leave_gaps(missing):
    positions, scores = truth_and_scores(missing)
    found, confidence = number_teeth(scores)
    assert (found == positions)[positions > 0].mean() > 0.97
    assert confidence.keys() == set(np.unique(positions)) - {0}


def test_a_tooth_split_between_two_numbers_becomes_one():
    positions, scores = truth_and_scores()
    part = (positions == 6) & (np.indices(positions.shape)[0] < 42)
    scores.teeth[5, part], scores.teeth[6, part] = 0.36, 0.5
    assert (number_teeth(scores)[0][positions == 6] == 6).all()


def test_a_repeated_number_is_resolved_by_arch_order():
    positions, scores = truth_and_scores()
    scores.teeth[3, positions == 5], scores.teeth[4, positions == 5] = 0.55, 0.3
    found, confidence = number_teeth(scores)
    assert (found == positions)[positions > 0].mean() > 0.97
    assert confidence[5] < 0.4 < confidence[4]


@pytest.mark.parametrize(("sureness", "flagged"), [(0.98, [5]), (0.7, [])])
def test_an_extra_tooth_puts_its_rival_in_doubt_and_a_glint_does_not(sureness, flagged):
    positions, scores = truth_and_scores()
    extra = np.roll(positions == 5, -np.ptp(np.nonzero(positions == 5)[1]) - 4, axis=1) & (positions == 0)
    scores.foreground[extra], scores.teeth[4, extra] = sureness, 0.85
    found, confidence = number_teeth(scores)
    assert not found[extra].any() or not found[positions == 5].any()
    assert [at for at, each in confidence.items() if each < 0.7] == flagged


def test_a_sliver_takes_no_number_and_shifts_no_neighbour():
    positions, scores = truth_and_scores(missing=[7])
    molar, rows = positions == 6, np.indices(positions.shape)[0]
    cut = np.quantile(rows[molar], 0.75)
    scores.contact[molar & (np.abs(rows - cut) < 1)] = 1
    scores.teeth[5, molar & (rows < cut)], scores.teeth[6, molar & (rows < cut)] = 0.5, 0.35
    assert len(find_teeth(scores).sizes) == 14
    found, confidence = number_teeth(scores)
    assert (7 in confidence, (found[molar] == 6).mean() > 0.97) == (False, True)


def test_a_small_tooth_with_a_number_of_its_own_keeps_it():
    positions, scores = truth_and_scores()
    rows = np.indices(positions.shape)[0]
    scores.foreground[(positions == 7) & (rows < np.quantile(rows[positions == 7], 0.75))] = 0
    assert find_teeth(scores).sizes.min() < SLIVER
    assert 7 in number_teeth(scores)[1]


def test_touching_teeth_do_not_skip_a_number_on_weak_evidence():
    positions, scores = truth_and_scores(missing=[7])
    scores.teeth[5, positions == 6], scores.teeth[6, positions == 6] = 0.3, 0.55
    assert (number_teeth(scores)[0][positions == 6] == 6).all()


def test_clearly_different_teeth_stay_apart_with_no_contact_between_them():
    _, scores = truth_and_scores()
    assert len(number_teeth(ToothScores(scores.foreground, 0 * scores.contact, scores.teeth))[1]) == 14


@given(st.integers(0, 3), st.sampled_from([0, 16]))
def test_far_teeth_that_run_back_behind_a_bites_near_ones_keep_their_numbers(start, jaw):
    positions = np.zeros((80, 220), int)
    for place, position in enumerate([15, 14, 13, 12, 11, 10, 9, 1, 2]):
        positions[10:40, 10 + 22 * place : 30 + 22 * place] = position + jaw
    for place, position in enumerate([7, 6, 5], start):
        positions[45:65, 15 + 22 * place : 35 + 22 * place] = position + jaw
    teeth = 0.003 + 0.9 * (positions == np.arange(1, 33)[:, None, None])
    found, _ = number_teeth(ToothScores((positions > 0) * 0.98, np.zeros(positions.shape), teeth))
    assert (found == positions).all()


def test_specks_and_empty_images_give_no_teeth():
    positions, scores = truth_and_scores()
    scores.foreground[2:5, 2:5] = 0.9
    assert not number_teeth(scores)[0][positions == 0].any()
    assert number_teeth(ToothScores(0 * scores.foreground, scores.contact, scores.teeth))[1] == {}


def test_flat_margins_are_cut_even_under_a_title_bar():
    image = torch.full((1, 100, 200), 240.0)
    image[:, :10], image[:, 30:70, 50:110] = 60, torch.rand(40, 60) * 100
    assert [part.tolist() for part in content_box(image)] == [[79.5, 49.5], [60, 40]]
