import numpy as np
import pytest

from tests.analysis.studies import small_tables
from tests.analysis.test_shared_studies import imported
from tests.benchmarks.leaderboard import FIELDS, covered
from tests.support import cli, cli_json, needs_shared

DEFECTS = ["a", "b", "c", "d"]


def tables(caught, cases=40, referenced=None):
    """`caught` gives how many of a case's four references each arm catches, or None where it did not run."""
    runs = {
        (f"c{at}", arm, 1): [*DEFECTS[: number(at)], "other"]
        for at in range(cases)
        for arm, number in caught.items()
        if number(at) is not None
    }
    known = [f"c{at}" for at in range(referenced or cases)]
    references = [{"case": case, "reference": name, "text": f"Defect {name}."} for case in known for name in DEFECTS]
    made = small_tables(runs, {}, references, {name: [name] for name in DEFECTS})
    matchable = {row["finding"] for row in made["findings"] if row["case"] in known}
    return made | {"matches": [row for row in made["matches"] if row["finding"] in matchable]}


def board(study):
    entries = cli_json("report", study.folder)["leaderboard"]
    return [(each["arm"], each["place"], each["best_place"], each["worst_place"]) for each in entries]


@pytest.mark.parametrize("protocol", ["", 'baseline = "poor"\n[adoption]'])
def test_arms_are_placed_by_what_they_catch_and_equal_arms_share_a_place(make_study, protocol):
    caught = {"poor": lambda at: at % 2, "good": lambda at: 2 + at % 3, "twin": lambda at: 2 + at % 3}
    assert board(make_study(1, protocol, **tables(caught))) == [("good", 1, 1, 2), ("twin", 1, 1, 2), ("poor", 3, 3, 3)]


def test_an_arm_that_ran_one_case_has_no_place(make_study):
    study = make_study(**tables({"brief": lambda at: None if at else 4, "good": lambda at: 2 + at % 2}))
    assert [entry[:2] for entry in board(study)] == [("good", 1), ("brief", None)]
    assert "Too few cases" in cli("report", study.folder, "--markdown")


def with_new_unmatched(made, cases):
    waiting = {row["finding"] for row in made["findings"] if row["arm"] == "new" and int(row["case"][1:]) in cases}
    for row in made["findings"]:
        row["concern"] += row["arm"]
    made["matches"] = [
        {"finding": row["finding"], "reference": row["concern"][0] * (row["concern"][0] in DEFECTS)}
        for row in made["findings"]
        if row["finding"] not in waiting
    ]
    return made


def test_the_cases_where_a_late_arm_was_silent_do_not_stand_for_the_rest(make_study):
    made = tables({"old": lambda at: 4 if at < 10 else 0, "new": lambda at: 4})
    made["findings"] = [row for row in made["findings"] if row["arm"] == "old" or int(row["case"][1:]) >= 10]
    study = make_study(**with_new_unmatched(made, range(40)))
    assert [arm["recall"]["value"] for arm in cli_json("report", study.folder)["arms"].values()] == [None, None]
    assert [entry[1:] for entry in board(study)] == [(None, 1, 2)] * 2


def test_no_lead_is_sure_while_unmatched_cases_could_reverse_it(make_study):
    caught = {"old": lambda at: 4 if at < 10 else 1, "new": lambda at: 0 if at < 10 else 4}
    study = make_study(**with_new_unmatched(tables(caught), range(10, 40)))
    assert board(study) == [("old", 1, 1, 2), ("new", 2, 1, 2)]
    assert "Next: Finish checking" in cli("report", study.folder, "--markdown")
    caught = {"old": lambda at: 3 + at % 2, "new": lambda at: 0}
    assert board(make_study(**with_new_unmatched(tables(caught), [0, 1]))) == [("old", 1, 1, 1), ("new", 2, 2, 2)]


def test_a_late_arms_silent_cases_wait_with_its_others_whatever_it_did_not_run(make_study):
    made = tables({"old": lambda at: 4 if at < 10 else 2, "new": lambda at: 4 if at < 20 else None})
    made["findings"] = [row for row in made["findings"] if row["arm"] == "old" or int(row["case"][1:]) >= 10]
    arms = cli_json("report", make_study(**with_new_unmatched(made, range(40))).folder)["arms"]
    assert [arms[arm]["recall"]["value"] for arm in ("old", "new")] == [0.5, None]


def test_an_arm_that_waits_on_a_few_cases_leaves_the_others_recall_known(make_study):
    made = tables({"old": lambda at: 2, "new": lambda at: 4 if at < 3 else None})
    study = make_study(**with_new_unmatched(made, range(3)))
    assert cli_json("report", study.folder)["arms"]["old"]["recall"]["value"] == 0.5


def test_the_matched_share_stands_in_for_precision_until_someone_rates(make_study):
    study = make_study(**tables({"good": lambda at: 3, "poor": lambda at: 1}))
    arms = cli_json("report", study.folder)["arms"]
    assert [arms[arm]["matched_share"]["value"] for arm in ("good", "poor")] == [0.75, 0.5]
    said = " ".join(cli("report", study.folder).split())
    assert "How often right, at least" in said and "a floor on precision" in said


def test_recall_is_a_share_even_where_only_the_tuning_cases_have_references(make_study):
    made = tables({"old": lambda at: 3, "new": lambda at: 3}, referenced=20)
    made["cases"] = [{"case": f"c{at}", "split": "tuning" if at < 20 else "holdout"} for at in range(40)]
    made["ratings"] = [
        {"finding": row["finding"], "rater": "r", "verdict": "supported"} for row in made["findings"][:1]
    ]
    said = cli("report", make_study(1, 'baseline = "old"\n[adoption]', **made).folder, "--full")
    assert "75%" in said and "300%" not in said


def test_the_ranges_hold_for_all_arms_at_once():
    assert covered(np.random.default_rng(0), FIELDS["12 arms, all but equal"][:5], 15, 60) >= 0.9


@needs_shared
def test_the_public_benchmark_has_a_leader_that_is_not_certain(tmp_path):
    leader = cli_json("report", imported(tmp_path, "martian"))["leaderboard"][0]
    assert (leader["arm"], leader["best_place"]) == ("augment", 1) and 5 <= leader["worst_place"] <= 7
