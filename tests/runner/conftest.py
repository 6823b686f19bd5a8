from contextlib import ExitStack

import pytest

from reviewbench.support.http import transport
from tests.runner.support import cases, serving


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *replies: servers.enter_context(serving(*replies))


@pytest.fixture
def study_of(make_study):
    """A study with these arms, one repetition and one small case, unless told."""

    def make(arms, repetitions=1, **tables):
        return make_study(protocol=f"repetitions = {repetitions}\n{arms}", **(tables or {"cases": cases()}))

    return make
