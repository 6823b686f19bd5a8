import pytest

from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.guidance import guidance
from reviewbench.rating.rubric.review_scoring import next_reviews
from tests.rating.simulated import Rater, concerns_study, save_answers
from tests.support import U, cli_json, finding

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


def test_a_whole_answer_keeps_its_content_and_loses_its_signature(make_study):
    styled = PLAIN.replace("Summary", "## Summary<!-- by zephyrix -->").replace("uncapped", "**uncapped**")
    study = scoring_study(make_study, 1, [f"{styled}\n\n— Zephyrix"])
    assert next_reviews(study, Rater(study, "rater-1").person).cards[0].review == PLAIN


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


@pytest.mark.parametrize("change", ["scale", "criteria", "review"])
def test_scores_lapse_when_what_they_mean_changes(make_study, add_tables, change):
    study = scoring_study(make_study, 1, ["One."])
    rater = Rater(study, "rater-1")
    (card,) = next_reviews(study, rater.person).cards
    score(rater, card, 3, "a")
    if change == "review":
        add_tables(study, findings=[finding("more", case="c0", arm="zephyrix")])
    else:
        rubric = f"[rubric]\nscale = 9\n{RUBRIC}" if change == "scale" else f'{RUBRIC}\ntone = "Kind?"'
        (study.folder / "study.toml").write_text(f"raters = 1\n{rubric}")
    assert cli_json("report", study.folder)["rubric"]["arms"]["zephyrix"]["criteria"]["accuracy"]["reviews"] == 0
    assert "has changed" in score(rater, card, 3, "b")
    assert next_reviews(study, rater.person).left == 1


def test_a_review_waits_until_its_claims_are_rated_and_then_locks_them(make_study):
    study = concerns_study(make_study, 2, raters=1, protocol=f'[rating]\nguidelines = "Doubt Alpha."\n{RUBRIC}')
    rater = Rater(study, "rater-1")
    assert next_reviews(study, rater.person).left == 0
    rater.rate_all(U)
    assert next_reviews(study, rater.person).left == 1
    assert all(past.locked for past in rater.history())
    assert guidance(study)["guidelines"] == "Doubt [name]."
