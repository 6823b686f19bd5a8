import pytest

from reviewbench.concerns.dedup import deduplicate
from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.status import study_status
from reviewbench.rating.blinding_check import next_pair, record_guess
from reviewbench.rating.cards.resolution import open_disagreements
from reviewbench.store.events import read_events
from tests.rating.simulated import Rater, concerns_study, rating_rows, verdicts
from tests.support import S, U, X, cli, cli_json, finding


@pytest.fixture
def study(make_study):
    return concerns_study(make_study, 1, raters=1)


def test_a_rating_sent_twice_is_saved_once_and_a_stale_edit_is_refused(study):
    rater = Rater(study, "rater-1")
    (card,) = rater.deck()
    first = rater.rate(card, U)
    rater.rate(card, U, id=first)
    rater.rate(card, S, replaces=first)
    assert "already answered" in rater.send(card, X, replaces=first)[1]
    assert "already answered" in rater.send(card, X)[1]
    assert [row.verdict for row in rating_rows(study)] == [S]
    assert [row.verdict for row in rating_rows(study, current=False)] == [U, S]


def test_an_undone_card_returns_and_keeps_the_time_spent_on_it(study):
    rater = Rater(study, "rater-1")
    (card,) = rater.deck()
    rater.rate(card, action="undo", replaces=rater.rate(card, U, seconds=4))
    assert (verdicts(study), rater.history(), rater.deck()) == ({"pending": 1}, [], [card])
    rater.rate(card, X, seconds=2)
    assert [(row.verdict, row.seconds) for row in rating_rows(study)] == [(X, 6)]


def test_labels_are_needed_on_a_supported_rating_and_dropped_from_others(study):
    rater = Rater(study, "rater-1")
    (card,) = rater.deck()
    assert "category, severity and origin" in rater.send(card, S, origin=None)[1]
    rater.rate(card, U, severity="high")
    assert rating_rows(study)[0].severity is None


def test_a_card_dealt_to_one_person_cannot_be_rated_by_another(study):
    (card,) = Rater(study, "rater-1").deck()
    assert "not dealt to you" in Rater(study, "rater-2").send(card, U)[1]
    assert rating_rows(study) == []


def test_the_protocol_can_require_evidence(make_study):
    rater = Rater(concerns_study(make_study, 1, protocol="[rating]\nrequire_evidence = true"), "rater-1")
    (card,) = rater.deck()
    assert card.needs_evidence
    assert "needs evidence" in rater.send(card, U, evidence=" ")[1]


def test_a_half_edited_protocol_costs_no_rating(study):
    rater = Rater(study, "rater-1")
    (study.folder / "study.toml").write_text("raters = ")
    rater.rate_all(U)
    assert verdicts(study) == {U: 1}


def test_only_a_leads_ratings_after_a_reveal_are_marked(make_study):
    study = concerns_study(make_study, 2)
    lead, rater = Rater(study, "lead-1", Role.LEAD), Rater(study, "rater-1")
    lead.rate(lead.deck()[0], U)
    cli("report", study.folder)
    lead.rate_all(U)
    rater.rate_all(U)
    assert [row.after_reveal for row in rating_rows(study)] == [False, True, False, False]


def test_a_flag_is_logged_once_and_leaves_the_card_to_rate(study):
    rater = Rater(study, "rater-1")
    (card,) = rater.deck()
    rater.rate(card, action="flag", id=rater.rate(card, action="flag", evidence="Its usual phrasing."))
    assert (study_status(study).flagged_cards, rater.deck()) == (1, [card])


def test_practice_cards_come_first_and_stay_out_of_the_figures(make_study):
    protocol = '[[rating.calibration]]\nclaim = "Try this."\nverdict = "Unsupported"\nfeedback = "It is checked above."'
    study = concerns_study(make_study, 1, raters=1, protocol=protocol)
    rater = Rater(study, "rater-1")
    practice, real = rater.deck()
    assert (practice.claim, practice.practice.verdict, real.practice) == ("Try this.", U, None)
    rater.rate(practice, S)
    assert (rater.deck(), study_status(study).ratings) == ([real], 0)


def test_two_raters_resolve_a_tie_and_agreement_keeps_their_first_ratings(make_study):
    study = concerns_study(make_study, 1)
    a, b = Rater(study, "rater-1"), Rater(study, "rater-2")
    (card,) = a.deck()
    first = a.rate(card, S, evidence="Line 3 can be null. Sounds like Alpha.")
    b.rate_all(U)

    def awaiting(rater):
        return [tie for tie in open_disagreements(study, rater.person).disagreements if tie.is_my_turn]

    (tie,) = awaiting(a)
    assert "locked" in a.send(card, U, replaces=first)[1]
    assert "needs evidence" in a.send(tie.card, S, evidence="")[1]
    a.rate(tie.card, S)
    assert awaiting(a) == []

    (tie,) = awaiting(b)
    assert [(opinion.rater, opinion.is_proposal) for opinion in tie.opinions] == [
        ("rater-1", False),
        ("You", False),
        ("rater-1", True),
    ]
    assert "Line 3 can be null" in tie.opinions[0].evidence
    assert "alpha" not in tie.model_dump_json().lower()
    b.rate(tie.card, U)
    assert verdicts(study) == {"pending": 1}

    (tie,) = awaiting(a)
    a.rate(tie.card, U, replaces=tie.replaces)
    assert verdicts(study) == {U: 1}
    assert cli_json("report", study.folder)["agreement"]["observed"] == 0


def test_votes_stay_hidden_while_a_third_rater_could_break_the_tie(make_study):
    study = concerns_study(make_study, 1)
    a, b, _ = (Rater(study, f"rater-{number}") for number in (1, 2, 3))
    a.rate_all(S)
    b.rate_all(U)
    assert open_disagreements(study, a.person).disagreements == []


def test_the_blinding_check_comes_after_rating_and_records_the_truth(make_study):
    arms = {f"Claim {number}.": ("alpha", "omega")[number % 2] for number in range(10)}
    study = make_study(1, findings=[finding(text, text, arm=arm, concern=text) for text, arm in arms.items()])
    deduplicate(study)
    rater = Rater(study, "rater-1")
    assert next_pair(study, rater.person) is None
    rater.rate_all(U)

    truths = []
    while pair := next_pair(study, rater.person):
        truths.append(arms[pair.claims[0]] == arms[pair.claims[1]])
        for _ in range(2):
            record_guess(study, rater.person, pair.key, guess=True)
    with study.read() as connection:
        assert [event.detail["same"] for event in read_events(connection, "blinding_guess")] == truths
    assert len(truths) == 5
