import numpy as np
import pytest

from glassgram.runtime.threads import ThreadPool, check_jobs, in_parallel, thread_count


def test_n_jobs_means_what_it_does_in_scikit_learn():
    assert [thread_count(check_jobs(n)) for n in (None, 1, 7, -10_000)] == [1, 1, 7, 1]
    assert thread_count(-2) == max(1, thread_count(-1) - 1)


def test_results_keep_their_order_and_errors_reach_the_caller():
    assert in_parallel(lambda n: n * n, range(50), 3) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda n: 1 / n, [2, 1, 0], 3)


@pytest.mark.parametrize(("size", "count"), [(1, 5), (3, 10), (4, 2)])
def test_a_team_works_on_each_item_once(size, count):
    visits = np.zeros(count, int)
    with ThreadPool(size) as pool:
        pool.share(lambda share: np.add.at(visits, share, 1), count)
    assert visits.tolist() == [1] * count
