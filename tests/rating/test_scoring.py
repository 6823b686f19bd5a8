import json

import pytest

from reviewbench.concerns.dedup import deduplicate
from reviewbench.oversight.invitations import revoke
from reviewbench.rating.blinding_check import next_pair, record_guess
from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.guidance import guidance
from reviewbench.rating.rubric.review_scoring import ReviewsRequest, next_reviews, rubric_version
from reviewbench.support.errors import UserError
from tests.rating.simulated import Rater, concerns_study, save_answers
from tests.support import U, cli, cli_json, finding

RUBRIC = '[rubric.criteria]\naccuracy = "Is it true?"'
PLAIN = """Summary

Rent is uncapped, and 2**8 is not a cap.

| Clause | Risk |
|---|---|
| 4 | High |

Suggested fix

```
# Rent may rise by at most **CPI**.
```"""


def scoring_study(make_study, raters, texts):
    cases = [{"case": f"c{number}", "context": "Review this lease."} for number in range(len(texts))]
    rows = [finding(f"f{number}", text, case=f"c{number}", arm="zephyrix") for number, text in enumerate(texts)]
    return make_study(raters, RUBRIC, cases=cases, findings=rows)


def score(rater, card, value, answer_id):
    sent = Answers(answers=[Answer(id=answer_id, ticket=card.ticket, scores={"accuracy": value})])
    return save_answers(rater.study, rater.person, sent).refused.get(answer_id)


def mark(rater, card, action):
    sent = Answers(answers=[Answer(id=f"{action}-{card.ticket}", ticket=card.ticket, action=action)])
    assert not save_answers(rater.study, rater.person, sent).refused


def reviews_scored(study):
    return cli_json("report", study.folder)["rubric"]["arms"]["zephyrix"]["criteria"]["accuracy"]["reviews"]


def rewrite_question(study, question):
    (study.folder / "study.toml").write_text(f"raters = 1\n{RUBRIC.replace('Is it true?', question)}")
    study.sync_protocol()


def test_a_whole_answer_keeps_its_content_and_loses_its_signature(make_study):
    styled = PLAIN.replace("Summary", "## Summary<!-- by zephyrix -->").replace("uncapped", "**uncapped**")
    study = scoring_study(make_study, 1, [f"{styled}\n\n— Zephyrix"])
    assert next_reviews(study, Rater(study, "rater-1").person).cards[0].review == PLAIN


def test_a_review_s_title_does_not_lead_to_the_pull_request(make_study):
    case = {"case": "c1", "title": "Add a cart (#4242)", "context": "Review this change."}
    study = make_study(1, RUBRIC, cases=[case], findings=[finding("f1")])
    assert next_reviews(study, Rater(study, "rater-1").person).cards[0].title == "Add a cart"


def test_the_newest_scores_count_and_others_are_refused(make_study):
    study = scoring_study(make_study, 1, ["One."])
    rater, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    (card,) = next_reviews(study, rater.person).cards
    assert "from 1 to 5" in score(rater, card, 6, "a")
    assert "not dealt to you" in score(other, card, 3, "b")
    assert [score(rater, card, value, answer_id) for value, answer_id in [(2, "c"), (4, "d"), (2, "c")]] == [None] * 3
    assert cli_json("report", study.folder)["rubric"]["arms"]["zephyrix"]["criteria"]["accuracy"]["mean"]["value"] == 4
    assert next_reviews(study, other.person).left == 0


def test_raters_start_on_different_reviews(make_study):
    study = scoring_study(make_study, 1, [f"Review {number}." for number in range(30)])
    pair = Rater(study, "rater-1"), Rater(study, "rater-2")
    assert len({next_reviews(study, rater.person).cards[0].review for rater in pair}) == 2


@pytest.mark.parametrize("change", ["scale", "criteria", "question", "review"])
def test_scores_lapse_when_what_they_mean_changes(make_study, add_tables, change):
    study = scoring_study(make_study, 1, ["One."])
    rater = Rater(study, "rater-1")
    (card,) = next_reviews(study, rater.person).cards
    score(rater, card, 3, "a")
    if change == "review":
        add_tables(study, findings=[finding("more", case="c0", arm="zephyrix")])
    elif change == "question":
        rewrite_question(study, "Is it polite?")
    else:
        rubric = f"[rubric]\nscale = 9\n{RUBRIC}" if change == "scale" else f'{RUBRIC}\ntone = "Kind?"'
        (study.folder / "study.toml").write_text(f"raters = 1\n{rubric}")
    assert cli_json("report", study.folder)["rubric"]["arms"]["zephyrix"]["criteria"]["accuracy"]["reviews"] == 0
    assert "has changed" in score(rater, card, 3, "b")
    assert next_reviews(study, rater.person).left == 1


def test_a_question_is_the_same_whatever_its_spacing_and_a_stale_screen_gets_no_reviews(make_study):
    study = scoring_study(make_study, 1, ["One."])
    rater, on_screen = Rater(study, "rater-1"), ReviewsRequest(rubric=rubric_version(study))
    score(rater, next_reviews(study, rater.person).cards[0], 3, "a")
    rewrite_question(study, "Is it  true? ")
    assert next_reviews(study, rater.person, on_screen).left == 0
    rewrite_question(study, "Is it false?")
    with pytest.raises(UserError, match="Reload the page"):
        next_reviews(study, rater.person, on_screen)


def test_an_undo_withdraws_the_scores_and_the_review_is_asked_for_again(make_study):
    study = scoring_study(make_study, 1, ["One."])
    rater = Rater(study, "rater-1")
    (card,) = next_reviews(study, rater.person).cards
    score(rater, card, 3, "a")
    assert save_answers(
        study, rater.person, Answers(answers=[Answer(id="b", ticket=card.ticket, action="flag")])
    ).refused
    assert next_reviews(study, rater.person).last == card
    mark(rater, card, "undo")
    again = next_reviews(study, rater.person)
    assert (again.cards, again.last, reviews_scored(study)) == ([card], None, 0)
    assert cli_json("status", study.folder)["scores_needed"] == 1


def test_a_skipped_review_goes_to_another_rater_and_never_holds_up_the_study(make_study):
    study = scoring_study(make_study, 1, ["One."])
    needed = []
    for rater in [Rater(study, "rater-1"), Rater(study, "rater-2")]:
        (card,) = next_reviews(study, rater.person).cards
        mark(rater, card, "skip")
        assert next_reviews(study, rater.person).left == 0
        needed.append(cli_json("status", study.folder)["scores_needed"])
    assert (needed, reviews_scored(study)) == ([1, 0], 0)
    mark(rater, card, "undo")
    assert next_reviews(study, rater.person).left == 1


@pytest.mark.parametrize(("has_questions", "still_scored"), [(True, 0), (False, 1)])
def test_a_private_export_keeps_undos_skips_and_questions(make_study, tmp_path, has_questions, still_scored):
    study = scoring_study(make_study, 1, ["One.", "Two.", "Three."])
    rater = Rater(study, "rater-1")
    kept, undone, skipped = next_reviews(study, rater.person).cards
    score(rater, kept, 3, "a")
    score(rater, undone, 5, "b")
    mark(rater, undone, "undo")
    mark(rater, skipped, "skip")
    cli("export", study.folder, tmp_path / "private", "--private")
    if not has_questions:
        scores = tmp_path / "private/rubric-scores.jsonl"
        first = json.loads(scores.read_text().splitlines()[0])
        scores.write_text(json.dumps({name: first[name] for name in first.keys() - {"action", "questions"}}))
    copy = make_study(1)
    cli("import", copy.folder, tmp_path / "private")
    assert reviews_scored(copy) == 1
    assert next_reviews(copy, Rater(copy, "rater-1").person).left == (1 if has_questions else 2)
    rewrite_question(copy, "Is it polite?")
    assert reviews_scored(copy) == still_scored


def test_a_review_waits_until_its_claims_are_rated_and_locks_them_only_by_consent(make_study):
    protocol = f'[rating]\nguidelines = "Doubt Alpha."\n{RUBRIC}'
    study = concerns_study(make_study, 1, raters=1, protocol=protocol, cases=3)
    rater = Rater(study, "rater-1")
    assert next_reviews(study, rater.person).left == 0
    rater.rate_all(U)
    warned = next_reviews(study, rater.person)
    assert (warned.left, warned.would_lock, warned.cards) == (3, True, [])
    assert not any(past.locked for past in rater.history())
    assert len(next_reviews(study, rater.person, ReviewsRequest(may_lock=True)).cards) == 1
    assert sum(bool(past.locked) for past in rater.history()) == 1
    assert guidance(study)["guidelines"] == "Doubt [name]."


def test_a_revoked_rater_cannot_save_a_guess(make_study):
    rows = [finding(f"f{number}", arm=("alpha", "omega")[number % 2], concern=f"k{number}") for number in range(6)]
    study = make_study(1, findings=rows)
    deduplicate(study)
    rater = Rater(study, "rater-1")
    rater.rate_all(U)
    pair = next_pair(study, rater.person)
    revoke(study, "rater-1")
    assert not record_guess(study, rater.person, pair.key, guess=True)
    assert next_pair(study, rater.person) == pair
