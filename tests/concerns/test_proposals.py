from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.concerns.proposing.likeness import near_misses
from reviewbench.concerns.proposing.proposals import MOST_COMPARED, THRESHOLD, PlacedWording, match_scores, propose
from reviewbench.concerns.proposing.similarity import NEAR_MISS, ComparedClaim, reference_scores, similarities

LEAK = "The file handle opened in load_config is never closed, so descriptors leak."
SAME_LEAK = "load_config leaks a file descriptor: the handle is not closed."
INJECTION = "The query joins user input into SQL, which allows injection."
SAME_INJECTION = "SQL injection: user input is concatenated into the query."


def grouped(*claims):
    wordings = [
        PlacedWording(ComparedClaim(*claim) if isinstance(claim, tuple) else ComparedClaim(claim), str(n))
        for n, claim in enumerate(claims)
    ]
    return sorted(sorted(map(int, group.keys)) for group in propose(wordings))


def test_rewordings_merge():
    assert grouped(LEAK, INJECTION, SAME_LEAK, SAME_INJECTION) == [[0, 2], [1, 3]]


@pytest.mark.parametrize(
    "pair",
    [
        (LEAK, SAME_LEAK),
        (("`os` imported but unused", "a.py", 1), ("'os' imported but unused", "a.py", 1)),
        (("`os` imported but unused", "a.py", 1), ("Unused import os", "a.py", 1)),
        (("Missing null check on user", "a.py", 9), ("user is not checked for null", "a.py", 10)),
        ("設定ファイルのハンドルが閉じられていません。", "設定ファイルのハンドルを閉じてください。"),
    ],
)
def test_two_wordings_alone_merge(pair):
    assert grouped(*pair) == [[0, 1]]


@pytest.mark.parametrize(
    "pair",
    [
        ("The lock is released on error.", "The lock is not released on error."),
        ("This cache is thread safe.", "This cache is thread unsafe."),
        (
            "user_id can be None here, so the lookup raises.",
            "user_id cannot be None here, so the lookup check is dead.",
        ),
        ("parse_config_file leaks its handle.", "parse_config_file ignores the encoding."),
        ("`os` imported but unused", "`sys` imported but unused"),
        ("Off by one at line 12 in cart_total.py", "Wrong currency at line 12 in cart_total.py"),
        (LEAK, INJECTION),
    ],
)
@pytest.mark.parametrize("place", [(), ("a.py", 7)])
def test_different_claims_stay_apart_even_on_one_line(pair, place):
    assert grouped(*[(text, *place) for text in pair]) == [[0], [1]]


@pytest.mark.parametrize("message", ["Line too long ({} > 88)", f"{LEAK} {INJECTION}"])
def test_a_linters_message_is_another_concern_on_another_line(message):
    places = [("a.py", 1), ("a.py", 2), ("a.py", 40), ("b.py", 1)]
    assert grouped(*[(message.format(90 + n), *place) for n, place in enumerate(places)]) == [[0], [1], [2], [3]]


def test_two_linters_pair_up_line_by_line():
    claims = [(text, "a.py", line) for line in (1, 2) for text in ("Line too long (99 > 88)", "Line is too long")]
    assert grouped(*claims) == [[0, 1], [2, 3]]


LOCK = [
    "The mutex in flush_queue is released on error, so a second writer corrupts the queue.",
    "On an error flush_queue unlocks the mutex early and a second writer corrupts the queue.",
    "A second writer can corrupt the queue, as flush_queue drops the mutex on error.",
    "Queue corruption by a second writer: the error path of flush_queue gives up the mutex.",
    "flush_queue lets go of the mutex after an error; the queue is then corrupted by a second writer.",
    "Corrupted queue when flush_queue hits an error and frees the mutex for a second writer.",
]


def test_a_negation_stays_apart_from_its_claim_without_dividing_the_others():
    denials = [
        "The mutex in flush_queue is not released on error, so a second writer waits on the queue.",
        "The mutex in flush_queue is never released on error, so a second writer waits on the queue.",
    ]
    for count in (1, 2):
        groups = grouped(*LOCK, *denials[:count])
        assert not any(0 in group and max(group) >= len(LOCK) for group in groups)
        assert any({1, 2, 3, 4, 5} <= set(group) for group in groups)


def test_a_crowd_of_rewordings_does_not_join_a_linters_repeats():
    groups = grouped(*[(text, "a.py", 1) for text in LOCK], (LOCK[0], "a.py", 2))
    assert groups == [[0, 1, 2, 3, 4, 5], [6]]


@given(st.lists(st.sampled_from([None, 1, 2, 3]), min_size=len(LOCK), max_size=len(LOCK)))
def test_each_new_wording_is_placed_once_and_no_other_is_moved(held):
    wordings = [PlacedWording(ComparedClaim(text), text, at) for text, at in zip(LOCK, held, strict=True)]
    groups = propose(wordings)
    assert sorted(key for group in groups for key in group.keys) == sorted(w.key for w in wordings if not w.concern_id)
    assert {group.concern_id for group in groups} <= set(held)


def test_two_lists_match_where_proposals_would():
    new = [SAME_LEAK, SAME_INJECTION, "The lock is not released on error."]
    judged = [INJECTION, LEAK, "The lock is released on error."]
    scores = match_scores(list(map(ComparedClaim, new)), list(map(ComparedClaim, judged)))
    assert np.argwhere(scores >= THRESHOLD).tolist() == [[0, 1], [1, 0]]


def test_near_misses_in_a_crowded_case_are_found_among_neighbours():
    def concern(text, line):
        return [SimpleNamespace(neutral_text=text, path="a.py", line=line, end_line=None)]

    crowd = [concern("Missing docstring", line + 1) for line in range(MOST_COMPARED)]
    assert near_misses([concern(LEAK, 5000), *crowd, concern(SAME_LEAK, 5000)]) == [(0, MOST_COMPARED + 1)]


def test_the_most_central_wording_comes_first():
    texts = ["The handle leaks in load_config.", LEAK, "A file is opened and never closed, so descriptors run out."]
    [group] = propose([PlacedWording(ComparedClaim(text), text) for text in texts])
    assert group.keys[0] == LEAK


def test_a_new_wording_joins_the_nearer_of_two_concerns_that_were_split():
    held = [PlacedWording(ComparedClaim(LEAK), "leak", 1), PlacedWording(ComparedClaim(SAME_LEAK), "same", 2)]
    assert propose([*held, PlacedWording(ComparedClaim(f"{SAME_LEAK} Close it."), "new")]) == [(2, ["new"])]


@given(st.permutations([LEAK, SAME_LEAK, INJECTION, SAME_INJECTION, "The handle leaks.", "?", "The input leaks."]))
def test_order_makes_no_difference(texts):
    assert propose([PlacedWording(ComparedClaim(t), t) for t in texts]) == propose(
        [PlacedWording(ComparedClaim(t), t) for t in sorted(texts)]
    )


def test_a_crowded_case_places_every_wording_once():
    lines = range(MOST_COMPARED + 1)
    assert grouped(*[("Missing docstring", "a.py", line + 1) for line in lines]) == [[line] for line in lines]


def test_near_misses_score_above_strangers():
    _, same, other = similarities([ComparedClaim(text) for text in (LEAK, SAME_LEAK, INJECTION)])[0]
    assert same > NEAR_MISS > other


def test_each_reference_ranks_its_own_concern_first():
    concerns = [[ComparedClaim(SAME_INJECTION)], [], [ComparedClaim(SAME_LEAK), ComparedClaim("The handle leaks.")]]
    assert reference_scores([ComparedClaim(LEAK), ComparedClaim(INJECTION)], concerns).argmax(axis=1).tolist() == [2, 0]


CLAIMS = st.lists(
    st.builds(ComparedClaim, st.text(max_size=30), st.sampled_from([None, "a", "b"]), st.none() | st.integers(1, 99))
)


@given(CLAIMS, CLAIMS)
def test_scores_lie_between_zero_and_one(left, right):
    for scores in (match_scores(left, right), reference_scores(left, [[claim] for claim in right])):
        assert scores.shape == (len(left), len(right))
        assert np.all((scores >= 0) & (scores <= 1))
