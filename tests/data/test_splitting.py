import numpy as np
import pytest

from glassgram.data.splitting import hold_out, stratified_folds


def test_the_split_is_stratified_and_a_lone_document_trains():
    labels = np.repeat([0, 1, 2], [800, 199, 1])
    training, held_out = hold_out(labels, np.arange(1_000), 0.1, np.random.default_rng(0))
    assert sorted([*training, *held_out]) == list(range(1_000))
    assert np.bincount(labels[held_out], minlength=3).tolist() == [80, 20, 0]


@pytest.mark.parametrize("seed", range(5))
def test_a_group_stays_in_one_fold_and_a_huge_one_in_none(seed):
    rng = np.random.default_rng(seed)
    groups = np.concatenate([rng.integers(1, 300, 900), np.zeros(200, int)])
    folds = stratified_folds(rng.integers(3, size=1_100), groups, 0.2, rng)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds[900:]) == {-1}
    assert np.ptp([len(set(groups[folds == fold])) for fold in range(5)]) <= 1


def test_many_copies_of_few_texts_are_too_few_to_hold_out():
    groups = np.arange(1_000) % 100
    assert not len(hold_out(groups % 2, groups, 0.2, np.random.default_rng(0))[1])
