import pytest

from reviewbench.concerns.dedup import deduplicate
from reviewbench.oversight.invitations import revoke
from reviewbench.oversight.status import study_status
from reviewbench.rating.corrections import undo_change
from reviewbench.rating.todo import other_work
from tests.rating.simulated import Rater, concerns_study, rating_rows, verdicts
from tests.support import S, U, X, cli, cli_json, finding, rating

LEAK, ALIKE = "The handle leaks.", "Nothing closes the upload."
NO_CLAIM = "not_a_claim"


def two_cards(make_study, raters):
    study = make_study(raters, findings=[finding("f1", LEAK), finding("f2", ALIKE, arm="omega")])
    deduplicate(study)
    return study


def tied(make_study, duplicate=S):
    """Two raters disagree on one card, and agree on its duplicate."""
    study = two_cards(make_study, 2)
    a, b = Rater(study, "rater-1"), Rater(study, "rater-2")
    a.rate_all(lambda claim: S if claim == LEAK else duplicate)
    b.rate_all(lambda claim: U if claim == LEAK else duplicate)
    return study, a, b


def resolvers(study):
    return [name for name, pages in study_status(study).waiting_for.items() if "resolve" in pages]


def test_raters_are_led_to_resolve_when_the_third_has_passed_on_their_tie(make_study):
    study, a, _ = tied(make_study)
    third = Rater(study, "rater-3")
    third.rate(*third.deck(), action="skip")
    assert resolvers(study) == ["rater-1", "rater-2"]
    assert other_work(study, a.person).may_resolve


def test_a_settled_tie_stays_settled_when_it_is_merged_with_a_duplicate(make_study):
    study, a, b = tied(make_study)
    a.resolve_all(S), b.resolve_all(S)
    a.save(a.open(), [[LEAK, ALIKE]])
    assert verdicts(study) == {S: 1}
    assert study_status(study).is_finished


@pytest.mark.parametrize("outcome", [S, U, X, NO_CLAIM])
def test_a_settled_tie_that_is_merged_with_the_opposite_verdict_is_resolved_again(make_study, tmp_path, outcome):
    study, a, b = tied(make_study, duplicate=U)
    a.resolve_all(S), b.resolve_all(S)
    a.save(a.open(), [[LEAK, ALIKE]])
    assert (verdicts(study), resolvers(study)) == ({"pending": 1}, ["rater-1", "rater-2"])
    (tie,) = a.resolve_all(outcome)
    assert {opinion.wording for opinion in tie.opinions} == {None, ALIKE}
    b.resolve_all(outcome)
    assert verdicts(study) == {outcome: 1}

    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    cli("import", copy.folder, tmp_path / "private")
    assert verdicts(copy) == {outcome: 1}


@pytest.mark.parametrize(("stands", "verdict"), [(LEAK, S), (ALIKE, U)])
def test_a_lone_rater_says_which_rating_stands_and_can_undo_that(make_study, stands, verdict):
    study = two_cards(make_study, 1)
    rater = Rater(study, "rater-1")
    rater.rate_all(lambda claim: S if claim == LEAK else U)
    screen = rater.open()
    assert {each.claim: each.my_verdict for each in screen.wordings.values()} == {LEAK: S, ALIKE: U}
    change = rater.save(screen, [[LEAK, ALIKE]], standing=[stands])
    assert verdicts(study) == {verdict: 1}
    assert {each.my_verdict for each in rater.open(screen.case).wordings.values()} == {verdict}
    undo_change(study, rater.person, change)
    assert (verdicts(study), [row.round for row in rating_rows(study)]) == ({S: 1, U: 1}, ["first", "first"])


def test_a_tie_with_oneself_that_was_imported_is_settled_under_resolve(make_study):
    study = make_study(
        1,
        findings=[finding("f1", LEAK, concern="k1"), finding("f2", ALIKE, concern="k1")],
        ratings=[rating("f1", "rater-1", S), rating("f2", "rater-1", U)],
    )
    deduplicate(study)
    rater = Rater(study, "rater-1")
    assert "under Resolve. Waiting for rater-1." in study_status(study).next_step
    assert other_work(study, rater.person).may_resolve
    rater.resolve_all(U)
    assert verdicts(study) == {U: 1}


def test_raters_who_record_different_outcomes_each_see_theirs_and_can_change_it(make_study):
    study, a, b = tied(make_study)
    a.resolve_all(S), b.resolve_all(U)
    (mine,), (theirs,) = a.ties(), b.ties()
    assert [(tie.proposal.verdict, tie.is_my_turn) for tie in (mine, theirs)] == [(S, True), (U, False)]
    assert (theirs.others, resolvers(study)) == (["rater-1"], ["rater-1"])
    b.rate(theirs.card, S, replaces=theirs.replaces)
    assert (verdicts(study), a.ties(), b.ties()) == ({S: 2}, [], [])


def test_after_a_revocation_the_other_rater_can_still_agree_to_the_outcome_that_was_left(make_study):
    study, a, b = tied(make_study)
    b.resolve_all(U), a.resolve_all(S)
    revoke(study, "rater-2")
    (tie,) = a.ties()
    assert (tie.proposal.verdict, tie.departed, tie.is_my_turn) == (S, ["rater-2"], False)
    assert study_status(study).other_command.startswith("reviewbench close")
    a.rate(tie.card, U, replaces=tie.replaces)
    assert verdicts(study) == {S: 1, U: 1}


def test_nobody_is_sent_to_resolve_a_tie_that_they_cannot_settle(make_study):
    study, a, _ = tied(make_study)
    revoke(study, "rater-2")
    assert ([tie.is_my_turn for tie in a.ties()], resolvers(study)) == ([False], [])
    assert "Resolve" not in study_status(study).next_step


@pytest.mark.parametrize("ending", ["closed", "broken"])
def test_an_open_resolve_screen_cannot_change_a_tie_that_was_ended_otherwise(make_study, ending):
    study, a, b = tied(make_study)
    a.resolve_all(S)
    (tie,) = b.ties()
    if ending == "closed":
        cli("close", study.folder)
    else:
        Rater(study, "rater-3").rate_all(U)
    assert f"has {ending} this" in b.send(tie.card, S)[1]
    assert verdicts(study) == {S: 1, X if ending == "closed" else U: 1}


def test_status_offers_close_only_where_something_is_stuck(make_study):
    study = two_cards(make_study, 2)
    Rater(study, "close-reader"), Rater(study, "rater-2")
    assert "Waiting for close-reader and rater-2." in cli("status", study.folder)
    assert "reviewbench close" not in cli("status", study.folder)
    study, *_ = tied(make_study)
    assert cli_json("status", study.folder)["other_command"] in cli("status", study.folder)


def test_the_lead_learns_why_a_stuck_card_was_skipped_and_that_other_work_goes_on(make_study):
    study = concerns_study(make_study, 2, raters=1)
    rater = Rater(study, "rater-1")
    rater.rate(rater.deck()[0], action="skip", evidence="I need more context")
    step = study_status(study).next_step
    assert "on 1 concern. Raters skipped some, saying “I need more context”." in step
    assert step.endswith("There is other work to do meanwhile. Waiting for rater-1.")
