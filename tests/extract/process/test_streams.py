import time

from extract.process.streams import in_threads


def test_a_stage_keeps_order_and_takes_only_a_few_items_ahead():
    taken = []
    results = in_threads(
        lambda at: time.sleep(at % 3 / 1000) or at, (taken.append(at) or at for at in range(50)), 3, ahead=4
    )
    for at, result in enumerate(results):
        assert result == at
        assert len(taken) <= at + 4
    assert len(taken) == 50
