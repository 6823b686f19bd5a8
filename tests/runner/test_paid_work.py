"""The pool and the cap that runs and machine help share."""

import threading
from contextlib import closing

import pytest

from reviewbench.runner.dispatch.spending_cap import SpendingCap
from reviewbench.runner.dispatch.workers import Workers
from reviewbench.support.failures import Failure


def test_work_waits_for_what_is_in_progress_and_stops_only_when_nothing_is():
    cap = SpendingCap(10, spent=6)
    assert cap.admits(1, 2, held=[2])
    assert not cap.admits(1, 3, held=[2])
    assert not cap.admits(5, 5, held=[0])
    assert cap.admits(4, 9, held=[])
    with pytest.raises(Failure, match=r"\$6.0000 is spent"):
        cap.admits(5, 5, held=[])


def test_work_of_unknown_cost_stops_at_a_used_up_cap_but_free_work_fits_a_cap_of_nothing():
    assert SpendingCap(0).admits(0, 0, held=[])
    with pytest.raises(Failure):
        SpendingCap(1, spent=1).admits(0, 0, held=[])


def test_a_workers_bug_does_not_lose_finished_work():
    reached, released = threading.Event(), threading.Event()

    def work(number):
        if number == "last":
            reached.set()
            return released.wait(30)
        return 6 // number

    with closing(Workers(1, work)) as workers:
        for job in (1, 0, 2, "last"):
            workers.start(job)
        assert reached.wait(30)
        assert workers.finished(0) == [6, 3]
        with pytest.raises(ZeroDivisionError):
            workers.finished(0)
        released.set()
