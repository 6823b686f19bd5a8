"""Every report that could adopt spends from one error budget."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reviewbench
from reviewbench.analysis.ledger.error_budget import next_look, next_report
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Analysis, Looks, TakenLook
from tests.analysis.sequential import through_reports
from tests.analysis.simulation import Reviewer, simulate, studies_within
from tests.analysis.test_default_rule import tables
from tests.benchmarks.decisions import LENIENT
from tests.support import cli, cli_json

PROTOCOL = 'baseline = "old"\n[adoption]'


def batch(first, last, *, rated=True):
    made = tables(cases=range(first, last), seconds=(100, 100))
    for row in (*made["findings"], *made["ratings"]):
        row["finding"] += f"-{first}"
    return made if rated else {kind: rows for kind, rows in made.items() if kind != "ratings"}


def error_rate(folder):
    return pytest.approx(cli_json("report", folder)["rule"]["error_rate"])


def test_each_report_on_more_cases_gets_less_and_reading_again_is_free(make_study, add_tables):
    study = make_study(1, PROTOCOL, **batch(0, 20))
    assert [error_rate(study.folder) for _ in range(2)] == [0.05, 0.05]
    add_tables(study, **batch(20, 40))
    assert [error_rate(study.folder) for _ in range(2)] == [0.025, 0.025]
    add_tables(study, **batch(40, 60))
    assert error_rate(study.folder) == 0.05 / 6
    assert "After 2 earlier reports on fewer cases" in cli("report", study.folder)


@pytest.mark.parametrize("first", [batch(0, 10), batch(0, 30, rated=False)], ids=["too few cases", "not rated"])
def test_a_report_that_could_not_have_adopted_is_free(make_study, add_tables, first):
    study = make_study(1, PROTOCOL, **first)
    cli("report", study.folder)
    add_tables(study, **batch(30, 60))
    assert error_rate(study.folder) == 0.05


@pytest.mark.parametrize("way", ["frames", "export", "app"])
def test_every_way_to_see_an_outcome_spends(make_study, add_tables, tmp_path, way):
    store = make_study(1, PROTOCOL, **batch(0, 20))
    study = reviewbench.Study(store, "lead-1", in_app=True) if way == "app" else reviewbench.open(store.folder)
    study.reveal()
    {"frames": study.frames, "export": lambda: study.export(tmp_path / "out"), "app": study.report}[way]()
    assert error_rate(store.folder) == 0.05
    add_tables(store, **batch(20, 40))
    assert error_rate(store.folder) == 0.025


def test_both_exports_keep_the_ledger(make_study, add_tables, tmp_path):
    study = make_study(1, PROTOCOL, **batch(0, 20))
    cli("report", study.folder)
    add_tables(study, **batch(20, 40))
    report = cli_json("report", study.folder)
    cli("export", study.folder, tmp_path / "private", "--private")
    cli("init", tmp_path / "copy")
    cli("import", tmp_path / "copy", tmp_path / "private")
    assert cli_json("report", tmp_path / "copy") == report
    cli("export", study.folder, tmp_path / "public")
    assert report["rule"]["looks"] in (tmp_path / "public/report.json").read_text(encoding="utf-8")


steps = st.none() | st.tuples(
    st.sets(st.integers(5, 99), min_size=1, max_size=6), st.integers(5, 200), st.none() | st.floats(0.01, 0.9)
)


@given(st.lists(steps, max_size=12))
def test_no_run_of_looks_amendments_and_reports_overspends(history):
    looks, reports = [], []
    common = {"error_rate": 0.05, "cases": ()}
    for step in history:
        if step is None:
            reports.append(Analysis(families=1, **next_report([*looks, *reports])._asdict(), **common))
        elif not reports and (
            due := next_look(Looks(after=sorted(step[0]), error_share=step[2]), looks, step[1], 0.05)
        ):
            looks.append(TakenLook(look=1, settled=False, holdout=False, families=due[0], share=due[1], **common))
            assert sum(each.share for each in looks) <= (step[2] or 1) + 1e-9
    assert sum(each.share for each in (*looks, *reports)) <= 2


def test_reporting_again_and_again_rarely_adopts_an_arm_that_is_worse_by_the_margin():
    worse = replace(Reviewer(), seconds=50, keeps=(1, 1, 0.8, 0.8))
    tally = simulate(np.random.default_rng(1), 3000, Reviewer(), worse, repetitions=1)
    theirs, ours = tally.sums.supported.sum(axis=1)
    rule = AdoptionRule(**LENIENT | {"yield_margin": float(1 - ours / theirs)})
    assert sum(through_reports(study, rule, 10) for study in studies_within(tally, 60)) <= 4
