from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.verdict import Vote, is_serious, standing
from reviewbench.domain.vocabulary import Category, Round, Severity, Verdict
from tests.support import S, U, X

VOTES = st.builds(
    Vote,
    st.integers(0, 3),
    st.sampled_from(Round),
    st.sampled_from(Verdict),
    st.none() | st.sampled_from(Category),
    st.none() | st.sampled_from(Severity),
    wording=st.integers(0, 1),
)


def votes(*verdicts, round_="first", start=0, wording=0):
    return [Vote(rater, round_, verdict, wording=wording) for rater, verdict in enumerate(verdicts, start)]


def majority(verdicts):
    verdict, count = Counter(verdicts).most_common(1)[0]
    return verdict if 2 * count > len(verdicts) else None


@pytest.mark.parametrize("raters", [1, 2, 3, 4, 5])
def test_every_combination_of_ratings_follows_the_method(raters):
    for first in product((S, U, X), repeat=raters):
        assert standing(votes(*first[1:]), raters)[:3] == ("pending", 1, "first")
        result = standing(votes(*first), raters)
        if majority(first):
            assert result[:2] == (majority(first), 0)
        elif any(majority([*first, more]) for more in (S, U, X)):
            assert result[:3] == ("pending", 1, "tiebreak")
            for more in (S, U, X):
                broken = standing(votes(*first) + votes(more, round_="tiebreak", start=raters), raters)
                assert broken[:2] == (majority([*first, more]) or X, 0)
        else:
            assert result[:2] == (X, 0)


def test_nobody_breaks_their_own_tie():
    assert standing([*votes(S, U), Vote(0, "tiebreak", S)], 2).verdict == "pending"


def test_after_a_join_each_rater_counts_once_and_differing_verdicts_go_to_a_tie_break():
    assert standing(votes(S) * 2, 2)[:2] == ("pending", 1)
    opposed = votes(S, S) + votes(U, U)
    assert standing(opposed, 2)[:3] == ("pending", 1, "tiebreak")
    assert standing([*opposed, Vote(9, "tiebreak", U)], 2).verdict == U


def test_a_resolution_must_be_joint():
    assert standing(votes(S, U) + votes(U, round_="resolution"), 2).verdict == "pending"
    assert standing(votes(S, U) + votes(U, S, round_="resolution"), 2).verdict == "pending"
    assert standing(votes(S, U) + votes(U, U, round_="resolution"), 2).verdict == U


def test_a_resolution_does_not_outvote_what_a_later_join_brings():
    resolved = votes(S, U) + votes(S, S, round_="resolution")
    assert standing(resolved + votes(U, U, start=2), 2)[:3] == ("pending", 1, "tiebreak")
    assert standing(resolved + votes(U, U, wording=1), 2)[:3] == ("pending", 1, "tiebreak")
    again = votes(U, U, wording=1) + votes(S, S, round_="resolution", wording=1)
    assert standing(resolved + again, 2).verdict == S


@pytest.mark.parametrize("duplicate", [(), (S,), (S, S), (S, U)])
def test_a_resolution_survives_a_join_with_a_duplicate(duplicate):
    assert standing(votes(S, U) + votes(S, S, round_="resolution") + votes(*duplicate, wording=1), 2).verdict == S


def test_a_rater_alone_chooses_only_between_their_own_verdicts():
    choice = votes(S, round_="resolution", wording=1)
    assert standing(votes(S) + votes(U, wording=1) + choice, 1).verdict == S
    assert standing(votes(U, wording=1) + choice, 1).verdict == U
    assert standing(votes(S, U) + votes(U, wording=1) + choice, 2)[:3] == ("pending", 1, "tiebreak")


def test_a_studys_own_category_is_the_most_common_within_the_category():
    chosen = [("runtime", "security"), ("runtime", "race"), ("runtime", "security"), ("test", "flaky")]
    cast = [Vote(rater, "first", S, category, own_category=own) for rater, (category, own) in enumerate(chosen)]
    assert [standing(some, 2).own_category for some in (cast, cast[:2], cast[2:])] == ["security", "race", "security"]


def test_closing_settles_only_what_is_pending():
    closed = Vote(9, "closed", X)
    assert standing([*votes(S), closed], 2)[:2] == (X, 0)
    assert standing([*votes(S, S), closed], 2).verdict == S


def test_labels_are_the_most_common_and_the_graver_on_a_tie():
    labels = [("test", "low", "preexisting"), ("runtime", "high", "introduced"), ("test", "low", "preexisting")]
    labelled = [Vote(rater, "first", S, *each) for rater, each in enumerate(labels)]
    assert standing(labelled[:2], 2)[3:6] == labels[1]
    assert standing(labelled, 3)[3:6] == labels[0]
    assert standing([labelled[1], *votes(U, U, start=5)], 3)[3:6] == (None, None, None)


def test_serious_is_a_grave_runtime_defect_that_the_change_introduced():
    labels = product(Category, Severity, ("introduced", "preexisting"))
    serious = [each for each in labels if is_serious(*each)]
    assert serious == [("runtime", "critical", "introduced"), ("runtime", "high", "introduced")]


@given(cast=st.lists(VOTES, max_size=7), raters=st.integers(1, 3), data=st.data())
def test_order_repeats_and_decoys_change_nothing(cast, raters, data):
    result = standing(cast, raters)
    assert standing(data.draw(st.permutations(cast * 2)), raters) == result
    assert standing([vote for vote in cast if vote.round != "decoy"], raters) == result
    assert (result.verdict == "pending") == (result.wanted > 0)


def test_a_tie_break_that_fills_the_place_of_a_withdrawn_rating_leaves_the_tie_open():
    remaining = [*votes(S), Vote(8, "tiebreak", U)]
    assert standing(remaining, 2)[:3] == ("pending", 1, "tiebreak")
    assert standing([*remaining, Vote(9, "tiebreak", S)], 2).verdict == S
    assert standing([*remaining, Vote(9, "tiebreak", "unresolved")], 2).verdict == "unresolved"
    assert standing([*votes(S), Vote(8, "tiebreak", S)], 2).verdict == S
