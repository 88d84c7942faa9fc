import pytest

from glassgram.cli.pipelining import map_pipelined


@pytest.mark.parametrize("count", [0, 1, 2, 3, 50])
def test_results_keep_their_order_and_reading_stays_one_item_ahead(count):
    read, results = [], []
    for result in map_pipelined(str, (read.append(i) or i for i in range(count))):
        results.append(result)
        assert len(read) <= len(results) + 1
    assert results == [str(i) for i in range(count)]


@pytest.mark.parametrize("items", [[0, 1, 1], [1, 0, 1], [1, 1, 0]])
def test_an_error_in_the_work_reaches_the_caller(items):
    with pytest.raises(ZeroDivisionError):
        list(map_pipelined(lambda item: 1 / item, iter(items)))
