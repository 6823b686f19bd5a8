import pytest

import reviewbench
from reviewbench.analysis.study_report import build_report
from tests.analysis.studies import small_tables
from tests.support import S, U, X, finding, rating


def reference(name, case="c1", **columns):
    return {"case": case, "reference": name, "text": f"Defect {name}", **columns}


@pytest.fixture
def report_on(make_study):
    return lambda protocol="", **tables: build_report(make_study(1, protocol, **tables))


def test_one_supported_finding_can_catch_two_references(report_on):
    tables = small_tables({("c1", "a", 1): ["x"]}, {"x": S}, [reference("r1"), reference("r2")], {"x": ["r1", "r2"]})
    arm = report_on(**tables).arms["a"]
    assert (arm.precision.value, arm.published.supported, arm.recall.value) == (1, 1, 1)


def test_a_concern_worded_three_times_counts_once(report_on):
    arm = report_on(**small_tables({("c1", "a", 1): ["x", "x", "x", "y"]}, {"x": S, "y": U})).arms["a"]
    assert (arm.published.findings, arm.published.supported, arm.precision.value) == (4, 1, 0.5)
    assert arm.repetitions[0].precision == 0.5


def test_a_supported_finding_that_matches_no_reference_leaves_recall_alone(report_on):
    tables = small_tables(
        {("c1", "a", 1): ["x", "y"]}, {"x": S, "y": S}, [reference("r1"), reference("r2")], {"x": ["r1"]}
    )
    arm = report_on(**tables).arms["a"]
    assert (arm.published.supported, arm.recall.value) == (2, 0.5)


def test_an_unsupported_match_counts_as_caught_and_is_listed(report_on):
    report = report_on(
        **small_tables({("c1", "a", 1): ["x"]}, {"x": U}, [reference("r1"), reference("r2")], {"x": ["r1"]})
    )
    assert report.arms["a"].recall.value == 0.5
    assert [row.unsupported_matches for row in report.coverage.references] == [["x"], []]
    assert [row.name for row in report.coverage.missed_by_all()] == ["r2"]


def test_recall_waits_until_every_arms_concerns_on_the_case_are_checked(report_on):
    tables = small_tables({("c1", "a", 1): ["x"], ("c1", "b", 1): ["y"]}, {"x": S}, [reference("r1")], {"x": ["r1"]})
    report = report_on(**tables | {"matches": tables["matches"][:1]})
    assert report.arms["a"].recall.value is None
    assert "matched" in report.arms["a"].recall.reason
    assert not report.coverage.missed_by_all()


@pytest.mark.parametrize("raised", [[], ["x"]])
def test_an_arm_that_is_silent_or_only_unresolved_has_no_precision_and_is_not_adopted(report_on, raised):
    runs = {(f"c{at}", arm, 1): found for at in range(30) for arm, found in (("a", ["y"]), ("b", raised))}
    tables = small_tables(runs, {"x": X, "y": U}, seconds=lambda case, arm, failed: {"a": 100, "b": 1}[arm])
    report = report_on(
        'baseline = "a"\n[adoption]', **tables | {"runs": [row | {"cost_usd": 1} for row in tables["runs"]]}
    )
    arm = report.arms["b"]
    assert arm.precision.value is None and arm.precision.reason
    assert arm.cost.per_supported_concern.value is None
    assert report.decision["b"].outcome == "inconclusive"


def test_a_case_that_was_repeated_more_often_weighs_no_more(report_on):
    runs = {("c1", "a", repetition): ["x"] for repetition in (1, 2, 3)} | {("c2", "a", 1): ["y"]}
    arm = report_on(**small_tables(runs, {"x": S, "y": U})).arms["a"]
    assert (arm.precision.value, arm.unsupported_per_case.value, arm.published.supported) == (0.5, 0.5, 3)


def test_an_unconfirmed_wording_is_pending_and_shares_no_verdict(report_on):
    findings = [finding("f1", concern="x"), finding("f2", arm="beta", concern="x", confirmed="false")]
    report = report_on(findings=findings, ratings=[rating("f1", "rater-1", S)])
    beta = report.arms["beta"]
    assert (beta.published.pending, beta.precision.value, beta.unsupported_per_case.value) == (1, None, None)
    assert "unconfirmed_merges" in {caveat.code for caveat in report.validity}


def test_unknown_cost_is_not_zero_and_the_known_part_is_a_floor(report_on):
    runs = [{"case": "c1", "arm": "a", "cost_usd": 2}, {"case": "c1", "arm": "a", "status": "excluded"}]
    arm = report_on(runs=runs).arms["a"]
    assert (arm.cost_usd, arm.cost.per_case.value, arm.cost.monthly_usd, arm.cost.known_usd) == (None, None, None, 2)


def test_an_excluded_run_adds_cost_and_nothing_else(report_on):
    runs = [
        {"case": "c1", "arm": "alpha", "cost_usd": 2, "seconds": 10},
        {"case": "c1", "arm": "alpha", "cost_usd": 1, "seconds": 99, "status": "excluded"},
    ]
    arm = report_on(runs=runs, findings=[finding("f1", excluded_run="true")]).arms["alpha"]
    assert (arm.cost_usd, arm.cost.per_case.value, arm.cost.monthly_usd) == (3, 3, 3000)
    assert (arm.median_seconds, arm.published.findings) == (10, 0)


def test_the_funnel_counts_valid_concerns_withheld_and_unsupported_ones_passed(report_on):
    findings = [
        finding("f1", concern="withheld", published="false"),
        finding("f2", concern="passed"),
        finding("f3", concern="passed", published="false"),
    ]
    arm = report_on(findings=findings, ratings=[rating("f1", "r", S), rating("f2", "r", U, seconds=40)]).arms["alpha"]
    assert (arm.withheld.findings, arm.withheld.supported, arm.withheld.unsupported) == (2, 1, 0)
    assert (arm.published.unsupported, arm.precision.value, arm.rater_seconds_per_case.value) == (1, 0, 40)


def test_cosmetic_and_preexisting_concerns_are_counted_apart_and_listed_after_serious_ones(report_on):
    grave = {"verdict": S, "category": "runtime", "severity": "high"}
    verdicts = {"a": {"verdict": S, "category": "cosmetic"}, "b": grave | {"origin": "preexisting"}, "c": U, "d": grave}
    report = report_on(**small_tables({("c1", "a", 1): list(verdicts)}, verdicts))
    assert report.arms["a"].minor_supported == 2
    assert report.arms["a"].supported_by_class == {
        "serious": 1,
        "runtime": 2,
        "cosmetic": 1,
        "high": 2,
        "preexisting": 1,
    }
    assert [row.name for row in report.coverage.concerns] == ["d", "a", "b", "c"]


def test_figures_are_broken_down_by_kind_clean_and_split(report_on):
    runs = {("c1", "a", 1): ["x"], ("c2", "a", 1): ["y"], ("c1", "b", 1): ["x", "y"], ("c2", "b", 1): []}
    cases = [{"case": "c1", "kind": "fix", "split": "tuning"}, {"case": "c2", "clean": "true", "split": "holdout"}]
    report = report_on('baseline = "a"', cases=cases, **small_tables(runs, {"x": S, "y": U}))
    groups = {group.name: group.arms for group in report.groups}
    assert {name: arms["a"].precision.value for name, arms in groups.items()} == {
        "tuning": 1, "holdout": 0, "clean": 0, "not clean": 1, "fix": 1
    }  # fmt: skip
    assert groups["fix"]["b"].difference.precision.value == -0.5


def test_losses_count_only_on_cases_that_both_arms_ran(report_on):
    runs = {("c1", "a", 1): ["x"], ("c2", "a", 1): ["x"], ("c1", "b", 1): []}
    report = report_on('baseline = "a"', **small_tables(runs, {"x": S}))
    assert (report.comparisons["b"].lost, report.arms["b"].runs.missing) == (1, 1)


def test_a_case_that_alone_turns_a_difference_around_is_named(report_on):
    runs = {(case, "a", 1): ["x"] for case in ("c1", "c2", "c3")}
    runs |= {("c1", "b", 1): list("xyzw"), ("c2", "b", 1): [], ("c3", "b", 1): ["x"]}
    report = report_on('baseline = "a"', **small_tables(runs, dict.fromkeys("xyzw", S)))
    assert report.comparisons["b"].reversals == {"supported_per_case": ["c1"]}


def test_the_frontier_drops_an_arm_that_is_dearer_and_worse_and_blends_are_weighted(report_on):
    tables = small_tables(
        {("c1", "a", 1): ["x", "y"], ("c1", "b", 1): ["x", "z"], ("c1", "c", 1): []}, {"x": S, "y": S, "z": U}
    )
    runs = [row | {"cost_usd": {"a": 4, "b": 1, "c": 2}[row["arm"]]} for row in tables["runs"]]
    report = report_on('baseline = "a"', **tables | {"runs": runs})
    half = next(blend for blend in report.comparisons["b"].blends if blend.share == 0.5)
    assert report.frontier == ["b", "a"]
    assert (half.cheaper_arm, half.cost_per_case, half.supported_per_case, half.precision) == ("b", 2.5, 1.5, 0.75)


def test_a_metric_that_is_zero_for_the_baseline_has_no_ratio(report_on):
    runs = [{"case": "c1", "arm": "a", "retries": 0}, {"case": "c1", "arm": "b", "retries": 2}]
    change = report_on('baseline = "a"', runs=runs).comparisons["b"].metrics["retries"]
    assert (change.challenger_median, change.ratio_of_medians, change.median_paired_change) == (2, None, None)
    assert change.reason


@pytest.mark.parametrize(("families", "has_interval"), [(4, False), (5, True)])
def test_an_interval_needs_five_families_however_many_cases_there_are(report_on, families, has_interval):
    cases = [{"case": f"c{at}", "family": f"family-{at % families}"} for at in range(20)]
    tables = small_tables({(case["case"], "a", 1): ["x", "y"] for case in cases}, {"x": S, "y": U})
    assert (report_on(cases=cases, **tables).arms["a"].precision.low is not None) == has_interval


@pytest.mark.parametrize("baseline", ["a", "b"])
def test_an_arm_whose_concerns_are_all_pending_is_compared_as_unknown(report_on, baseline):
    runs = {(f"c{at}", arm, 1): [arm] for at in range(6) for arm in "ab"}
    report = report_on(f'baseline = "{baseline}"\n[adoption]', **small_tables(runs, {"a": S}))
    (comparison,), (decision,) = report.comparisons.values(), report.decision.values()
    assert (comparison.supported_per_case.value, comparison.reversals, decision.outcome) == (None, {}, "inconclusive")


def test_a_text_that_is_no_claim_counts_in_no_figure_but_its_own(make_study):
    verdicts = {"f1": [S, S], "f2": ["Not a claim", "not_a_claim"], "f3": [U, "not a claim", U]}
    ratings = [rating(name, f"rater-{n}", each) for name, given in verdicts.items() for n, each in enumerate(given)]
    study = make_study(findings=[finding(name) for name in verdicts], ratings=ratings)
    report = build_report(study)
    arm = report.arms["alpha"]
    assert (arm.not_a_claim, arm.published.findings, arm.precision.value, arm.precision.worst) == (1, 2, 0.5, 0.5)
    assert (report.size.concerns, report.agreement.labels, report.agreement.observed) == (2, {S: 2, U: 2, X: 0}, 1)
    assert reviewbench.open(study.folder).frames().findings["not_a_claim"].tolist() == [False, True, False]
