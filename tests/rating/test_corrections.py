"""Stepping back, locks, labels and holds, through the calls that the rating screen makes."""

import secrets
from collections import Counter
from random import Random

import pytest

from reviewbench.concerns.dedup import deduplicate
from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.cards.own_answers import HistoryRequest, own_history
from reviewbench.rating.code.case_overview import CaseRequest
from reviewbench.rating.corrections import SplitRequest, come_back, split_card, step_back, undo_change
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from tests.rating.simulated import Rater, concerns_study, rating_rows, save_answers, verdicts
from tests.rating.test_queue import late_study
from tests.support import S, U, X, cli, finding


def test_a_card_that_matching_created_can_be_put_right(make_study):
    rows = [finding(f"f{n}", f"Claim {n}.", concern="k1") for n in (1, 2)]
    study = make_study(1, findings=rows, references=[{"case": "c1", "reference": "r1", "text": "A leak."}])
    deduplicate(study)
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    rater.save(rater.open(), [["Claim 1."], ["Claim 2."]])
    (card,) = rater.deck()
    rater.rate(card, action="undo", replaces=rater.rate(card, X))
    rater.rate(card, U, replaces=rater.rate(card, X))
    assert verdicts(study) == {S: 1, U: 1}
    assert [bool(past.locked) for past in rater.history()] == [False, True]


def test_stepping_back_withdraws_votes_and_coming_back_restores_them(make_study):
    study = concerns_study(make_study, 3, raters=1)
    author = Rater(study, "rater-1")
    kept, undone, unrated = author.deck()
    kept_id = author.rate(kept, S, evidence="Line 3.", seconds=5)
    author.rate(undone, action="undo", replaces=author.rate(undone, U))
    case = CaseRequest(case=kept.case)
    for _ in range(2):
        step_back(study, author.person, case)
        step_back(study, author.person, case)
        assert (verdicts(study), author.deck(), author.history()) == ({"pending": 3}, [], [])
        assert "stepped back" in author.send(unrated, U)[1]
        assert list(own_history(study, author.person, HistoryRequest()).stepped_back) == [kept.case]
        come_back(study, author.person, case)
        come_back(study, author.person, case)
        assert (verdicts(study), len(author.deck())) == ({S: 1, "pending": 2}, 2)
        assert [past.id for past in author.history()] == [kept_id]
        assert [(row.severity, row.evidence, row.seconds) for row in rating_rows(study)] == [("high", "Line 3.", 5)]
    author.rate(kept, action="undo", replaces=kept_id)
    assert verdicts(study) == {"pending": 3}


def test_coming_back_survives_a_private_export(make_study, tmp_path):
    study, copy = concerns_study(make_study, 2), make_study()
    author = Rater(study, "rater-1")
    card = author.deck()[0]
    author.rate(card, U)
    for change in (step_back, come_back):
        change(study, author.person, CaseRequest(case=card.case))
    cli("export", study.folder, tmp_path / "private", "--private")
    cli("import", copy.folder, tmp_path / "private")
    deduplicate(copy)
    assert (len(rating_rows(copy)), len(Rater(copy, "rater-1").deck())) == (1, 1)


def test_the_split_of_a_decoy_is_undone_like_any_other(make_study, add_tables):
    study, rater = late_study(make_study, add_tables)
    decoy = next(card for card in rater.deck() if not card.claim.startswith("Late"))
    edit = split_card(study, rater.person, SplitRequest(ticket=decoy.ticket, claims=["One.", "Two."]))
    assert edit.id
    undo_change(study, rater.person, edit)
    rater.rate(decoy, U)


def test_a_split_into_nothing_new_is_refused_on_a_decoy_as_on_any_card(make_study, add_tables):
    study, rater = late_study(make_study, add_tables)
    dealt = rater.deck()
    assert {card.claim.startswith("Late") for card in dealt} == {True, False}
    for card in dealt:
        with pytest.raises(UserError, match="Keep one claim in each box"):
            split_card(study, rater.person, SplitRequest(ticket=card.ticket, claims=[card.claim] * 2))
    assert rater.deck() == dealt


@pytest.mark.parametrize("attempt", range(6))
def test_a_reload_brings_back_a_decoy_as_it_does_any_card(make_study, add_tables, attempt):
    """Each study shuffles its cards afresh, so some of these begin with a decoy."""
    _, rater = late_study(make_study, add_tables)
    assert rater.deck() == rater.deck()


def test_an_oversized_reason_costs_only_its_own_answer(make_study):
    study = concerns_study(make_study, 3, raters=1)
    rater = Rater(study, "rater-1")
    first, second, third = (card.ticket for card in rater.deck())
    skip = Answer(id="skip", ticket=second, action="skip", evidence="x" * (limits.TEXT_CHARACTERS + 1))
    sent = [Answer(id="a", ticket=first, verdict=U), skip, Answer(id="b", ticket=third, verdict=U)]
    assert list(save_answers(study, rater.person, Answers(answers=sent)).refused) == ["skip"]
    assert verdicts(study) == {U: 2, "pending": 1}


@pytest.mark.parametrize("seed", range(3))
def test_three_raters_who_ask_at_once_give_no_third_first_rating(make_study, seed):
    """As in a browser, a rater is looking at the next card before the server hears of the last."""
    study, random = concerns_study(make_study, 24), Random(seed)
    decks = {rater: rater.deck() for rater in (Rater(study, f"rater-{number}") for number in (1, 2, 3))}
    while busy := [rater for rater, deck in decks.items() if deck]:
        rater = random.choice(busy)
        card, *rest = decks[rater]
        showing, *ahead = [each.ticket for each in rest] or [None]
        answer = Answer(id=secrets.token_hex(8), ticket=card.ticket, verdict=U)
        gone = save_answers(study, rater.person, Answers(answers=[answer], showing=showing, ahead=ahead)).gone
        decks[rater] = [each for each in rest if each.ticket not in gone]
        for idle in [other for other, deck in decks.items() if not deck]:
            if dealt := idle.deck():
                decks[idle] = idle.deck(dealt[0])
    assert Counter(Counter(row.finding_id for row in rating_rows(study)).values()) == {2: 24}


def test_repeats_are_dealt_together_and_whole_and_not_taken_from_the_screen(make_study):
    rows = [finding(f"r{n}", "Too long.", path="a.py", line=n, concern=f"r{n}") for n in range(1, 61)]
    study = make_study(1, findings=rows)
    deduplicate(study)
    first, second = Rater(study, "rater-1"), Rater(study, "rater-2")
    assert [card.place.line for card in first.deck()] == list(range(1, 61))
    assert second.deck() == []
