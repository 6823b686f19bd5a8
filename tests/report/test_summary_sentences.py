"""Each sentence of the summary is true of the study that it sums up."""

import pytest

from reviewbench.analysis.decision.clauses import Clause
from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.analysis.study_report import build_report
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.rating.rubric.review_scoring import next_reviews
from reviewbench.report.quality_chart import Reviewed, quality_chart
from reviewbench.report.summary.answer import plain_answer
from reviewbench.support.writing import units
from tests.analysis import test_leaderboard
from tests.analysis.studies import small_tables
from tests.analysis.test_default_rule import BUGS, VERDICTS, critical, some, tables
from tests.rating.simulated import Rater
from tests.rating.test_scoring import RUBRIC, score
from tests.report.test_summary import RULE, said
from tests.support import X, finding

FEW = range(30)


@pytest.fixture
def summary(make_study):
    return lambda made, protocol=RULE: said(make_study(1, protocol, **made), "--markdown").replace("\\", "")


def with_holdout(made, first, cases):
    return made | {"cases": [{"case": f"c{at}", "split": "tuning" if at < first else "holdout"} for at in range(cases)]}


@pytest.mark.parametrize(
    ("caught", "expected"),
    [
        ({"a": lambda at: 2, "b": lambda at: 2}, "a, b share first place."),
        ({"a": lambda at: 1, "b": lambda at: None if at else 4}, "The lead is not certain: b could be first."),
        ({"a": lambda at: 1 if at % 2 else None, "b": lambda at: None if at % 2 else 4}, "No reviewer is shown to be"),
    ],
    ids=["equal", "one case", "no shared case"],
)
def test_a_lead_over_nobody_is_not_called_certain(summary, caught, expected):
    text = summary(test_leaderboard.tables(caught, 12), "")
    assert expected in text and "more than chance" not in text


def test_a_baseline_that_never_ran_is_not_asked_to_be_named(summary):
    text = summary(tables(new=["bug0"], cases=FEW), 'baseline = "older"\n[adoption]')
    assert "more than chance" in text and "run the reviewer that study.toml names" in text


def test_a_trade_off_names_every_price_and_does_not_hide_a_doubt_about_quality(summary):
    made = tables(new=lambda at: [*BUGS[: 3 if at % 2 else 2], *some("nit", 4)], cost=(0.1, 1), cases=FEW)
    text = summary(made)
    assert "is a trade-off" in text and "Nor is it clear yet that it finds enough bugs" in text
    assert "`max_cost_increase` and `max_minor_increase`" in text


def test_an_arm_with_missing_runs_is_offered_as_no_trade_off(summary):
    made = tables(new=["bug0"], cost=(0.1, 1), cases=FEW)
    made["runs"].append({"case": "extra", "arm": "old"})
    text = summary(made)
    assert "trade-off" not in text and "Run the missing reviews." in text


def test_an_adoption_on_tuning_cases_asks_for_the_holdout_first(summary):
    text = summary(with_holdout(tables(cases=range(60)), 60, 70))
    assert "Adopt new" in text and "Switch to" not in text and "confirm this on the changes held back" in text


def test_the_cases_that_a_holdout_needs_are_not_given_as_the_studys_size(make_study):
    text = said(make_study(1, RULE, **with_holdout(tables(cases=range(50)), 40, 50)))
    assert "extend the changes held back for testing to about" in text and "unrelated holdout cases" in text


def test_unresolved_findings_are_the_next_step_where_they_hold_the_answer_up(summary):
    made = tables(new=[*BUGS, "bogus"], cases=FEW)
    for row in made["ratings"]:
        row["verdict"] = X if row["verdict"] == VERDICTS["bogus"] else row["verdict"]
    assert "Settle the findings that were left unresolved" in summary(made)


def test_false_claims_are_given_as_the_reason_only_where_there_are_more(summary):
    text = summary(tables([*some("bug", 9), "false0"], ["bug0", "false0"], cases=FEW), f"{RULE}\nyield_margin = 1")
    assert "is wrong too often" in text and "false claims" not in text
    text = summary(tables([*BUGS, "false0"], [*BUGS, *some("false", 3)], cases=FEW))
    assert "It makes 3.0 false claims a review, and old makes 1.0." in text


def test_the_challenger_that_is_explained_is_the_nearest_to_adoption(make_study):
    raised = {"old": BUGS, "wordy": [*some("bug", 4), *some("nit", 9)], "near": BUGS}
    runs = {(f"c{at}", arm, 1): each for at in range(6) for arm, each in raised.items()}
    assert plain_answer(build_report(make_study(1, RULE, **small_tables(runs, VERDICTS)))).candidates[0] == "near"


@pytest.mark.parametrize("result", ["open", "missed"])
def test_every_limit_of_the_rule_has_plain_words(make_study, result):
    report = build_report(make_study(1, RULE, **tables(cases=range(2))))
    limits = [key for key in AdoptionRule.model_fields if key.startswith(("min_", "max_")) or key.endswith("_margin")]
    names = {*limits, "min_recall_for.critical", "serious_margin.tuning"} - {"min_time_saving", "min_recall_for"}
    for name in names:
        clauses = [Clause(name=name, kind="requirement", result=result, sentence="")]
        report.decision["new"] = report.decision["new"].model_copy(update={"clauses": clauses})
        (reason,) = plain_answer(report).reasons
        assert "new" in reason and "_" not in reason


def test_a_study_of_whole_reviews_does_not_wait_for_findings_to_be_checked(make_study):
    cases = [{"case": "c1", "context": "Review this lease."}]
    rows = [finding("f1", "Terse.", arm="old"), finding("f2", "Thorough.", arm="new")]
    study = make_study(1, f"{RULE}\n{RUBRIC}", cases=cases, findings=rows)
    rater = Rater(study, "rater-1")
    for card in next_reviews(study, rater.person).cards:
        score(rater, card, 2 if card.review == "Terse." else 5, card.review)
    text = said(study, "--markdown")
    assert "|new|5.00|" in text and "(current)|2.00|" in text and "Weigh the scores" in text


def test_long_names_stay_apart_in_the_chart():
    names = [f"a-model-with-a-long-name-{prompt}" for prompt in ("short", "full")]
    figure = Estimate(value=0.5, low=0.4, high=0.6)
    chart = quality_chart([Reviewed(name, figure, figure, False) for name in names], "", units.percent, "")
    assert [label.text.rpartition("-")[2] for label in chart.labels] == ["short", "full"]


def test_a_second_reviewer_that_passes_is_named(summary):
    runs = {(f"c{at}", arm, 1): BUGS for at in range(80) for arm in ("old", "new")}
    made = small_tables(runs | {(f"c{at}", "best", 1): some("bug", 4) for at in range(80)}, VERDICTS)
    for run in made["runs"]:
        run["seconds"] = 100 if run["arm"] == "old" else 50
    text = summary(made)
    assert "Adopt best in place of old." in text and "new would also do, but caught no more." in text


def test_accepting_a_price_is_not_said_to_be_enough_while_quality_is_in_doubt(summary):
    more = "Even then, adopting it would take more evidence."
    assert more in summary(tables(cost=(0.1, 1), cases=range(12)))
    settled = summary(tables(cost=(0.1, 1)))
    assert "raise `max_cost_increase`" in settled and more not in settled


def test_a_silent_reviewer_and_a_handful_of_known_bugs_are_said_to_be_so(summary):
    text = summary(
        tables(old=[], new=lambda at: ["grave"] if at < 2 else BUGS, cases=FEW, references=critical(range(2)))
    )
    assert "The study has 2 known bugs. old reported nothing." in text and "Overlapping" not in text
