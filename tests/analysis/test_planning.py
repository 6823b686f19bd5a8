import numpy as np
import pytest

from reviewbench.analysis.planning.pilots import measured_pilot
from reviewbench.analysis.planning.sizing import Goal, plan_from
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import read_events
from tests.analysis.sequential import adoption_rate
from tests.analysis.simulation import Reviewer, simulate
from tests.analysis.studies import generated_tables
from tests.support import cli, cli_error, cli_json


def planned(*options):
    return cli_json("plan", "--repetitions", 1, *options)["designs"][0]


def test_a_study_of_the_planned_size_has_about_the_stated_power():
    rng = np.random.default_rng(1)
    tally = simulate(rng, 3000, Reviewer(), Reviewer(seconds=50), repetitions=1, undecided=0.03)
    design = plan_from(measured_pilot(tally.snapshot), Protocol(), Goal(margin=0.15)).designs[0]
    rule = AdoptionRule(precision_margin=0.15, yield_margin=0.3, serious_margin=0.45)
    assert adoption_rate([tally], design.cases, rule, 200, rng) == pytest.approx(0.8, abs=0.1)


def test_independent_defects_need_about_the_textbook_number():
    """b − 0.8a has a mean of 0.1 and a variance of 0.41, so it takes 0.41 × (1.96 + 0.84)² / 0.1², or 321 defects."""
    design = planned(
        *("--recall", 0.5, "--precision", 0.98, "--findings", 0.52, "--minor", 0, "--serious", 0),
        *("--consistency", 0, "--likeness", 0, "--unresolved", 0, "--failure-rate", 0),
    )
    assert design["hardest"] == "yield_margin" and 300 < design["cases"] < 380


def test_rare_serious_defects_and_a_gain_that_must_be_shown_are_sized_too():
    assert planned("--serious", 0.05)["cases"] > 2 * planned()["cases"]
    small = planned("--gain", 0.03, "--same-price")
    assert small["hardest"] == "benefit" and small["cases"] > 2 * planned("--gain", 0.03)["cases"]
    assert "benefit" in cli_error("plan", "--repetitions", 1, "--same-price")


def test_a_pilots_hard_requirements_are_sized(make_study):
    tables = generated_tables(cases=30, repetitions=1)
    rules = ("", "max_failure_rate = 0.05")
    free, bound = (
        cli_json("plan", make_study(protocol=f"[adoption]\n{rule}", **tables).folder, "--margin", 0.3) for rule in rules
    )
    assert bound["designs"][0]["hardest"] == "max_failure_rate"
    assert bound["designs"][0]["cases"] > free["designs"][0]["cases"]


@pytest.mark.parametrize(
    "harder", [("--margin", 0.05), ("--power", 0.95), ("--challengers", 4), ("--unresolved", 0.15), ("--gain", -0.03)]
)
def test_asking_more_takes_more_cases(harder):
    assert planned(*harder)["cases"] > 1.1 * planned()["cases"]


def test_no_design_has_fewer_families_than_arms_that_never_fail_would_need():
    assert min(design["families"] for design in cli_json("plan", "--margin", 1)["designs"]) == 18


def test_hours_are_ratings_and_matching():
    design = planned("--raters", 3, "--seconds-per-rating", 36, "--minutes-per-matching", 6)
    assert design["ratings"] == pytest.approx(3 * design["concerns"], abs=2)
    assert design["rater_hours"] == pytest.approx(design["ratings"] / 100 + design["cases"] / 10, abs=1.01)


def test_a_pilot_gives_the_same_plan_whichever_arm_led_and_is_no_reveal(make_study):
    tables = generated_tables(cases=20)
    first, second = (make_study(protocol=f'baseline = "reviewer-0{arm}"', **tables) for arm in (1, 2))
    plan = cli_json("plan", first.folder)
    assert plan == cli_json("plan", second.folder)
    assert [design["repetitions"] for design in plan["designs"]] == [1, 2, 3]
    assert plan["designs"][0]["cases"] > plan["designs"][2]["cases"]
    assert 8 < plan["goal"]["seconds_per_rating"] < 90
    assert "reviewer-" not in cli("plan", first.folder)
    with first.read() as connection:
        assert not read_events(connection, EventKind.REVEAL)


def test_a_pilot_with_looks_plans_for_the_error_rate_that_they_leave(make_study):
    def cases(looks):
        study = make_study(protocol=f"[adoption]\n{looks}", **generated_tables(cases=20, repetitions=1))
        return cli_json("plan", study.folder)["designs"][0]["cases"]

    unlooked = cases("")
    assert unlooked < cases(f"[looks]\nafter = [{unlooked * 3 // 4}]") < 1.15 * unlooked


def test_a_pilot_with_a_holdout_is_told_that_the_sizes_are_the_holdouts(make_study):
    tables = generated_tables()
    assert "holdout" not in cli_json("plan", make_study(**tables).folder)["sentence"]
    tables["cases"][0]["split"] = "holdout"
    assert "must be holdout cases" in cli_json("plan", make_study(**tables).folder)["sentence"]


def test_a_pilot_that_cannot_serve_says_why(make_study):
    assert "two arms" in cli_error("plan", make_study().folder)
    unrated = {kind: rows for kind, rows in generated_tables().items() if kind != "ratings"}
    study = make_study(**unrated)
    assert "fully rated" in cli_error("plan", study.folder)
    assert "--recall is an assumption" in cli_error("plan", study.folder, "--recall", 0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--margin", 10), "such as 0.1 for 10%"),
        (("--margin", "nan"), "finite"),
        (("--power", 1), "0.99"),
        (("--error-rate", 0), "0.0001"),
        (("--recall", 0), "0.05"),
        (("--margin", 0), "Widen the margin"),
        (("--references", 9), "fewer than the references"),
        (("--likeness", 0.9), "--consistency"),
        (("--repetitions", 10**9), "repetitions"),
    ],
)
def test_impossible_assumptions_are_refused(options, cause):
    assert cause in cli_error("plan", "--repetitions", 1, *options)
