import krippendorff
import numpy as np
import pytest

from reviewbench.analysis.study_report import build_report
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import log_event
from tests.support import S, U, X, finding, rating

VERDICTS = {"S": S, "U": U, "X": X}


@pytest.fixture
def agreement_of(make_study):
    """Each argument is one rater's verdicts, with a dash for a concern that they did not rate."""

    def measure(*raters, more=(), seconds=(30,) * 9):
        ratings = [
            rating(f"f{at}", f"rater-{who}", VERDICTS[letter], seconds=seconds[who - 1])
            for who, letters in enumerate(raters, 1)
            for at, letter in enumerate(letters)
            if letter != "-"
        ]
        findings = [finding(f"f{at}", case=f"c{at % 10}") for at in range(len(raters[0]))]
        return build_report(make_study(findings=findings, ratings=[*ratings, *more])).agreement

    return measure


@pytest.mark.parametrize(("raters", "reason"), [(("SSS", "SSS"), "same label"), (("S-", "-U"), "no concern has two")])
def test_alpha_is_undefined_with_its_reason(agreement_of, raters, reason):
    alpha = agreement_of(*raters).alpha
    assert alpha.value is None
    assert reason in alpha.reason


@pytest.mark.parametrize(
    ("raters", "alpha", "observed"),
    [(("SSSSS", "SSSSU"), 0, 0.8), (("SU", "US"), -0.5, 0), (("SSU", "SS-", "-SU"), 1, 1)],
)
def test_alpha_and_observed_agreement(agreement_of, raters, alpha, observed):
    found = agreement_of(*raters)
    assert (found.alpha.value, found.observed) == pytest.approx((alpha, observed))


def test_when_one_label_dominates_ac1_and_the_counts_stand_beside_a_low_alpha(agreement_of):
    found = agreement_of("S" * 100, "S" * 90 + "U" * 10)
    assert (found.observed, found.alpha.value, found.ac1.value) == pytest.approx((0.9, -0.047, 0.895), abs=1e-3)
    assert found.labels == {S: 190, U: 10, X: 0}
    assert found.alpha.low < found.alpha.value < found.alpha.high


def test_tiebreaks_decoys_and_closings_are_left_out_but_decoys_measure_consistency(agreement_of):
    more = [
        rating("f0", "rater-3", S, round="tiebreak"),
        rating("f0", "rater-1", U, round="decoy"),
        rating("f1", "rater-1", S, round="decoy"),
        rating("f2", "lead-1", X, round="closed"),
    ]
    found = agreement_of("SS-", "US-", more=more)
    assert (found.concerns, found.observed) == (2, 0.5)
    assert [(rater.name, rater.repeats, rater.repeats_alike) for rater in found.raters] == [
        ("rater-1", 2, 1), ("rater-2", 0, 0), ("rater-3", 0, 0)
    ]  # fmt: skip


def test_a_rater_who_judged_two_joined_wordings_differently_is_left_out(make_study):
    ratings = [
        rating("f1", "rater-1", S),
        rating("f2", "rater-1", U),
        rating("f1", "rater-2", S),
        rating("f2", "rater-3", S),
    ]
    study = make_study(findings=[finding("f1", concern="x"), finding("f2", concern="x")], ratings=ratings)
    assert build_report(study).agreement.labels == {S: 2, U: 0, X: 0}


def test_severity_is_ordinal(make_study):
    order, given = ["critical", "high", "medium", "low"], [[0, 1, 2, 3, 3, 0], [1, 1, 3, 3, 2, 0]]
    ratings = [
        rating(f"f{at}", f"rater-{who}", S, severity=order[code])
        for who, row in enumerate(given)
        for at, code in enumerate(row)
    ]
    found = build_report(make_study(findings=[finding(f"f{at}") for at in range(6)], ratings=ratings)).agreement
    assert found.severity.alpha.value == pytest.approx(
        krippendorff.alpha(np.array(given), level_of_measurement="ordinal")
    )
    assert found.category.concerns == 0


def test_a_rater_who_stands_apart_or_rates_too_fast_is_marked(agreement_of):
    found = agreement_of("SU" * 15, "SU" * 15, "SS" * 15, seconds=(30, 2, 40))
    assert [(rater.stands_apart, rater.too_fast) for rater in found.raters] == [
        (False, False),
        (False, True),
        (True, False),
    ]
    assert [pair.observed for pair in found.pairs] == [1, 0.5, 0.5]


@pytest.mark.parametrize(("guesses", "leaks"), [([True, False] * 6, True), ([True] * 12, False)])
def test_the_blinding_check_is_set_against_chance(make_study, guesses, leaks):
    study = make_study(findings=[finding("f1")])
    with study.write() as connection:
        for same, guess in zip([True, False] * 6, guesses, strict=True):
            log_event(connection, EventKind.BLINDING_GUESS, "rater-1", case="c1", same=same, guess=guess)
    blinding = build_report(study).agreement.blinding
    assert (blinding.guesses, blinding.chance, blinding.better_than_chance) == (12, 0.5, leaks)
