import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sltmle.learners.folds import consecutive_folds, random_folds


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=10, max_size=80), st.integers(2, 10), st.integers(0))
def test_folds_balance_every_stratum_whatever_its_label(labels, count, seed):
    strata = np.array(labels)
    folds = random_folds(len(strata), count, seed, strata)
    for rows in [strata >= 0, *(strata == label for label in set(labels))]:
        assert np.ptp(np.bincount(folds[rows], minlength=count)) <= 1
    assert np.array_equal(folds, random_folds(len(strata), count, seed, 3 - strata))


def test_consecutive_folds_are_blocks():
    assert list(consecutive_folds(7, 3)) == [0, 0, 0, 1, 1, 2, 2]
