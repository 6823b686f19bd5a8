import gc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewbench.domain.records import Finding, Run
from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.batch import Batch
from reviewbench.intake.importing import import_batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.intake.tables.table_files import read_folder
from reviewbench.store import tables
from reviewbench.store.derived.current_state import matches_by_finding
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, place
from reviewbench.support import limits
from tests.intake.loading.stored import everything, rows, run_keys, verdicts
from tests.support import SHARED, S, U, cli, cli_error, finding, needs_shared, rating, sqlite_only, write_tables

RUN = {"case": "c1", "arm": "alpha"}
EXCLUDED = RUN | {"status": "excluded", "cost_usd": 1, "exclusion_reason": "an\noutage"}
WHOLE = {
    "cases": [{"case": "c1", "title": "One", "family": "f", "split": "tuning"}],
    "references": [{"case": "c1", "reference": name, "text": name} for name in ("r1", "r2")],
    "runs": [RUN | {"seconds": 3, "calls": 2}, EXCLUDED, EXCLUDED],
    "findings": [finding("f1", concern="k"), finding("f2", concern="k"), finding("f3"), *[finding("", "Twice")] * 2],
    "matches": [{"finding": "f1", "reference": "r1"}, {"finding": "f1", "reference": "r2"}, {"finding": "f3"}],
    "ratings": [rating("f1", "rater-1", S), rating("f2", "rater-2", S), rating("f3", "rater-1", U)],
}


def test_ratings_and_matches_apply_to_the_concern(make_study):
    study = make_study(**WHOLE)
    assert list(verdicts(study).values()) == [S, S, "pending", None, None]
    with study.read() as connection:
        assert [references for _, references in matches_by_finding(connection).values()] == [[1, 2], []]
    assert [run[3] for run in run_keys(study)] == ["completed", "excluded", "excluded"]


def test_importing_again_after_rating_changes_nothing(make_study, add_tables):
    study = make_study(**WHOLE)
    add_tables(study, ratings=[rating("f3", "rater-2", U)])
    before = everything(study)
    assert "Nothing new" in add_tables(study, **WHOLE)
    assert everything(study) == before
    assert verdicts(study)["f3"] == U


def test_a_file_saved_again_with_other_line_endings_is_the_same_file(make_study, add_tables):
    study = make_study(runs=[RUN, EXCLUDED], findings=[finding("", "a\nb"), finding("f", "c\nd")])
    resaved = [finding("", "a\r\nb"), finding("f", "c\r\nd")]
    runs = [EXCLUDED | {"exclusion_reason": "an\r\noutage"}]
    assert "Nothing new" in add_tables(study, runs=runs, findings=resaved)


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("cases", {"case": "c1", "title": "Other"}, "A case is frozen"),
        ("cases", {"case": "C1"}, "only in letter case"),
        ("cases", {"case": "c9", "family": "f", "split": "holdout"}, "both tuning and holdout"),
        ("references", {"case": "c1", "reference": "r1", "text": "Other"}, "already recorded with text"),
        ("references", {"case": "c11", "reference": "r", "text": "t"}, "Did you mean 'c1'"),
        ("runs", RUN | {"status": "failed"}, "one counted row"),
        ("runs", RUN | {"arm": "Alpha"}, "only in letter case"),
        ("runs", RUN | {"arm": "ａlpha"}, "the encoding of a letter"),
        ("findings", finding("f1", "Other"), "an id of its own"),
        ("findings", finding("f9", concern="other"), "another concern"),
        ("matches", {"finding": "nobody"}, "no finding 'nobody'"),
        ("matches", {"finding": "f1", "reference": "r11"}, "Did you mean 'r1'"),
        ("ratings", rating("nobody", "rater-1", S), "no finding 'nobody'"),
        ("ratings", rating("f1", "Rater-1", U), "rates a concern once"),
        ("ratings", rating("f1", "rater-1", S, round="tiebreak"), "rates a concern once"),
    ],
)
def test_an_import_that_fails_halfway_changes_nothing(make_study, add_tables, kind, row, message):
    study = make_study(**WHOLE)
    before = everything(study)
    added = {"findings": [finding("f9", concern="new")], "ratings": [rating("f9", "rater-9", S)]}
    added[kind] = [*added.get(kind, []), row]
    error = add_tables(study, run=cli_error, **added)
    assert f"{kind}.csv, row {len(added[kind]) + 1}: " in error
    assert message in error
    assert everything(study) == before
    assert gc.isenabled()


def test_a_preview_counts_and_keeps_nothing(make_study, tmp_path):
    study = make_study()
    added = import_batch(study, read_folder(write_tables(tmp_path / "tables", **WHOLE)), preview=True)
    assert (added["findings"], added["ratings"]) == (5, 3)
    assert not any(everything(study).values())


def test_silence_stops_the_import_until_it_is_explained(make_study, add_tables):
    findings = [finding("f1"), finding("f2", case="c2"), finding("f3", arm="beta")]
    error = add_tables(make_study(), run=cli_error, findings=findings)
    assert "arm 'beta' has no finding and no run on case 'c2'" in error

    clean, missing = make_study(), make_study()
    add_tables(clean, "--silence", "clean", findings=findings)
    add_tables(missing, "--silence", "missing", findings=findings)
    assert set(run_keys(clean)) - set(run_keys(missing)) == {("c2", "beta", 1, "completed")}
    assert "Nothing new" in add_tables(clean, "--silence", "clean", findings=findings)
    stated = make_study(findings=findings, runs=[{"case": "c2", "arm": "beta", "status": "failed"}])
    assert len(run_keys(stated)) == 4


def test_a_new_case_asks_about_arms_that_were_imported_earlier(make_study, add_tables):
    findings = [finding("f2", arm="beta"), finding("f3", arm="beta", case="c2")]
    error = add_tables(make_study(findings=[finding("f1")]), run=cli_error, findings=findings)
    assert "arm 'alpha' has no finding and no run on case 'c2'" in error


def test_a_runs_table_may_describe_implied_runs_but_not_exclude_them(make_study, add_tables):
    study = make_study(findings=[finding("f1")])
    assert "already counts" in add_tables(study, run=cli_error, runs=[EXCLUDED])
    add_tables(study, runs=[RUN | {"status": "timeout", "seconds": 9}])
    assert [(run.status, run.seconds) for run in rows(study, tables.runs)] == [("timeout", 9)]


def test_findings_of_an_excluded_run_never_count(make_study, add_tables):
    study = make_study(runs=[EXCLUDED], findings=[finding("f1")])
    add_tables(study, runs=[RUN], findings=[finding("f2"), finding("f3", excluded_run=True)])
    assert [row.counted for row in rows(study, tables.findings)] == [False, True, False]


def test_a_diff_prefix_is_removed_unless_it_is_a_real_folder(make_study):
    diff = "".join(f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-x\n+y\n" for path in ("a/x.py", "x.py", "src/y.py"))
    cited = [("c1", "a/x.py"), ("c1", "b/src/y.py"), ("c1", "a/other.py"), ("c2", "b\\src\\y.py")]
    study = make_study(
        cases=[{"case": "c1", "diff": diff}, {"case": "c2"}],
        findings=[finding(path, case=case, path=path) for case, path in cited],
    )
    assert [row.path for row in rows(study, tables.findings)] == ["a/x.py", "src/y.py", "a/other.py", "src/y.py"]


def test_a_rating_does_not_travel_through_an_unconfirmed_merge(make_study):
    findings = [finding("f1", concern="k", confirmed=True), finding("f2", concern="k", confirmed=False)]
    assert verdicts(make_study(1, findings=findings, ratings=[rating("f2", "rater-1", S)])) == {
        "f1": "pending",
        "f2": S,
    }


def test_importing_again_does_not_undo_a_matchers_move(make_study, add_tables):
    findings = [finding("f1", concern="k1"), finding("f2", concern="k2")]
    study = make_study(findings=findings)
    with study.write() as connection:
        place(connection, {2: Placement(1)}, log_event(connection, EventKind.MATCHING))
    add_tables(study, findings=findings)
    assert [row.concern_id for row in rows(study, tables.findings)] == [1, 1]


def test_a_new_arms_findings_on_a_rated_case_are_marked_late(make_study, add_tables):
    study = make_study(findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    add_tables(study, findings=[finding("f2", arm="beta"), finding("f3", repetition=2)])
    assert [row.late for row in rows(study, tables.findings)] == [False, True, False]


def test_a_rating_imported_after_its_raters_reveal_is_marked(make_study, add_tables):
    study = make_study(findings=[finding("f1"), finding("f2")])
    with study.write() as connection:
        log_event(connection, EventKind.REVEAL, "lead-1")
    earlier = rating("f2", "lead-1", S, after_reveal=False)
    add_tables(study, ratings=[rating("f1", "lead-1", S), rating("f1", "rater-1", S), earlier])
    assert [row.after_reveal for row in rows(study, tables.ratings)] == [True, False, False]


def test_a_crowded_case_is_refused(make_study, add_tables):
    findings = [finding(f"f{number}") for number in range(limits.FINDINGS_PER_CASE + 1)]
    assert "row 10002: case 'c1' would pass the limit" in add_tables(make_study(), run=cli_error, findings=findings)


@sqlite_only
def test_one_runs_batch_takes_no_more_work_in_a_large_study(make_study):
    def database_steps(size):
        study = make_study(findings=[finding(f"f{number}", case=f"c{number}") for number in range(size)])
        key, steps = {"case": "c1", "arm": "alpha", "repetition": 2}, []
        with study.write() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
            load_batch(connection, Batch(runs=[Run(**key)], findings=[Finding(text="New", **key)]))
        return len(steps)

    assert database_steps(1000) < 1.5 * database_steps(5)


@settings(max_examples=8)
@given(random=st.randoms(use_true_random=False))
def test_neither_row_order_nor_importing_in_turn_changes_the_verdicts(make_study, add_tables, random):
    study = make_study()
    for kind, table in WHOLE.items():
        add_tables(study, **{kind: random.sample(table, len(table))})
    whole = make_study(**WHOLE)
    assert (verdicts(study), run_keys(study)) == (verdicts(whole), run_keys(whole))


@needs_shared
@pytest.mark.parametrize("name", ["aacr", "martian", "slim-compliance", "untidy"])
def test_real_studies_import_once(make_study, name):
    study = make_study()
    assert "Imported" in cli("import", study.folder, SHARED / "data" / name)
    assert "Nothing new" in cli("import", study.folder, SHARED / "data" / name)
