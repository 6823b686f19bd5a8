import itertools

import pytest

from reviewbench.analysis.decision.deciding import Trial
from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.study_report import build_report
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.support.errors import UserError
from tests.analysis.studies import small_tables
from tests.support import S, U, X

SERIOUS = {"verdict": S, "category": "runtime", "severity": "high", "origin": "introduced", "seconds": 30}
VERDICTS = {"bug": SERIOUS, "false": {"verdict": U, "seconds": 30}, "unsure": X, "odd": X} | {
    f"true{at}": S for at in range(9)
}
TRUE = ["true0", "true1", "true2", "true3"]
SECONDS = {"old": 100, "new": 50, "slow": 200, "same": 100}


@pytest.fixture
def study_of(make_study):
    """Each arm is a function from a case's number to what it raises there, or a list that it always raises."""

    def make(rule="", cases=80, repetitions=1, described=None, **arms):
        runs = {
            (f"c{at}", arm, repetition): raised(at) if callable(raised) else raised
            for at, (arm, raised), repetition in itertools.product(
                range(cases), arms.items(), range(1, repetitions + 1)
            )
        }
        runs = {key: raised for key, raised in runs.items() if raised is not None}
        tables = small_tables(runs, VERDICTS, seconds=lambda case, arm, failed: 1 if failed else SECONDS[arm])
        tables["runs"] = [row | {"cost_usd": 0.1} for row in tables["runs"]]
        tables |= {"cases": [{"case": f"c{at}", **described(at)} for at in range(cases)]} if described else {}
        return make_study(1, 'baseline = "old"\n' + ("" if rule is None else f"[adoption]\n{rule}"), **tables)

    return make


@pytest.fixture
def decision_on(study_of):
    return lambda *settings, **arms: next(iter(build_report(study_of(*settings, **arms)).decision.values()))


def decide(tally, rule, baseline, error_rate=None):
    trial = Trial(rule, tally, baseline)
    return {
        tally.arms[arm]: trial.decision(arm, tally.chosen, error_rate or rule.error_rate) for arm in trial.challengers
    }


def clause(decision, name):
    return next(each for each in decision.clauses if each.name == name)


def test_with_no_rule_the_report_does_not_decide(decision_on):
    assert decision_on(None, old=TRUE, new=TRUE).outcome is None


def test_the_same_quality_in_less_time_is_adopted(decision_on):
    assert decision_on(old=TRUE, new=TRUE).outcome == "adopt"


def test_the_same_quality_in_the_same_time_is_not(decision_on):
    assert decision_on(old=TRUE, same=TRUE).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("rule", "outcome"),
    [("", "inconclusive"), ("max_time_increase = 1.5", "adopt"), ('max_time_increase = "any"', "adopt")],
)
def test_better_quality_is_adopted_within_the_accepted_time(decision_on, rule, outcome):
    assert decision_on(rule, old=TRUE[:2], slow=TRUE).outcome == outcome


def test_no_significant_difference_is_not_equivalence_and_the_estimate_of_cases_needed_holds(decision_on):
    few = decision_on("", 8, old=TRUE, new=TRUE)
    assert few.outcome == "inconclusive"
    assert decision_on("", few.families_needed, old=TRUE, new=TRUE).outcome == "adopt"


def test_small_findings_do_not_offset_one_lost_serious_defect(decision_on):
    found = decision_on("", 60, 3, old=lambda at: [*TRUE, "bug"] if at == 7 else TRUE, new=[*TRUE, "true4", "true5"])
    assert found.outcome == "inconclusive"
    assert found.hinges_on == {"c7": "adopt"}


def test_a_loss_beyond_chance_rejects_where_the_lead_limits_losses(decision_on):
    found = decision_on("max_lost_serious = 0", 60, 3, old=lambda at: [*TRUE, "bug"] if at < 3 else TRUE, new=TRUE)
    assert (found.outcome, clause(found, "max_lost_serious").value) == ("reject", 3)


def test_a_loss_is_set_against_the_reverse_count(decision_on):
    found = decision_on(
        "max_lost_serious = 0",
        old=lambda at: [*TRUE, "bug"] if at == 0 else TRUE,
        new=lambda at: [*TRUE, "bug"] if at > 50 else TRUE,
    )
    assert found.outcome == "adopt"


def test_a_pending_concern_that_only_the_baseline_raised_may_be_a_serious_loss(decision_on):
    found = decision_on(old=lambda at: [*TRUE, "unrated"] if at == 0 else TRUE, new=TRUE)
    assert (found.outcome, clause(found, "serious_margin").result) == ("inconclusive", "open")


@pytest.mark.parametrize(("theirs", "outcome"), [("unsure", "adopt"), ("odd", "inconclusive")])
def test_undecided_concerns_fall_the_worst_way_but_a_shared_one_falls_alike(decision_on, theirs, outcome):
    found = decision_on("precision_margin = 0.15", old=[*TRUE, theirs], new=[*TRUE, "unsure"])
    assert found.outcome == outcome
    assert outcome == "adopt" or "unresolved" in clause(found, "precision_margin").settle


def test_an_arm_cannot_win_by_failing_quickly_even_within_the_margins(decision_on):
    rule = "failure_margin = 1\nyield_margin = 1"
    assert decision_on(rule, old=TRUE, same=lambda at: TRUE if at % 2 else "failed").outcome == "inconclusive"
    assert decision_on(old=TRUE, new=lambda at: TRUE if at % 2 else "failed").outcome == "reject"


def test_a_missing_run_or_too_few_cases_decide_nothing(decision_on):
    assert decision_on(old=TRUE, new=lambda at: TRUE if at else None).outcome == "inconclusive"
    assert decision_on("", 4, old=TRUE, new=["false"]).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("key", "met", "missed"),
    [
        ("min_precision", 0.6, 0.99),
        ("max_unsupported_per_case", 2, 0.5),
        ("max_rater_seconds_per_case", 40, 20),
        ("max_median_seconds", 60, 40),
        ("max_p90_seconds", 60, 40),
        ("max_cost_per_1000_reviews", 110, 90),
    ],
)
def test_each_hard_requirement_decides(study_of, key, met, missed):
    tally = count(read_snapshot(study_of(old=[*TRUE, "false"], new=[*TRUE, "false"])))
    for limit, outcome in ((met, "adopt"), (missed, "reject")):
        assert decide(tally, AdoptionRule(precision_margin=0.3, **{key: limit}), "old")["new"].outcome == outcome


def test_recall_can_be_required_of_one_class_of_defect(make_study):
    references = [
        {"case": f"c{at}", "reference": severity, "text": "A defect", "category": "runtime", "severity": severity}
        for at in range(30)
        for severity in ("high", "low")
    ]
    runs = {(f"c{at}", "new", 1): "timeout" if at < 3 else ["true0"] for at in range(30)}
    rule = "[adoption]\nmin_recall = 0.3\nmax_failure_rate = 0.4\nmin_recall_for = { serious = 0.5, low = 0.5 }"
    found = build_report(make_study(1, rule, **small_tables(runs, VERDICTS, references, {"true0": ["low"]}))).decision[
        "new"
    ]
    assert {each.name: each.result for each in found.clauses if each.kind == "requirement"} == {
        "min_recall": "met", "min_recall_for.serious": "missed", "min_recall_for.low": "met", "max_failure_rate": "met"
    }  # fmt: skip


def test_many_arms_are_filtered_by_the_hard_requirements_then_ranked_and_share_the_error_rate(study_of):
    many = [f"true{at}" for at in range(6)]
    report = build_report(study_of("max_median_seconds = 150", old=TRUE[:2], new=TRUE, same=TRUE[:3], slow=many))
    assert [(rank.arm, rank.place) for rank in report.rule.ranking] == [
        ("new", 1),
        ("same", 2),
        ("old", 3),
        ("slow", None),
    ]
    assert report.decision["new"].confidence == pytest.approx(1 - 0.05 / 3)


def test_the_holdout_alone_decides(study_of):
    def split(at):
        return {"split": "holdout" if at < 20 else "tuning"}

    report = build_report(
        study_of(described=split, old=TRUE, new=lambda at: TRUE[:1] if at < 20 else [*TRUE, "true4", "true5", "true6"])
    )
    assert (report.rule.cases, report.decision["new"].outcome) == ("holdout", "reject")


def test_a_decision_can_be_taken_on_chosen_cases_at_a_chosen_error_rate(study_of):
    tally, rule = count(read_snapshot(study_of(old=TRUE, new=TRUE))), AdoptionRule()
    assert decide(tally, rule, "old")["new"].outcome == "adopt"
    assert decide(tally, rule, "old", error_rate=0.0001)["new"].outcome == "inconclusive"
    assert decide(tally.only_named({f"c{at}" for at in range(9)}), rule, "old")["new"].outcome == "inconclusive"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("min_precision = 80", "0.8 for 80%"),
        ("min_precison = 0.8", "Did you mean 'min_precision'"),
        ("min_recall_for = { runtim = 0.8 }", "Did you mean 'runtime'"),
        ('max_cost_increase = "lots"', 'or "any"'),
        ("max_time_increase = -1", 'or "any"'),
        ('minor_severities = ["tiny"]', "critical"),
    ],
)
def test_a_mistake_in_the_rule_is_explained(line, message):
    with pytest.raises(UserError, match=f"line 2.*{message}"):
        parse_protocol(f"[adoption]\n{line}")
