import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewbench.concerns.dedup import deduplicate
from reviewbench.oversight.invitations import revoke
from reviewbench.oversight.status import study_status
from reviewbench.rating.cards.answers import Answers
from reviewbench.rating.code.case_overview import CaseRequest
from reviewbench.rating.corrections import SplitRequest, split_card, step_back
from reviewbench.rating.sign_in import DAY
from tests.rating.simulated import Rater, concerns_study, rating_rows, save_answers, verdicts
from tests.support import S, U, X, cli, cli_error, finding, rating


def raters(study, count):
    return [Rater(study, f"rater-{number}") for number in range(1, count + 1)]


def test_two_raters_who_ask_at_once_get_different_concerns(make_study):
    pair = raters(concerns_study(make_study, 2, raters=1), 2)
    with ThreadPoolExecutor() as pool:
        decks = list(pool.map(Rater.deck, pair))
    assert decks[0][0].claim != decks[1][0].claim


def test_only_one_more_rater_gets_a_concern_that_needs_one_more_rating(make_study):
    a, b, c = raters(concerns_study(make_study, 1), 3)
    a.rate_all(S)
    assert [len(rater.deck()) for rater in (a, b, c)] == [0, 1, 0]


def test_an_absent_raters_card_returns_and_holds_are_not_progress(make_study, monkeypatch):
    study = concerns_study(make_study, 1, raters=1)
    a, b = raters(study, 2)
    (held,) = a.deck()
    assert b.deck() == []
    assert (study_status(study).ratings, study_status(study).ratings_needed) == (0, 1)

    later = time.time() + 11 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert [card.claim for card in b.deck()] == [held.claim]
    a.rate(held, U, evidence="Typed before the hold expired.")
    assert rating_rows(study)[0].evidence == "Typed before the hold expired."


def test_cards_fetched_ahead_give_way_to_an_idle_rater(make_study):
    study = concerns_study(make_study, 9, raters=1)
    a, b = raters(study, 2)
    mine = a.deck()
    taken = {card.claim for card in b.deck()}
    assert len(taken) == 4
    assert mine[0].claim not in taken
    check = Answers(answers=[], showing=mine[0].ticket, ahead=[card.ticket for card in mine[1:]])
    gone = save_answers(study, a.person, check).gone
    assert {card.claim for card in mine if card.ticket in gone} == taken


def test_a_reload_brings_back_the_same_card(make_study):
    (a,) = raters(concerns_study(make_study, 5, cases=2), 1)
    showing = a.deck()[7]
    a.deck(showing)
    assert a.deck()[0] == showing


def test_raters_share_the_order_of_cases_and_not_of_cards(make_study):
    a, b = raters(concerns_study(make_study, 8, cases=5), 2)
    decks = [a.deck(), b.deck()]
    case_orders = [[case for case, _ in groupby(card.case for card in deck)] for deck in decks]
    assert case_orders[0] == case_orders[1]
    assert len(case_orders[0]) == 5
    assert [card.claim for card in decks[0]] != [card.claim for card in decks[1]]


def test_a_skip_passes_on_and_unresolved_is_a_rating(make_study):
    study = concerns_study(make_study, 2, raters=1)
    a, b = raters(study, 2)
    skipped, judged = a.deck()
    a.rate(skipped, action="skip", evidence="Not my area.")
    a.rate(judged, X)
    assert a.deck() == []
    assert [card.claim for card in b.deck()] == [skipped.claim]
    assert (study_status(study).ratings, verdicts(study)) == (1, {X: 1, "pending": 1})


def test_a_disagreement_goes_to_a_third_rater_who_must_give_evidence(make_study):
    study = concerns_study(make_study, 1)
    a, b, c = raters(study, 3)
    a.rate(a.deck()[0], S, evidence="marker-123")
    b.rate_all(U)
    assert a.deck() == b.deck() == []
    (card,) = c.deck()
    assert "marker-123" not in card.model_dump_json()
    assert "needs evidence" in c.send(card, U, evidence="")[1]
    c.rate(card, U)
    assert verdicts(study) == {U: 1}
    assert [row.round for row in rating_rows(study)] == ["first", "first", "tiebreak"]


def test_a_lead_closes_what_nobody_is_left_to_rate(make_study):
    study = concerns_study(make_study, 2)
    a, b = raters(study, 2)
    a.rate_all(S)
    assert "Nothing is stuck" in cli_error("close", study.folder)
    b.rate_all(lambda claim: S if "Claim 1" in claim else U)
    assert "Nobody is left to rate or break the tie on 1 concern" in cli("status", study.folder)
    cli("close", study.folder)
    assert verdicts(study) == {S: 1, X: 1}
    assert study_status(study).ratings == 4
    assert "command line: close" in cli("log", study.folder)
    assert "Rating is done" in study_status(study).next_step


def test_a_lone_rater_finishes_when_the_protocol_asks_for_one(make_study):
    study = concerns_study(make_study, 3)
    Rater(study, "rater-1").rate_all(S)
    assert study_status(study).stuck == 3
    (study.folder / "study.toml").write_text("raters = 1")
    study.sync_protocol()
    assert verdicts(study) == {S: 3}


def test_stepping_back_or_being_revoked_frees_cards_at_once(make_study):
    study = concerns_study(make_study, 1, raters=1)
    a, b, c = raters(study, 3)
    step_back(study, a.person, CaseRequest(case=a.deck()[0].case))
    assert (len(a.deck()), len(b.deck()), len(c.deck())) == (0, 1, 0)
    revoke(study, "Rater-2")
    assert len(c.deck()) == 1


def late_study(make_study, add_tables, protocol=""):
    study = concerns_study(make_study, 4, raters=1, protocol=protocol)
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    add_tables(study, findings=[finding(f"n{n}", f"Late {n}.", arm="omega", concern=f"n{n}") for n in (1, 2)])
    deduplicate(study)
    return study, rater


def test_a_late_arms_cards_hide_among_decoys_that_change_no_verdict(make_study, add_tables):
    study, rater = late_study(make_study, add_tables)
    cards = rater.rate_all(U)
    assert sorted(card.claim.startswith("Late") for card in cards) == [False, False, True, True]
    assert len({(len(card.ticket), card.needs_evidence) for card in cards}) == 1
    assert verdicts(study) == {S: 4, U: 2}
    assert not any(row.not_blind for row in rating_rows(study))


def test_without_decoys_a_late_arms_ratings_are_marked(make_study, add_tables):
    study, rater = late_study(make_study, add_tables, "[rating]\ndecoys = false")
    assert len(rater.rate_all(U)) == 2
    assert [row.not_blind for row in rating_rows(study)] == [False] * 4 + [True] * 2


@settings(max_examples=12)
@given(st.integers(1, 3), st.integers(0, 1000))
def test_every_concern_gets_its_ratings_and_no_more_in_any_order_of_work(make_study, needed, seed):
    random = Random(seed)
    study = concerns_study(make_study, 3, raters=needed, cases=2)
    team = raters(study, needed + 1)
    while working := [(rater, deck[0]) for rater in random.sample(team, len(team)) if (deck := rater.deck())]:
        rater, card = random.choice(working)
        rater.rate(card, random.choice([S, U, X]))
    assert "pending" not in verdicts(study)
    assert sum(row.round == "first" for row in rating_rows(study)) == 6 * needed


def test_late_cards_with_too_few_decoys_are_marked_on_silent_cases_too(make_study, add_tables):
    runs = [{"case": case, "arm": "alpha"} for case in ("c1", "c2")]
    study = make_study(1, runs=runs, findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    late = [("c1", "n1"), ("c1", "n2"), ("c2", "n3")]
    add_tables(study, findings=[finding(name, case=case, arm="omega", concern=name) for case, name in late])
    deduplicate(study)
    Rater(study, "rater-1").rate_all(U)
    assert [row.not_blind for row in rating_rows(study) if row.round == "first"] == [False, True, True, True]


def test_splitting_a_decoy_leaves_its_verdict_alone(make_study, add_tables):
    study, rater = late_study(make_study, add_tables)
    decoy = next(card for card in rater.deck() if not card.claim.startswith("Late"))
    split_card(study, rater.person, SplitRequest(ticket=decoy.ticket, claims=["One.", "Two."]))
    assert decoy not in rater.deck()
    assert verdicts(study) == {S: 4, "pending": 2}


def test_status_says_who_or_what_is_missing(make_study, monkeypatch):
    study = concerns_study(make_study, 1)
    Rater(study, "rater-1").rate_all(S)
    assert "lower raters" in study_status(study).next_step
    Rater(study, "rater-2")
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert "Waiting for rater-2. Not seen for a day: rater-2. Revoke" in study_status(study).next_step
