import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from reviewbench.analysis.ledger.error_budget import due_by
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Looks
from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.case_order import position
from reviewbench.store.events import read_events
from reviewbench.support.errors import UserError
from tests.analysis.sequential import through_looks
from tests.analysis.simulation import Reviewer, simulate, studies_within
from tests.analysis.studies import small_tables
from tests.benchmarks.decisions import LENIENT
from tests.support import S, U, cli, cli_json, rating

PROTOCOL = """baseline = "old"
[adoption]
error_rate = 0.2
yield_margin = 0.6
failure_margin = 0.9
[looks]
after = [10, 20]
"""
FIRST, BOTH = (0.2 * due_by(Looks(), families / 30, 0.2) for families in (10, 20))
CASES = sorted((f"c{number}" for number in range(30)), key=lambda name: position(0, name, None))
QUIET, NOISY = ["bug"], ["bug", "noise-1", "noise-2", "noise-3"]
MORE = ["bug-2"]
VERDICTS = {
    "bug": S,
    "bug-2": S,
    "noise-1": U,
    "noise-2": U,
    "noise-3": U,
    "noise-4": U,
    "noise-5": U,
    "grave": {"verdict": S, "severity": "critical"},
}


def tables(cases=CASES, rated=30, prefix="", **arms):
    """Only the first `rated` cases have ratings. Unless told, the new arm is plainly the more precise."""
    arms = arms or {"old": NOISY, "new": QUIET}
    made = small_tables({(case, arm, 1): raised for case in cases for arm, raised in arms.items()}, VERDICTS)
    for row in (*made["findings"], *made["ratings"]):
        row["finding"] = prefix + row["finding"]
    case_of = {row["finding"]: row["case"] for row in made["findings"]}
    ratings = [row for row in made.pop("ratings") if case_of[row["finding"]] in cases[:rated]]
    return made | ({"ratings": ratings} if ratings else {})


def alike(**options):
    return tables(old=QUIET, new=QUIET, **options)


def look(study):
    return cli_json("look", study.folder)


def logged(study, kind=EventKind.LOOK):
    with study.read() as connection:
        return [event.detail for event in read_events(connection, kind)]


def settled_on_speed(make_study):
    def timed(made, new_seconds):
        for run in made["runs"]:
            run["seconds"] = new_seconds if run["arm"] == "new" else 100
        return made

    study = make_study(1, PROTOCOL.replace("[looks]", "precision_margin = 0.6\n[looks]"), **timed(alike(), 50))
    assert [look(study)["result"] for _ in range(2)][-1] == "settled"
    return study, timed


def test_a_look_is_unsettled_once_the_gain_that_it_proved_is_gone(make_study, add_tables):
    study, timed = settled_on_speed(make_study)
    later = [f"d{number}" for number in range(60)]
    made = tables(later[1:], 60, "d", old=QUIET, new=QUIET)
    add_tables(study, **timed(made, 140))
    add_tables(study, **timed(tables(later[:1], 1, "e", old=QUIET, new=[*QUIET, *MORE]), 140))
    assert not can_stop(study)
    assert cli_json("report", study.folder)["decision"]["new"]["outcome"] != "adopt"


def test_a_look_is_unsettled_by_times_on_cases_that_nobody_has_rated(make_study, add_tables):
    study, timed = settled_on_speed(make_study)
    add_tables(study, **timed(alike(cases=["d0"], rated=0, prefix="d"), 50))
    assert can_stop(study)
    add_tables(study, **timed(alike(cases=[f"e{number}" for number in range(60)], rated=0, prefix="e"), 900))
    assert not can_stop(study)


def can_stop(study):
    """As `status` says, which the Progress page shows too."""
    return cli_json("status", study.folder)["settled"]


def amend(study, old, new):
    (study.folder / "study.toml").write_text("raters = 1\n" + PROTOCOL.replace(old, new))
    study.sync_protocol()


def decided(folder):
    report = cli_json("report", folder)
    return report["decision"]["new"]["outcome"], pytest.approx(1 - report["decision"]["new"]["confidence"])


def test_a_look_waits_for_its_cases_and_spends_nothing(make_study):
    study = make_study(1, PROTOCOL, **tables(rated=7))
    answer = look(study)
    assert (answer["result"], answer["next"]["ready"]) == (None, False)
    assert answer["next"]["cases_to"] == {"run": 0, "import": 0, "deduplicate": 0, "rate": 3, "match": 0}
    assert "waits for 3 cases to rate" in cli("look", study.folder)
    assert not logged(study)


def test_a_look_waits_for_missing_runs_and_for_matching(make_study):
    made = tables() | {"references": [{"case": CASES[0], "reference": "r", "text": "A known defect."}]}
    study = make_study(1, PROTOCOL + '[arms.third]\nkind = "imported"', **made)
    assert look(study)["next"]["cases_to"] == {"run": 0, "import": 10, "deduplicate": 0, "rate": 0, "match": 1}


def test_a_look_says_the_same_whichever_arm_wins_and_the_unrated_rest_changes_nothing(make_study):
    better, worse = (
        make_study(1, PROTOCOL, **tables(rated=10, old=old, new=new)) for old, new in ((NOISY, QUIET), (QUIET, NOISY))
    )
    assert look(better) == look(worse)
    assert look(better)["result"] == "settled" and can_stop(better)
    assert logged(better) == logged(worse) and len(logged(better)) == 1
    assert not logged(better, EventKind.REVEAL)
    assert (decided(better.folder), decided(worse.folder)) == (("adopt", FIRST), ("reject", FIRST))


def test_each_look_is_taken_once_in_order_and_the_end_gets_what_is_left(make_study):
    study = make_study(1, PROTOCOL, **alike())
    answers = [look(study) for _ in range(3)]
    assert [(each["result"], each["looks_taken"]) for each in answers] == [("continue", n) for n in (1, 2, 2)]
    assert [each["cases"] for each in logged(study)] == [CASES[:10], CASES[:20]]
    assert not can_stop(study)
    assert decided(study.folder) == ("inconclusive", 0.2 - BOTH)


def test_looks_that_are_never_taken_cost_nothing(make_study):
    assert decided(make_study(1, PROTOCOL, **tables()).folder) == ("adopt", 0.2)


def test_new_ratings_give_a_look_no_second_chance(make_study, add_tables):
    made = tables(rated=10, old=[*NOISY, *MORE], new=[*QUIET, *MORE])
    noise = [row["finding"] for row in made["ratings"] if row["verdict"] == U]
    made["ratings"] = [row | {"verdict": S, "severity": "medium"} for row in made["ratings"]]
    study = make_study(1, PROTOCOL, **made)
    assert look(study)["result"] == "continue"
    add_tables(study, ratings=[rating(name, rater, U) for name in noise for rater in ("rater-2", "rater-3")])
    assert look(study)["result"] == "continue" and len(logged(study)) == 1


def test_ratings_that_undo_a_settled_look_reopen_the_study_everywhere_at_once(make_study, add_tables):
    made = tables(rated=10, old=[*NOISY, *MORE], new=[*QUIET, *MORE])
    study = make_study(1, PROTOCOL, **made)
    assert look(study)["result"] == "settled"
    noise = [row["finding"] for row in made["ratings"] if row["verdict"] == U]
    add_tables(study, ratings=[rating(name, rater, S) for name in noise for rater in ("rater-2", "rater-3")])
    assert not can_stop(study) and look(study)["result"] == "continue"
    assert "does not hold" in cli_json("report", study.folder)["rule"]["looks"]
    assert decided(study.folder) == ("inconclusive", 0.2 - FIRST)


@pytest.mark.parametrize("later", [["noise-1"], ["bug", "noise-1", "noise-2", "noise-3", "noise-4", "noise-5"]])
def test_a_settled_look_falls_to_later_cases_though_one_of_them_was_never_run(make_study, add_tables, later):
    study = make_study(1, PROTOCOL, **tables(rated=10))
    assert look(study)["result"] == "settled"
    more = tables([f"more-{number}" for number in range(100)], 100, "more-", old=["bug", "bug-2"], new=later)
    add_tables(study, **more | {"runs": [*more["runs"], {"case": "unrun", "arm": "old", "repetition": 1}]})
    assert not can_stop(study) and decided(study.folder)[0] == "inconclusive"


def test_a_late_arm_reopens_a_settled_study_until_it_has_run_the_looks_cases(make_study, add_tables):
    study = make_study(1, PROTOCOL.replace("0.6", "0.7"), **tables(rated=10))
    look(study)
    add_tables(study, **tables(CASES[:5], rated=0, prefix="late-", third=QUIET))
    assert not can_stop(study) and look(study)["result"] == "continue"
    add_tables(study, **tables(CASES[5:], rated=0, prefix="later-", third=QUIET))
    assert can_stop(study) and look(study)["result"] == "settled"
    assert decided(study.folder) == ("adopt", FIRST / 2)


def test_a_serious_defect_lost_on_a_case_rated_past_the_look_keeps_the_study_open(make_study, add_tables):
    study = make_study(1, PROTOCOL, **tables(CASES[:-1], rated=10))
    add_tables(study, **tables(CASES[-1:], prefix="last-", old=["grave"], new=QUIET))
    assert look(study)["result"] == "continue"


def test_every_challenger_must_be_decided(make_study):
    study = make_study(1, PROTOCOL, **tables(rated=10, old=NOISY, new=QUIET, twin=NOISY))
    assert look(study)["result"] == "continue"


def test_a_reveal_closes_the_looks_even_if_they_are_declared_anew(make_study):
    study = make_study(1, PROTOCOL, **tables(rated=20))
    cli("report", study.folder)
    amend(study, "[10, 20]", "[12]")
    assert "revealed" in look(study)["sentence"] and not logged(study)


def test_a_changed_schedule_and_added_cases_share_only_what_is_unspent(make_study, add_tables):
    study = make_study(1, PROTOCOL, **alike(rated=10))
    look(study)
    amend(study, "[10, 20]", "[5, 11, 45, 60]\nerror_share = 0.3")
    add_tables(study, **alike(cases=[f"added-{number}" for number in range(60)], rated=60, prefix="added-"))
    add_tables(study, ratings=alike()["ratings"])
    for _ in range(4):
        look(study)
    assert [each["families"] for each in logged(study)] == [10, 45, 60]
    assert sum(each["share"] for each in logged(study)) == pytest.approx(0.3)
    amend(study, "[looks]\nafter = [10, 20]", "")
    assert decided(study.folder)[1] == 0.7 * 0.2


def test_lowering_the_error_rate_after_a_look_is_told_in_the_report(make_study):
    study = make_study(1, PROTOCOL, **alike(rated=20))
    look(study), look(study)
    amend(study, "error_rate = 0.2", "error_rate = 0.01")
    assert "the error rate in all is 4.7%" in cli_json("report", study.folder)["rule"]["looks"]


def test_looks_take_whole_holdout_families_and_survive_a_reveal_of_tuning_cases(make_study, add_tables):
    study = make_study(1, PROTOCOL, **alike(), cases=[{"case": name, "split": "tuning"} for name in CASES])
    assert look(study)["result"] == "continue"
    cli("report", study.folder)
    holdout = [{"case": f"h{number}", "family": f"twins-{number // 2}", "split": "holdout"} for number in range(44)]
    add_tables(study, **tables([row["case"] for row in holdout], rated=44, prefix="h"), cases=holdout)
    assert (look(study)["result"], look(study)["looks_taken"]) == ("settled", 1)
    seen = logged(study)[-1]["cases"]
    assert len(seen) == 20 and len({row["family"] for row in holdout if row["case"] in seen}) == 10
    assert decided(study.folder) == ("adopt", 0.2 * due_by(Looks(), 10 / 22, 0.2))


def test_both_exports_keep_the_early_decision(make_study, tmp_path):
    study = make_study(1, PROTOCOL, **tables(rated=10))
    look(study)
    report = cli_json("report", study.folder)
    cli("export", study.folder, tmp_path / "private", "--private")
    cli("init", tmp_path / "copy")
    cli("import", tmp_path / "copy", tmp_path / "private")
    assert cli_json("report", tmp_path / "copy") == report
    assert cli_json("look", tmp_path / "copy") == look(study)
    cli("export", study.folder, tmp_path / "public")
    public = json.loads((tmp_path / "public" / "report.json").read_text(encoding="utf-8"))
    assert (public["decision"]["new"]["outcome"], public["rule"]["looks"]) == ("adopt", report["rule"]["looks"])


def test_a_lead_takes_a_look_on_the_progress_page(make_study, monkeypatch):
    def page(study):
        from types import SimpleNamespace

        from reviewbench.web.panels.looks_panel import looks_panel
        from reviewbench.web.visit import Visit

        looks_panel(Visit(study, SimpleNamespace(name="lead-1")))

    study = make_study(1, PROTOCOL, **tables(rated=10))
    # Streamlit leaves its script as `__main__`, which processes that later tests start would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    app = AppTest.from_function(page, args=(study,), default_timeout=60).run()
    assert not logged(study)
    assert "Raters can stop" in app.button[0].click().run().success[0].value
    assert not app.button


@pytest.mark.parametrize("line", ["after = []", "after = [4]", "after = [20, 10]", "after = [0.5]", "error_share = 1"])
def test_a_senseless_schedule_is_refused_with_its_line(line):
    with pytest.raises(UserError, match="line 2"):
        parse_protocol(f"[looks]\n{line}")


def test_looks_follow_obrien_and_flemings_published_spending():
    """At a one-sided 2.5%, 0.0015 is spent by half way."""
    assert 0.025 * due_by(Looks(), 0.5, 0.05) == pytest.approx(0.001525, abs=1e-6)


def test_five_looks_rarely_adopt_an_arm_that_is_worse_by_the_margin():
    worse = replace(Reviewer(), catches=0.5, seconds=50)
    tally = simulate(np.random.default_rng(1), 3000, Reviewer(), worse, repetitions=1)
    theirs, ours = tally.sums.supported.sum(axis=1)
    rule = AdoptionRule(**LENIENT | {"yield_margin": float(1 - ours / theirs)})
    ends = [through_looks(study, rule, Looks(after=[10, 20, 30, 40, 50]))[0] for study in studies_within(tally, 60)]
    assert ends.count(["adopt"]) <= 3
