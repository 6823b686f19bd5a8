import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.concerns.proposing.learned_threshold import learn_threshold
from reviewbench.concerns.proposing.proposals import MOST_COMPARED, THRESHOLD, PlacedWording, propose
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


def test_the_threshold_follows_matchers_who_keep_splitting():
    split = [
        PlacedWording(ComparedClaim(LEAK), "a", 1),
        PlacedWording(ComparedClaim("load_config opens the file in the wrong mode, as text."), "b", 2),
    ]
    split.append(
        PlacedWording(
            ComparedClaim("The file opened in load_config is read twice, so the handle is at its end."), "c", 3
        )
    )
    assert learn_threshold([]) == learn_threshold([split]) == THRESHOLD
    stricter = learn_threshold([split] * 20)
    new = [wording._replace(concern_id=None) for wording in split]
    assert len(propose(new)) < len(propose(new, stricter)) == 3


def test_near_misses_score_above_strangers():
    [[same, other]] = similarities([ComparedClaim(LEAK)], [ComparedClaim(SAME_LEAK), ComparedClaim(INJECTION)])
    assert same > NEAR_MISS > other


def test_each_reference_ranks_its_own_concern_first():
    concerns = [[ComparedClaim(SAME_INJECTION)], [], [ComparedClaim(SAME_LEAK), ComparedClaim("The handle leaks.")]]
    assert reference_scores([ComparedClaim(LEAK), ComparedClaim(INJECTION)], concerns).argmax(axis=1).tolist() == [2, 0]


CLAIMS = st.lists(
    st.builds(ComparedClaim, st.text(max_size=30), st.sampled_from([None, "a", "b"]), st.none() | st.integers(1, 99))
)


@given(CLAIMS, CLAIMS)
def test_scores_lie_between_zero_and_one(left, right):
    for scores in (similarities(left, right), reference_scores(left, [[claim] for claim in right])):
        assert scores.shape == (len(left), len(right))
        assert np.all((scores >= 0) & (scores <= 1))
