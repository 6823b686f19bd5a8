import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewbench.concerns.dedup import deduplicate
from reviewbench.oversight.invitations import revoke
from reviewbench.oversight.status import study_status
from reviewbench.rating.code.case_overview import CaseRequest, case_overview
from reviewbench.rating.corrections import SplitRequest, split_card, step_back, undo_change
from reviewbench.rating.matching import matched_cases as matched_cases_module
from reviewbench.rating.matching.matched_cases import MatchedCasesRequest, matched_cases
from reviewbench.rating.matching.matching_work import HoldRequest, hold_case, list_matching
from reviewbench.store.tables import references
from reviewbench.support.errors import UserError
from tests.rating.simulated import Rater, concerns_study, rating_rows, verdicts
from tests.support import S, U, cli, cli_json, finding

LEAK, ALIKE, OTHER = "The handle leaks.", "The file is never closed.", "The loop skips the last row."
REFERENCE = {"case": "c1", "reference": "r1", "text": "An open file is not closed on error."}


def proposed_study(make_study, raters=1):
    """Arm omega's wording is proposed for alpha's first concern."""
    rows = [
        finding("f1", LEAK, concern="k1"),
        finding("f2", ALIKE, arm="omega", concern="k1", confirmed=False),
        finding("f3", OTHER, concern="k2"),
    ]
    study = make_study(raters, findings=rows, references=[REFERENCE])
    deduplicate(study)
    return study


def figures(study):
    arms = cli_json("report", study.folder)["arms"]
    return {arm: (found["published"], found["precision"], found["recall"]) for arm, found in arms.items()}


def omega(study):
    published, _, recall = figures(study)["omega"]
    return published["supported"], published["pending"], recall["value"]


def test_a_proposed_wording_is_pending_until_it_is_confirmed(make_study):
    study = proposed_study(make_study)
    rater = Rater(study, "rater-1")
    assert rater.open() is None
    assert {card.claim for card in rater.rate_all(S)} == {LEAK, OTHER}
    assert omega(study) == (0, 1, None)
    rater.save(rater.open(), [[LEAK, ALIKE], [OTHER]], references=[LEAK])
    assert omega(study) == (1, 0, 1)
    assert (rater.deck(), study_status(study).cases_to_match) == ([], 0)


def test_a_wording_split_off_needs_rating_and_goes_to_others_first(make_study):
    study = proposed_study(make_study)
    matcher, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    matcher.rate_all(S)
    matcher.save(matcher.open(), [[LEAK], [ALIKE], [OTHER]])
    assert matcher.deck() == []
    assert [card.claim for card in other.rate_all(U)] == [ALIKE]
    assert verdicts(study) == {S: 2, U: 1}


def test_a_matchers_ratings_lock_and_later_ones_are_marked(make_study):
    study = proposed_study(make_study)
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    screen = rater.open()
    past = rater.history()[0]
    assert past.locked
    assert "locked" in rater.send(past.card, U, replaces=past.id)[1]
    rater.save(screen, [[LEAK], [ALIKE], [OTHER]])
    rater.rate_all(U)
    assert [row.after_matching for row in rating_rows(study)] == [False, False, True]


@pytest.mark.parametrize(("second_verdict", "joined"), [(S, S), (U, "pending")])
def test_after_a_join_each_rater_counts_once_and_differing_verdicts_go_to_a_tiebreak(
    make_study, second_verdict, joined
):
    study = proposed_study(make_study, raters=2)
    a, b, c = (Rater(study, f"rater-{number}") for number in (1, 2, 3))
    for rater in (a, b):
        rater.rate_all(lambda claim: S if claim == LEAK else second_verdict)
    a.save(a.open(), [[LEAK, ALIKE, OTHER]])
    assert verdicts(study) == {joined: 1}
    c.rate_all(S)
    assert verdicts(study) == {S: 1}


def test_one_case_has_one_matcher_and_a_stale_screen_is_refused(make_study, add_tables):
    study = proposed_study(make_study)
    a, b = Rater(study, "rater-1"), Rater(study, "rater-2")
    a.rate_all(S)
    screen = a.open()
    assert b.open() is None
    with pytest.raises(UserError, match="not opened"):
        b.save(screen)
    with pytest.raises(UserError, match="each of the case's wordings once"):
        a.save(screen, [[LEAK, ALIKE]])
    add_tables(study, references=[REFERENCE | {"reference": "r2"}])
    with pytest.raises(UserError, match="has changed"):
        a.save(screen)


def test_a_new_reference_sends_a_matched_case_back_to_matching(make_study, add_tables):
    study = proposed_study(make_study)
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    rater.save(rater.open(), [[LEAK, ALIKE], [OTHER]], references=[LEAK])
    add_tables(study, references=[REFERENCE | {"reference": "r2"}])
    assert omega(study) == (1, 0, None)
    rater.save(rater.open())
    assert omega(study) == (1, 0, 0.5)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 2), min_size=3, max_size=3))
def test_any_matching_then_undo_restores_the_figures(make_study, homes):
    study = proposed_study(make_study)
    rater = Rater(study, "rater-1")
    rater.rate_all(lambda claim: S if claim == LEAK else U)
    before = figures(study), study_status(study)
    claims = dict(zip((LEAK, ALIKE, OTHER), homes, strict=True))
    groups = [[claim for claim in claims if claims[claim] == home] for home in set(homes)]
    change = rater.save(rater.open(), groups, references=[ALIKE])
    assert figures(study) != before[0]
    undo_change(study, rater.person, change)
    assert (figures(study), study_status(study)) == before


def test_a_card_with_two_claims_splits_and_the_split_can_be_undone(make_study, tmp_path):
    study = concerns_study(make_study, 1, raters=1)
    rater = Rater(study, "rater-1")
    (card,) = rater.deck()
    with pytest.raises(UserError, match="one claim in each box"):
        split_card(study, rater.person, SplitRequest(ticket=card.ticket, claims=[card.claim, LEAK]))
    request = SplitRequest(ticket=card.ticket, claims=[LEAK, OTHER])
    undo_change(study, rater.person, split_card(study, rater.person, request))
    assert rater.deck() == [card]

    split_card(study, rater.person, request)
    rater.rate_all(lambda claim: S if claim == LEAK else U)
    published, precision, _ = figures(study)["alpha"]
    assert (published["findings"], published["supported"], published["pending"], precision["value"]) == (1, 1, 0, 0.5)

    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    cli("import", copy.folder, tmp_path / "private")
    assert figures(copy) == figures(study)


def test_near_misses_are_offered_but_not_one_message_on_other_lines(make_study):
    texts = [("Use of assert detected.", line) for line in (10, 20, 30)]
    texts += [("The file opened in load is never closed.", 5), ("The handle opened in load leaks, never closed.", 5)]
    rows = [finding(f"f{n}", text, path="a.py", line=line, concern=f"k{n}") for n, (text, line) in enumerate(texts)]
    study = make_study(1, findings=rows, references=[REFERENCE])
    deduplicate(study)
    rater = Rater(study, "rater-1")
    rater.rate_all(U)
    screen = rater.open()
    assert [[screen.wordings[key].place.line for key in pair] for pair in screen.near_misses] == [[5, 5]]


def split_study(make_study, raters=1):
    study = concerns_study(make_study, 1, raters=raters)
    splitter, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    (card,), held = splitter.deck(), other.deck()
    change = split_card(study, splitter.person, SplitRequest(ticket=card.ticket, claims=[LEAK, OTHER]))
    return study, splitter, other, held, change


def test_the_same_words_from_a_later_arm_are_split_alike(make_study, add_tables):
    study, splitter, *_ = split_study(make_study)
    splitter.rate_all(lambda claim: S if claim == LEAK else U)
    add_tables(study, findings=[finding("twin", "Claim 1 on case 1.", arm="omega")])
    deduplicate(study)
    assert splitter.deck() == []
    assert figures(study)["omega"] == figures(study)["alpha"]


def test_a_split_drops_nobodys_rating_unseen(make_study):
    study, splitter, other, (held,), change = split_study(make_study, raters=2)
    assert "has split" in other.send(held, U)[1]
    part, _ = other.rate_all(S)
    with pytest.raises(UserError, match="Others have already rated"):
        undo_change(study, splitter.person, change)
    again = next(card for card in splitter.deck() if card.claim == part.claim)
    split_card(study, splitter.person, SplitRequest(ticket=again.ticket, claims=["One.", "Two."]))
    assert "because their card was split or reworded: 1" in cli("report", study.folder)


def test_locks_and_stepping_back_survive_a_private_export(make_study, tmp_path):
    study = proposed_study(make_study, raters=2)
    matcher, author = Rater(study, "rater-1"), Rater(study, "rater-2")
    step_back(study, author.person, CaseRequest(case=author.deck()[0].case))
    matcher.rate_all(S)
    matcher.open()
    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    cli("import", copy.folder, tmp_path / "private")
    deduplicate(copy)
    assert [bool(past.locked) for past in Rater(copy, "rater-1").history()] == [True, True]
    assert Rater(copy, "rater-2").deck() == []


def test_anyone_can_reopen_any_matched_case_under_a_name_that_they_know(make_study, monkeypatch):
    monkeypatch.setattr(matched_cases_module, "CASES_IN_A_PAGE", 10)
    rows = [finding(f"f{n}", f"Claim {n}.", case=f"c{n}", path=f"src/part{n}.py") for n in range(24)]
    study = make_study(1, findings=rows, references=[REFERENCE | {"case": f"c{n}"} for n in range(24)])
    deduplicate(study)
    matcher, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    matcher.rate_all(S)
    while screen := matcher.open():
        matcher.save(screen)
    revoke(study, "rater-1")

    pages = [matched_cases(study, other.person, MatchedCasesRequest(offset=offset)) for offset in (0, 10, 20)]
    assert [page.more for page in pages] == [True, True, False]
    listed = {(each.title, each.claim): each.case for page in pages for each in page.cases}
    assert listed.keys() == {(f"Change to src/part{n}.py", f"Claim {n}.") for n in range(24)}
    assert list_matching(study, other.person).matched == 24
    other.save(other.open(listed["Change to src/part3.py", "Claim 3."]), [["Claim 3."]], references=["Claim 3."])
    assert figures(study)["alpha"][2]["value"] == pytest.approx(1 / 24)


def test_a_hold_lasts_while_it_is_renewed_ends_on_cancel_and_stops_no_save(make_study, monkeypatch):
    study = proposed_study(make_study)
    a, b = Rater(study, "rater-1"), Rater(study, "rater-2")
    a.rate_all(S)
    screen, start = a.open(), time.time()
    monkeypatch.setattr(time, "time", lambda: start + 9 * 60)
    hold_case(study, a.person, HoldRequest(case=screen.case, keep=True))
    monkeypatch.setattr(time, "time", lambda: start + 15 * 60)
    assert (b.open(), study_status(study).waiting_for) == (None, {"rater-1": ["match"]})
    hold_case(study, a.person, HoldRequest(case=screen.case, keep=False))
    assert b.open()
    a.save(screen)
    assert study_status(study).is_finished


def test_a_save_or_an_undo_that_is_sent_twice_is_made_once(make_study):
    study = proposed_study(make_study)
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    screen = rater.open()
    change = rater.save(screen, id="once")
    assert rater.save(screen, id="once") == change
    undo_change(study, rater.person, change)
    log = cli("log", study.folder)
    undo_change(study, rater.person, change)
    assert (cli("log", study.folder), study_status(study).cases_to_match) == (log, 1)


def test_edits_of_one_case_are_undone_in_turn(make_study):
    study = concerns_study(make_study, 2, raters=1)
    rater = Rater(study, "rater-1")
    cards = rater.deck()
    splits = [split_card(study, rater.person, SplitRequest(ticket=card.ticket, claims=[LEAK, OTHER])) for card in cards]
    for change in reversed(splits):
        undo_change(study, rater.person, change)
    assert {card.ticket for card in rater.deck()} == {card.ticket for card in cards}


def test_stepping_back_from_match_passes_the_case_on(make_study):
    study = proposed_study(make_study)
    author, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    author.rate_all(S)
    screen = author.open()
    step_back(study, author.person, CaseRequest(case=screen.case))
    with pytest.raises(UserError, match="stepped back"):
        author.save(screen)
    assert author.open() is None
    other.rate_all(U)
    other.save(other.open())
    assert verdicts(study) == {U: 2}


def test_what_is_no_claim_needs_no_matching_until_its_verdict_changes(make_study):
    praise = "Nice work."
    rows = [finding("f1", praise, case="c2"), finding("f2", praise), finding("f3", LEAK)]
    study = make_study(1, findings=rows, references=[REFERENCE, REFERENCE | {"case": "c2"}])
    deduplicate(study)
    rater, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    rater.rate_all(lambda claim: "not_a_claim" if claim == praise else S)
    assert study_status(study).cases_to_match == 1
    screen = other.open()
    assert [each.claim for each in screen.wordings.values()] == [LEAK]
    other.save(screen, [[LEAK]], references=[LEAK])
    assert (study_status(study).is_finished, figures(study)["alpha"][2]["value"]) == (True, 0.5)
    for past in rater.history():
        rater.rate(past.card, S, replaces=past.id)
    assert study_status(study).cases_to_match == 2


def test_only_a_matcher_gets_the_fix_and_it_names_no_arm(make_study):
    study = proposed_study(make_study)
    with study.write() as connection:
        connection.execute(references.update().values(fix_message="Close it, as Omega said", fix_diff="+ marker()"))
    rater = Rater(study, "rater-1")
    cards = rater.rate_all(S)
    overview = case_overview(study, CaseRequest(case=cards[0].case))
    assert not any("marker" in shown.model_dump_json() for shown in (*cards, overview))
    fix = rater.open().references[0].fix
    assert (fix.diff, fix.message.startswith("Close it"), "omega" in fix.message.lower()) == ("+ marker()", True, False)


def test_a_title_does_not_lead_a_rater_to_the_pull_request(make_study):
    study = make_study(1, cases=[{"case": "c1", "title": "Add a cart (#4127)"}], findings=[finding("f1")])
    cli("dedup", study.folder)
    (card,) = Rater(study, "rater-1").deck()
    assert case_overview(study, CaseRequest(case=card.case)).title == "Add a cart"
