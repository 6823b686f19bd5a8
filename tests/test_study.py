import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reviewbench
from reviewbench import Study, UserError
from reviewbench.analysis.snapshot.audit_history import history_of
from reviewbench.store.derived.look_record import was_revealed
from reviewbench.store.events import read_events
from reviewbench.store.reveals import NotRevealed
from tests.analysis.studies import generated_tables
from tests.support import S, cli, cli_json, finding, rating, write_tables

ECHO = 'repetitions = 1\n[arms.echo]\nkind = "python"\nfunction = "echo.py:review"'
PATCH = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 1 / 0\n"


@pytest.fixture
def study(tmp_path):
    return reviewbench.create(tmp_path / "study")


def reveals(study):
    return [(entry.who, entry.detail) for entry in study.log() if entry.what == "reveal"]


def test_importing_the_package_loads_no_library():
    heavy = "{'click', 'duckdb', 'numpy', 'pandas', 'pydantic', 'sqlalchemy', 'streamlit'}"
    code = f"import sys, reviewbench; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_frames_give_the_same_report_as_files(study, tmp_path):
    folder = write_tables(tmp_path / "tables", **generated_tables())
    study.import_tables(**{path.stem: pd.read_csv(path) for path in folder.iterdir()})
    cli("init", tmp_path / "files")
    cli("import", tmp_path / "files", folder)
    assert study.report().model_dump(mode="json") == cli_json("report", tmp_path / "files")


def test_a_frame_is_read_as_pandas_holds_it(study):
    findings = pd.DataFrame(
        {
            "Case": [12.0, 12.0, np.nan],
            "arm": pd.Categorical(["alpha", "alpha", None]),
            "text": ["NA", "=1+1", pd.NA],
            "line": [7, None, None],
            "published": pd.array([False, None, None], dtype="boolean"),
        },
        index=pd.Index(["f1", "f2", None], name="finding"),
    )
    runs = pd.DataFrame({"case": [12], "arm": "alpha", "seconds": pd.Timedelta("90s"), "cost_usd": 1.234e-7})
    study.import_tables(findings=findings, runs=runs.assign(started_at=pd.Timestamp("2026-01-02")))
    frames = study.frames()
    columns = frames.findings[["finding", "case", "text", "line", "published"]].to_dict("list")
    assert list(columns.values()) == [["f1", "f2"], ["12", "12"], ["NA", "=1+1"], [7, None], [False, True]]
    assert frames.runs[["seconds", "cost_usd"]].to_numpy().tolist() == [[90, 1.234e-7]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"finding": pd.DataFrame()}, "Did you mean 'findings'"),
        ({"findings": [finding("f1")]}, "must be a pandas DataFrame"),
        ({"findings": pd.DataFrame({"case": ["c1"]})}, "arm"),
        ({"findings": pd.DataFrame([finding("f1", line=1.5)], index=[7])}, "findings frame, index 7"),
        ({"findings": pd.DataFrame([finding("f1", path=["a.py"])])}, "must be a single value"),
        ({"findings": pd.DataFrame([finding("f1")]), "silence": "quiet"}, "'clean' or 'missing'"),
        ({"findings": pd.DataFrame([finding(2.0**53, "x")])}, "too large to hold every digit"),
        ({"findings": pd.DataFrame([finding("f1", b"It fails.")])}, "'text' holds bytes"),
        ({"source": pd.DataFrame([finding("f1")])}, "Say which table"),
        ({}, "Give either"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(study, arguments, cause):
    with pytest.raises(UserError, match=cause):
        study.import_tables(**arguments)
    assert study.status().cases == 0


def test_the_frames_agree_with_the_report(make_study):
    tables = generated_tables()
    study = reviewbench.open(make_study(**tables).folder)
    frames, report = study.frames(), study.report()
    assert [len(getattr(frames, kind)) for kind in ("findings", "runs", "ratings", "references")] == [
        len(tables[kind]) for kind in ("findings", "runs", "ratings", "references")
    ]
    assert frames.findings.merge(frames.concerns, on=["case", "concern", "verdict"]).shape[0] == len(frames.findings)
    supported = {arm: figures.published.supported for arm, figures in report.arms.items()}
    assert frames.findings.query("published and verdict == 'supported'").groupby("arm").size().to_dict() == supported
    assert frames.runs.groupby("arm")["supported"].sum().to_dict() == supported
    assert frames.summary["recall"].tolist() == [figures.recall.value for figures in report.arms.values()]


def test_an_empty_study_has_empty_frames_with_their_columns(study):
    frames = study.frames()
    assert [len(frame) for frame in vars(frames).values()] == [0] * 7
    assert {"case", "arm", "repetition", "text", "path", "line", "concern", "verdict"} <= set(frames.findings)


def test_a_study_runs_under_the_protocol_as_it_is_now(study, tmp_path):
    (tmp_path / "change.diff").write_text(PATCH)
    assert study.add_cases(patch=str(tmp_path / "change.diff"), id="c1").cases == ["c1"]
    with pytest.raises(UserError, match="Did you mean 'patch'"):
        study.add_cases(patches="change.diff")
    (study.folder / "echo.py").write_text("def review(*_, **__):\n    return [{'text': 'It divides by zero.'}]")
    (study.folder / "study.toml").write_text(ECHO)
    assert study.run(arms="echo").findings == 1
    assert study.run().findings == 0
    (study.folder / "study.toml").write_text(ECHO.replace("arms.echo", "arms.dear") + "\nprices = { per_run = 1 }")
    with pytest.raises(UserError, match="spending cap"):
        study.run(cap=0.5)


def test_whatever_is_by_arm_is_a_reveal_and_nothing_else_is(make_study, tmp_path):
    folder = make_study(1, findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)]).folder
    reviewbench.open(folder).invite("lead-1", lead=True)
    study = reviewbench.open(folder, lead="Lead-1")
    study.status(), study.agreement(), study.dedup(), study.look()
    assert reveals(study) == []
    study.report(), study.frames(), study.export(tmp_path / "out"), study.smoke()
    assert reveals(study) == [("lead-1", f"through: {step}") for step in ("smoke", "export", "frames", "report")]


def test_a_holdout_that_ran_after_a_reveal_is_hidden_until_the_next(make_study, add_tables):
    cases = [{"case": "c1", "split": "tuning"}, {"case": "c2", "split": "holdout"}]
    store = make_study(1, cases=cases, runs=[{"case": "c1", "arm": "alpha"}])
    in_app = Study(store, "lead-1", in_app=True)
    with pytest.raises(NotRevealed):
        in_app.report()
    in_app.reveal()
    assert in_app.report().arms["alpha"].runs.completed == 1

    add_tables(store, runs=[{"case": "c2", "arm": "alpha"}])
    for step in (in_app.report, in_app.frames, lambda: in_app.export_files(private=True)):
        with pytest.raises(NotRevealed):
            step()
    in_app.reveal()
    assert in_app.report().arms["alpha"].runs.completed == 2


def test_a_case_with_no_split_in_a_holdout_family_is_holdout_everywhere(make_study):
    cases = [
        {"case": "c1", "split": "tuning"},
        {"case": "c2", "family": "f", "split": "holdout"},
        {"case": "c3", "family": "f"},
    ]
    runs = [{"case": case, "arm": arm} for case in ("c1", "c3") for arm in ("alpha", "omega")]
    study = reviewbench.open(make_study(1, 'baseline = "alpha"\n[adoption]', cases=cases, runs=runs).folder)
    assert list(study.smoke().results["alpha"]) == ["c1"]
    report = study.report()
    assert report.rule.cases == "holdout"
    assert {group.name: group.cases for group in report.groups} == {"tuning": 1, "holdout": 2}
    assert "holdout_revealed" in [caveat.code for caveat in report.validity]


def test_a_rated_restatement_is_pending_everywhere_until_it_is_checked(make_study):
    restated = {"concern": "k1", "reviewed": False, "neutral_text": "It fails.", "restated_from": "It breaks."}
    study = reviewbench.open(make_study(1, findings=[finding("f1", **restated)], ratings=[rating("f1", "r", S)]).folder)
    study.dedup()
    status, published = study.status(), study.report().arms["alpha"].published
    assert (status.verdicts["pending"], status.verdicts[S], status.cases_to_match) == (1, 0, 1)
    assert (published.pending, published.supported) == (1, 0)


def test_one_frame_is_imported_by_kind_with_its_paths_and_long_ids(study):
    study.import_tables(pd.DataFrame([finding(2**53 + 1, path=Path("src/a.py"))]), kind="findings")
    assert study.frames().findings[["finding", "path"]].to_numpy().tolist() == [[str(2**53 + 1), "src/a.py"]]


def test_a_study_stays_with_its_folder_and_a_command_shows_it_as_typed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    reviewbench.create("~/other/study", raters=3)
    monkeypatch.chdir(tmp_path)
    made = reviewbench.create("study", raters=1)
    made.backup("~/copy.db")
    studies = [made, reviewbench.open("study"), reviewbench.restore("~/copy.db", "restored")]
    assert str(tmp_path) not in cli("status", "study")
    monkeypatch.chdir(tmp_path / "other")
    assert [each.store.protocol.raters for each in studies] == [1, 1, 1]


@pytest.mark.parametrize("number", [0, -1, float("nan"), 10**12, "30"])
def test_a_number_out_of_range_is_refused(study, number):
    with pytest.raises(UserError, match="days is"):
        study.invite("rater-1", days=number)
    with pytest.raises(UserError, match="monthly_reviews is"):
        study.report(monthly_reviews=number)


@pytest.mark.parametrize(
    ("late", "seen"),
    [
        ({"case": "c1", "split": "holdout"}, True),
        ({"case": "new", "family": "f", "split": "holdout"}, True),
        ({"case": "c2", "split": "holdout"}, False),
    ],
)
def test_a_case_that_was_revealed_before_it_became_holdout_reveals_the_holdout(make_study, add_tables, late, seen):
    def runs(case):
        return [{"case": case, "arm": arm} for arm in ("alpha", "omega")]

    store = make_study(1, 'baseline = "alpha"\n[adoption]', cases=[{"case": "c1", "family": "f"}], runs=runs("c1"))
    study = reviewbench.open(store.folder)
    study.report()
    add_tables(store, runs=runs("c2"))
    add_tables(store, cases=[late])
    with store.read() as connection:
        assert was_revealed(connection, holdout=True) == seen
        assert not history_of(read_events(connection), 0).holdout_used
    add_tables(store, runs=runs("c3"))
    assert ("holdout_used" in [caveat.code for caveat in study.report().validity]) == seen
