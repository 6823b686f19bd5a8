"""A quick guard. `python -m tests.benchmarks.decisions` measures the same things closely."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.analysis.decision.deciding import Trial
from reviewbench.analysis.figures.intervals import Ratio, Scale
from reviewbench.analysis.figures.paired_intervals import Difference, Multiple
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from tests.analysis.simulation import CHALLENGER, Reviewer, simulate, studies_within
from tests.benchmarks.coverage import Population
from tests.benchmarks.decisions import LENIENT, USUAL

parts = st.tuples(st.integers(0, 6), st.integers(1, 6))


def share(pairs):
    top, rest = np.array(pairs, dtype=float).T
    return Ratio(top, top + rest - (top > 0), Scale.SHARE, "")


@given(st.lists(st.tuples(parts, parts), min_size=5, max_size=30))
def test_an_interval_holds_its_value_has_width_and_mirrors_when_the_arms_swap(families):
    ours, theirs = (share(pairs) for pairs in zip(*families, strict=True))
    alone, forward, backward = ours.estimate(), Difference(ours, theirs).estimate(), Difference(theirs, ours).estimate()
    assert 0 <= alone.low <= alone.value <= alone.high <= 1
    assert -1 <= forward.low <= forward.value <= forward.high <= 1
    assert forward.low < forward.high
    assert (forward.low, forward.high) == pytest.approx((-backward.high, -backward.low))


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 6)), min_size=5, max_size=30), st.floats(0.1, 3))
def test_a_multiples_interval_holds_its_value_has_width_and_ignores_the_unit(families, unit):
    ours, theirs = np.array(families, dtype=float).T
    found, rescaled = Multiple(ours, theirs, "").estimate(), Multiple(unit * ours, unit * theirs, "").estimate()
    assert 0 <= found.low <= found.value < (found.high or np.inf)
    assert rescaled.low == pytest.approx(found.low, abs=1e-4)


def test_a_copy_is_not_certain_to_be_equal():
    t, same = 2.262157, np.arange(1.0, 11)
    assert Multiple(same, same, "").estimate().low == pytest.approx(10 / (10 + t * t))


def test_with_no_variance_the_size_is_the_number_of_families():
    t = 2.262157
    assert share([(6, 1)] * 10).estimate().low == pytest.approx(10 / (10 + t * t))


def test_intervals_cover_the_truth_with_clustered_cases():
    coverage = Population(np.random.default_rng(1), 100, Reviewer(errs=0.5), repetitions=1).coverage(20)
    assert min(coverage.values()) >= 0.88
    assert np.mean(list(coverage.values())) >= 0.94


def outcomes(challenger, cases, **rule):
    tally = simulate(np.random.default_rng(1), 1000, USUAL, challenger, repetitions=1)
    trial = Trial(AdoptionRule(**rule), tally, "baseline")
    return [trial.outcome(CHALLENGER, study.chosen, 0.05) for study in studies_within(tally, cases)]


def test_simulated_arms_get_the_decisions_that_they_deserve():
    assert outcomes(USUAL, 20).count("reject") <= 2
    assert "adopt" not in outcomes(replace(USUAL, fails=0.4), 50)
    assert outcomes(Reviewer(catches=0.85, errs=0.12, seconds=70), 50).count("adopt") >= 15
    assert outcomes(Reviewer(catches=0.45, seconds=50), 20, **LENIENT | {"recall_margin": 0.1}).count("adopt") <= 2
