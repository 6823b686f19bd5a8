"""Studies of 80 cases whose outcome any lead would agree on, under an empty `[adoption]` section."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import Bound, ClauseKind, Rates, certain
from reviewbench.analysis.figures.estimates import Estimate
from tests.analysis.studies import small_tables
from tests.support import S, U, cli, cli_json, finding, read_csv

VERDICTS = (
    {f"bug{at}": {"verdict": S, "category": "runtime", "severity": "medium"} for at in range(9)}
    | {f"nit{at}": {"verdict": S, "category": "cosmetic", "severity": "low"} for at in range(10)}
    | {f"false{at}": U for at in range(9)}
    | {
        "grave": {"verdict": S, "category": "runtime", "severity": "critical"},
        "dire": {"verdict": S, "category": "runtime", "severity": "high"},
        "bogus": U,
        "slight": {"verdict": S, "severity": "low"},
    }
)


def some(kind, number):
    return [f"{kind}{at}" for at in range(number)]


BUGS = some("bug", 3)


def critical(cases):
    return [{"case": f"c{at}", "reference": "r", "text": "It loses the order.", "severity": "critical"} for at in cases]


def tables(old=BUGS, new=BUGS, seconds=(100, 50), cost=(0.1, 0.1), cases=range(80), references=(), repetitions=1):
    """An arm is a list of what it always raises, or a function of the case's number."""
    runs = {
        (f"c{at}", arm, repetition): raised(at) if callable(raised) else raised
        for at in cases
        for arm, raised in (("old", old), ("new", new))
        for repetition in range(1, repetitions + 1)
    }
    matches = {name: ["r"] for name in ("grave", "bogus", "slight")} if references else None
    made = small_tables(runs, VERDICTS, references, matches)
    for run in made["runs"]:
        run |= {"seconds": seconds[run["arm"] == "new"], "cost_usd": cost[run["arm"] == "new"]}
    return made


@pytest.fixture
def study_of(make_study):
    return lambda made, rule="": make_study(1, f'baseline = "old"\n[adoption]\n{rule}', **made)


@pytest.fixture
def decide(study_of):
    return lambda made, rule="": cli_json("report", study_of(made, rule).folder)["decision"]["new"]


def results(decision):
    return {clause["name"]: clause["result"] for clause in decision["clauses"] if clause["result"] != "met"}


def clause(decision, name):
    return next(each for each in decision["clauses"] if each["name"] == name)


def test_catching_the_references_does_not_excuse_losing_the_other_bugs(decide):
    found = decide(tables(["grave", *some("bug", 4)], ["grave", "bug0"], references=critical(range(80))))
    assert (found["outcome"], results(found)) == ("reject", {"yield_margin": "missed"})


def test_true_trifles_do_not_hide_false_claims(decide):
    found = decide(tables([*BUGS, "false0"], [*BUGS, *some("false", 3), *some("nit", 10)]))
    assert (found["outcome"], results(found)["precision_margin"]) == ("reject", "missed")
    assert "more precise" not in found["gains"]


def test_dropping_trifles_is_a_gain(decide):
    found = decide(tables([*BUGS, "false0", *some("nit", 4)], [*BUGS, "false0"], seconds=(100, 100)))
    assert (found["outcome"], found["gains"]) == ("adopt", ["quieter"])


def test_adding_trifles_is_none(decide):
    found = decide(tables([*BUGS, "false0"], [*BUGS, "false0", *some("nit", 4)], seconds=(100, 100)))
    assert (found["outcome"], results(found)["max_minor_increase"]) == ("reject", "missed")


def test_a_lead_can_change_which_severities_are_minor(decide):
    made = tables(BUGS, [*BUGS, "slight"], seconds=(100, 100))
    assert decide(made)["outcome"] == "reject"
    assert decide(made, "minor_severities = []")["gains"] == ["more thorough"]


def test_being_cheaper_is_a_gain_though_a_little_slower(decide):
    found = decide(tables(seconds=(100, 110), cost=(0.5, 0.05)))
    assert (found["outcome"], found["gains"]) == ("adopt", ["cheaper"])


def test_speed_at_ten_times_the_cost_is_the_leads_trade_off(study_of, decide):
    made = tables(cost=(0.1, 1))
    found = decide(made)
    assert (found["outcome"], found["trade_off"], results(found)) == (
        "inconclusive",
        True,
        {"max_cost_increase": "missed"},
    )
    said = " ".join(cli("report", study_of(made).folder).split())
    assert all(words in said for words in ("trade-off", "new is faster", "+900%", "raise max_cost_increase"))
    assert decide(made, "max_cost_increase = 9.5")["outcome"] == "adopt"


def test_half_a_second_is_neither_a_price_nor_a_gain(decide):
    assert decide(tables(BUGS, some("bug", 5), seconds=(0.4, 0.9)))["outcome"] == "adopt"
    assert decide(tables(seconds=(0.9, 0.4), cost=(0.009, 0.001)))["gains"] == []


def test_a_free_baseline_does_not_make_every_cent_infinite(decide):
    assert decide(tables(cost=(0, 0.005)))["outcome"] == "adopt"
    assert decide(tables(cost=(0, 0.5)))["trade_off"]


def test_repeating_a_finding_word_for_word_counts_once(study_of):
    texts = {"old": ["It leaks.", "It loses the order."], "new": ["It leaks."] * 4}
    made = {"runs": tables()["runs"], "findings": [], "ratings": []}
    for run in made["runs"]:
        for text in texts[run["arm"]]:
            name = f"f{len(made['findings'])}"
            made["findings"].append({"finding": name, "case": run["case"], "arm": run["arm"], "text": text})
            severity = "medium" if text == "It leaks." else "critical"
            made["ratings"].append({"finding": name, "rater": "rater-1", "verdict": S, "severity": severity})
    report = cli_json("report", study_of(made).folder)
    assert (report["decision"]["new"]["outcome"], report["arms"]["new"]["yield"]["value"]) == ("reject", 1)

    made["ratings"][-1]["verdict"] = U
    assert cli_json("report", study_of(made).folder)["arms"]["new"]["published"]["pending"] == 1


def test_a_claim_that_raters_judged_false_catches_nothing(study_of):
    def arm(catch):
        return lambda at: [*some("bug", 8), catch] if at < 8 else some("bug", 8)

    study = study_of(tables(arm("grave"), arm("bogus"), references=critical(range(8))))
    report = cli_json("report", study.folder)
    found = report["decision"]["new"]
    assert (found["outcome"], found["serious_defects"], report["arms"]["new"]["recall"]["value"]) == ("reject", 8, 1)
    said = " ".join(cli("report", study.folder).split())
    assert "0 of 8" in said and "; 8 found" in said and "It loses the order." in said
    assert "The answer gives no credit for those." in said
    assert [row["falsely_caught"] for row in report["coverage"]["references"]] == [["new"]] * 8


def test_a_match_takes_the_graver_severity_and_is_never_minor(study_of):
    made = tables(["slight"], ["slight"], references=critical(range(80)))
    report = cli_json("report", study_of(made).folder)
    assert (report["arms"]["new"]["yield"]["value"], report["arms"]["new"]["minor_per_case"]["value"]) == (1, 0)
    assert report["arms"]["new"]["supported_by_class"]["serious"] == report["decision"]["new"]["serious_defects"] == 80


@pytest.mark.parametrize(("missed", "shared"), [(20, 0), (3, 0), (10, 40)])
def test_tuning_cases_can_block_what_the_holdout_would_adopt(decide, missed, shared):
    def arm(cases):
        return lambda at: [*BUGS, "grave"] if at in cases else BUGS

    both, known = range(40, 40 + shared), [*range(missed), *range(40, 40 + shared)]
    made = tables(arm(known), arm(both), references=critical(known))
    made["cases"] = [{"case": f"c{at}", "split": "tuning" if at < 40 else "holdout"} for at in range(80)]
    found = decide(made)
    assert (found["outcome"], results(found)) == ("inconclusive", {"serious_margin.tuning": "open"})


@pytest.mark.parametrize("other", ["unrated", "pending", "caught", "one reference caught"])
def test_losses_on_tuning_cases_block_whatever_else_happens_there(decide, other):
    def new(at):
        more = {"unrated": [], "pending": ["unrated"], "caught": ["dire"], "one reference caught": ["grave"]}[other]
        return BUGS if at else [*BUGS, *more]

    made = tables(lambda at: [*BUGS, "grave"] if at < 12 else BUGS, new, references=critical(range(12)))
    made["cases"] = [{"case": f"c{at}", "split": "tuning" if at < 12 else "holdout"} for at in range(80)]
    if other == "unrated":
        held_out = {row["finding"] for row in made["findings"] if int(row["case"][1:]) >= 12}
        made["ratings"] = [row for row in made["ratings"] if row["finding"] in held_out]
    found = decide(made)
    assert (found["outcome"], results(found)) == ("inconclusive", {"serious_margin.tuning": "open"})


def test_tuning_cases_that_nobody_has_rated_block_nothing_by_themselves(decide):
    made = tables(["grave", *BUGS], ["grave", *BUGS], references=critical(range(80)))
    made["cases"] = [{"case": f"c{at}", "split": "tuning" if at < 12 else "holdout"} for at in range(80)]
    held_out = {row["finding"] for row in made["findings"] if int(row["case"][1:]) >= 12}
    made["ratings"] = [row for row in made["ratings"] if row["finding"] in held_out]
    assert decide(made)["outcome"] == "adopt"


def add_unmatched_arm(study, add_tables, cases):
    add_tables(
        study, "--silence", "missing", findings=[finding(f"late-{at}", case=f"c{at}", arm="late") for at in cases]
    )
    return study


def test_a_third_arm_that_is_not_matched_hides_no_loss(study_of, add_tables):
    made = tables(lambda at: [*BUGS, "grave"] if at < 12 else BUGS, references=critical(range(12)))
    made["cases"] = [{"case": f"c{at}", "split": "tuning" if at < 12 else "holdout"} for at in range(80)]
    held_out = {row["finding"] for row in made["findings"] if int(row["case"][1:]) >= 12}
    made["ratings"] = [row for row in made["ratings"] if row["finding"] in held_out]
    study = add_unmatched_arm(study_of(made), add_tables, range(12))
    assert results(cli_json("report", study.folder)["decision"]["new"]) == {"serious_margin.tuning": "open"}
    assert "It loses the order." in cli("report", study.folder, "--markdown")


def test_a_reference_and_the_graver_concern_that_describes_it_are_one_serious_defect(decide):
    references = [each | {"severity": "medium"} for each in critical(range(80))]
    found = decide(tables(["grave", *BUGS], ["slight", *BUGS], references=references))
    assert (found["outcome"], found["serious_defects"]) == ("adopt", 80)


def test_the_baselines_repetitions_do_not_make_up_for_the_challengers_missing_times(decide):
    made = tables([], [], cases=range(60), repetitions=10)
    made["runs"] = [run for run in made["runs"] if run["arm"] == "old" or run["repetition"] == 1]
    for run in made["runs"]:
        run["seconds"] = "" if run["arm"] == "new" and int(run["case"][1:]) >= 6 else run["seconds"]
    assert "recorded for 10%" in clause(decide(made), "max_time_increase")["sentence"]


def test_an_arm_that_costs_more_than_a_baseline_with_free_failures_is_not_cheaper(decide):
    made = tables(lambda at: BUGS if at % 3 else "failed", seconds=(100, 100), cost=(1, 0.8))
    for run in made["runs"]:
        run["cost_usd"] *= run["status"] == "completed"
    assert decide(made)["gains"] == ["more thorough"]


def test_of_two_arms_that_catch_the_same_references_the_one_that_finds_more_is_adopted(study_of):
    made = tables(["grave", *BUGS], ["grave", *BUGS], references=critical(range(80)))
    runs = [run | {"arm": "strong"} for run in made["runs"] if run["arm"] == "new"]
    copies = [
        row | {"arm": "strong", "finding": f"s{row['finding']}"} for row in made["findings"] if row["arm"] == "new"
    ]
    extra = [finding(f"x{at}", case=f"c{at}", arm="strong", concern="extra") for at in range(80)]
    made["runs"] += runs
    made["findings"] += copies + extra
    made["matches"] += [{"finding": row["finding"], "reference": ""} for row in extra]
    made["ratings"] += [{"finding": row["finding"], "rater": "rater-1", "verdict": S} for row in extra]
    said = cli("report", study_of(made).folder, "--markdown")
    assert "Adopt strong" in said and "new would also do, but caught no more known bugs." in said


def test_an_unknown_cost_wins_no_tie(study_of):
    made = tables(cost=(0.1, ""), cases=range(12))
    ranking = cli_json("report", study_of(made).folder)["rule"]["ranking"]
    assert [(each["arm"], each["place"]) for each in ranking] == [("old", 1), ("new", 1)]


def test_an_arm_whose_claims_are_pending_is_not_said_to_find_nothing(study_of):
    made = tables(["grave"], ["unrated"], references=critical(range(80)))
    assert "finds no" not in cli("report", study_of(made).folder, "--markdown")


def repeated_challenger(**by_repetition):
    """The baseline ran once, and the challenger three times."""
    made = tables([], [], seconds=(100, 100), cost=(1, 1), cases=range(40), repetitions=3)
    made["runs"] = [run for run in made["runs"] if run["arm"] == "new" or run["repetition"] == 1]
    for run in made["runs"]:
        if run["arm"] == "new":
            run |= {name: values[run["repetition"] - 1] for name, values in by_repetition.items()}
    return made


@pytest.mark.parametrize("seconds", [(42, 600, 600), (600, 42, 600)])
def test_every_repetition_counts_toward_the_time_whatever_its_number(decide, seconds):
    found = decide(repeated_challenger(seconds=seconds))
    time = clause(found, "max_time_increase")
    assert (found["gains"], time["result"]) == ([], "missed")
    assert time["value"] == pytest.approx((42 * 600 * 600) ** (1 / 3) / 100)


def test_a_repetition_with_no_partner_saves_nothing_by_failing_or_by_going_unrecorded(decide):
    failed = repeated_challenger(status=("completed", "failed", "failed"), seconds=(100, 1, 1), cost_usd=(1, 0, 0))
    found = decide(failed)
    assert [clause(found, f"max_{name}_increase")["value"] for name in ("time", "cost")] == pytest.approx([1, 1])
    found = decide(repeated_challenger(cost_usd=(0.1, "", "")))
    assert (found["gains"], results(found)["max_cost_increase"]) == ([], "open")


def test_a_time_that_few_runs_record_is_no_gain(decide):
    made = tables(cases=range(60))
    for run in made["runs"][12:]:
        run["seconds"] = ""
    found = decide(made)
    assert (found["outcome"], found["gains"], results(found)["max_time_increase"]) == ("inconclusive", [], "open")


def test_a_price_that_neither_arm_records_is_left_out_and_said_to_be(study_of):
    study = study_of(tables(cost=("", "")))
    assert cli_json("report", study.folder)["decision"]["new"]["outcome"] == "adopt"
    assert "Neither arm records its cost" in cli("report", study.folder)


def test_excluded_retries_are_part_of_the_cost(study_of):
    made = tables(seconds=(100, 100), cost=(0.1, 0.05))
    retries = [run | {"status": "excluded", "cost_usd": 0.95} for run in made["runs"] if run["arm"] == "new"]
    report = cli_json("report", study_of(made | {"runs": made["runs"] + retries}).folder)
    found = report["decision"]["new"]
    assert (found["outcome"], clause(found, "max_cost_increase")["value"]) == ("reject", pytest.approx(10))
    assert report["comparisons"]["new"]["cost"]["ratio_of_medians"] == pytest.approx(10)


def test_unfinished_matching_is_bounded_and_not_read_as_missing(study_of):
    def arm(at):
        return [] if at < 20 else BUGS

    made = tables(arm, arm, references=critical(range(80)))
    del made["matches"]
    report = cli_json("report", study_of(made, "min_recall = 0.5").folder)
    found = report["decision"]["new"]
    assert (found["outcome"], results(found)["min_recall"]) == ("inconclusive", "open")
    assert (clause(found, "min_recall")["value"], report["arms"]["new"]["recall"]["value"]) == (None, None)


@pytest.mark.parametrize(("rule", "outcome"), [("", "inconclusive"), ("recall_margin = 0.1", "reject")])
def test_matches_with_no_ratings_decide_only_on_recall(decide, rule, outcome):
    made = tables(["grave", "bug0"], ["bug0"], seconds=(100, 900), references=critical(range(80)))
    del made["ratings"]
    assert decide(made, rule)["outcome"] == outcome


def test_a_baseline_that_says_nothing_sets_a_floor_of_a_half(decide):
    assert decide(tables([], [*BUGS, "false0"]))["outcome"] == "adopt"
    assert decide(tables([], ["bug0", *some("false", 3)]))["outcome"] == "reject"


def test_what_would_settle_it_counts_every_case_and_does_settle_it(study_of, add_tables):
    def made(cases):
        return tables(
            lambda at: some("bug", 9) if at % 5 == 0 else [],
            lambda at: some("bug", 9 - at % 3) if at % 5 == 0 else [],
            cases=cases,
        )

    study = study_of(made(range(100)))
    needed = cli_json("report", study.folder)["decision"]["new"]["families_needed"]
    assert needed > 100
    more = made(range(100, needed + 5))
    for row in (*more["findings"], *more["ratings"]):
        row["finding"] += "-more"
    add_tables(study, **more)
    assert cli_json("report", study.folder)["decision"]["new"]["outcome"] == "adopt"


def test_the_median_time_is_one_figure_with_unequal_repetitions(study_of):
    runs = [{"case": f"c{at}", "arm": "new", "seconds": 42} for at in range(12)]
    runs += [{"case": "slow", "arm": "new", "repetition": n, "seconds": 600} for n in range(1, 21)]
    report = cli_json("report", study_of({"runs": runs}, "max_median_seconds = 100").folder)
    assert clause(report["decision"]["new"], "max_median_seconds")["value"] == report["arms"]["new"]["median_seconds"]


def test_the_summary_table_says_which_cases_decided(study_of, tmp_path):
    made = tables() | {"cases": [{"case": f"c{at}", "split": "holdout" if at % 2 else "tuning"} for at in range(80)]}
    cli("export", study_of(made).folder, tmp_path / "out")
    rows = read_csv(tmp_path / "out/summary.csv")
    assert [(row["outcome"], row["decided_on"]) for row in rows] == [("adopt", "holdout"), ("", "")]


def test_another_baseline_than_the_protocols_is_flagged_beside_the_headline(study_of):
    opening = " ".join(cli("report", study_of(tables(seconds=(50, 100))).folder, "--baseline", "new").splitlines()[:8])
    assert "Adopt old" in opening and "not what the study planned" in opening


class Spread:
    """An interval that widens as the error rate falls."""

    families = 50

    def __init__(self, value, reach):
        self.value, self.reach = value, reach

    def estimate(self, error_rate=0.05, growth=1):
        reach = self.reach * (0.05 / error_rate) ** 0.1
        return Estimate(value=self.value, low=self.value - reach, high=self.value + reach)


@given(
    st.floats(-2e-3, 2e-3),
    st.sampled_from([-0.11, -0.1, 0.1, 0.11]),
    st.booleans(),
    st.sampled_from([notation.PERCENT, notation.POINTS]),
)
def test_a_clauses_result_follows_from_the_numbers_that_it_prints(nudge, offset, at_least, write):
    bound = Bound(
        "limit", ClauseKind.MARGIN, "It", write, 0.6, at_least, certain(Spread(0.6 + offset + round(nudge, 7), 0.1))
    )
    said = bound.clause(Rates(0.05, 0.02, 0.025, 50))
    _, low, high, limit = (float(each) for each in re.findall(r"\d+(?:\.\d+)?", said.sentence))
    clears, fails = (low >= limit, high < limit) if at_least else (high <= limit, low > limit)
    assert said.result == ("met" if clears else "missed" if fails else "open")


def failing(arm, after, spent, raised=BUGS, cases=range(150), **amounts):
    """One arm's review of every fifteenth case fails, after this time and at this cost."""
    sides = {"old": raised, "new": raised, arm: lambda at: raised if at % 15 else "failed"}
    made = tables(sides["old"], sides["new"], cases=cases, **amounts)
    for run in made["runs"]:
        run |= {"seconds": after, "cost_usd": spent} if run["status"] == "failed" else {}
    return made


def test_failing_early_saves_no_money_and_no_trifles(decide):
    raised = [*BUGS, *some("nit", 10)]
    found = decide(failing("new", 100, 0, raised, seconds=(100, 100), cost=(1, 1)), "minor_tolerance = 0")
    assert (found["outcome"], found["gains"]) == ("inconclusive", [])


def test_quick_failures_do_not_hide_that_an_arm_is_slower(decide):
    found = decide(failing("new", 0.1, 0.1, seconds=(100, 150), cost=(1, 0.1)))
    assert (found["trade_off"], results(found)) == (True, {"max_time_increase": "missed"})


def test_the_baselines_quick_failures_do_not_make_an_equal_arm_slow(decide):
    found = decide(failing("old", 0.1, 1, seconds=(100, 100), cost=(1, 0.1)))
    assert (found["outcome"], clause(found, "max_time_increase")["value"]) == ("adopt", 1)


def test_an_open_clause_shows_no_range_that_would_meet_it(decide):
    made = tables()
    del made["ratings"]
    precision = clause(decide(made), "precision_margin")
    assert precision["result"] == "open" and "could be" not in precision["sentence"]


def test_a_few_times_of_zero_do_not_make_a_slower_arm_faster(decide):
    made = tables(seconds=(30, 40), cases=range(300))
    for run in made["runs"][1::24]:
        run["seconds"] = 0
    assert {run["arm"] for run in made["runs"] if not run["seconds"]} == {"new"}
    found = decide(made, "time_tolerance = 1")
    assert found["gains"] == [] and clause(found, "max_time_increase")["value"] == pytest.approx(0.925, abs=0.001)


def test_a_limit_that_comes_from_the_time_tolerance_is_given_in_seconds_too(decide):
    said = clause(decide(tables(seconds=(0.1, 0.1))), "max_time_increase")["sentence"]
    assert said.endswith("at most +10,000%, which is 10 s more.")
