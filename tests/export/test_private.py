import itertools
import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from reviewbench.analysis.study_report import build_report
from reviewbench.concerns.editing.splitting import split_wording
from reviewbench.domain.records import TABLE_KINDS
from reviewbench.export.sanitized_export import sanitized_files
from reviewbench.report.html_report import html_report
from reviewbench.store.tables import findings as findings_table
from tests.analysis.studies import generated_tables
from tests.runner.support import Repository
from tests.support import S, U, X, cli, cli_error, cli_json, finding, rating, read_csv

AWKWARD = ['a, "b"\nc', "é 主 ⚠️", "=1+1", "'=1+1", "  @SUM(A1)", "-2", "'tis", "007", "NA", "\tx", "a\r\nb", "a;b;c|d"]


@pytest.fixture
def restore(tmp_path):
    """Export a study privately, import that into a new one, and return both folders."""
    numbers = itertools.count()

    def carry(folder):
        exported, copy = (tmp_path / f"{name}-{next(numbers)}" for name in ("private", "copy"))
        cli("export", folder, exported, "--private")
        cli("init", copy)
        cli("import", copy, exported)
        return exported, copy

    return carry


def test_a_restored_study_gives_the_same_report_however_often_it_was_read(make_study, restore):
    tables = generated_tables(arms=3)
    tables["cases"] = [row | {"split": ("tuning", "holdout")[at % 2]} for at, row in enumerate(tables["cases"])]
    study = make_study(protocol='baseline = "reviewer-01"\n[adoption]\nmin_precision = 0.5', **tables)
    before = cli_json("report", study.folder)
    cli("dedup", study.folder)
    report = cli_json("report", study.folder)
    assert report["arms"] == before["arms"]

    exported, copy = restore(study.folder)
    again, second_copy = restore(copy)
    for folder in (study.folder, copy, copy, second_copy):
        assert cli_json("report", folder) == report
    for kind in TABLE_KINDS:
        assert read_csv(again / f"{kind}.csv") == read_csv(exported / f"{kind}.csv")


def test_an_amendment_after_a_reveal_stays_marked_in_the_restored_study(make_study, restore):
    study = make_study(cases=[{"case": "c1", "split": "holdout"}], findings=[finding("f1")])
    cli("report", study.folder)
    (study.folder / "study.toml").write_text("[adoption]")
    codes = {caveat["code"] for caveat in cli_json("report", restore(study.folder)[1])["validity"]}
    assert codes >= {"rule_after_reveal", "holdout_used"}


def test_a_split_finding_counts_as_its_parts_in_the_study_and_in_its_export(make_study, restore):
    study = make_study(1, findings=[finding("f1", "Two claims in one")], ratings=[rating("f1", "rater-1", S)])
    cli("dedup", study.folder)
    with study.write() as connection:
        split_wording(connection, connection.scalar(select(findings_table.c.key)), ["One", "Another"], "rater-1")
    report = cli_json("report", study.folder)
    assert report["arms"]["alpha"]["published"] == {"findings": 1, S: 0, U: 0, X: 0, "pending": 2}
    exported, copy = restore(study.folder)
    assert cli_json("report", copy) == report
    assert [row["rater"] for row in read_csv(exported / "every-answer.csv")] == ["rater-1"]


def test_awkward_text_runs_as_no_formula_and_imports_back_unchanged(make_study, restore):
    findings = [finding(f"={at}", text, arm="+arm") for at, text in enumerate(AWKWARD)]
    study = make_study(findings=findings, ratings=[rating("=0", "@rater", S, evidence="=cmd|x")])
    exported, copy = restore(study.folder)
    for path in exported.glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        assert not [cell for row in read_csv(path) for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    texts = [[row["text"] for row in cli_json("report", each)["coverage"]["concerns"]] for each in (study.folder, copy)]
    assert texts[0] == texts[1]
    assert {"=1+1", "'=1+1", "é 主 ⚠️", 'a, "b"\nc'} <= set(texts[1])


def test_an_open_disagreement_is_exported_whole_and_as_pending(make_study, tmp_path):
    study = make_study(findings=[finding("f1")], ratings=[rating("f1", "rater-1", S), rating("f1", "rater-2", U)])
    cli("export", study.folder, tmp_path / "private", "--private")
    cli("export", study.folder, tmp_path / "public")
    for folder in ("private", "public"):
        assert sorted(row["verdict"] for row in read_csv(tmp_path / folder / "ratings.csv")) == [S, U]
    assert [row["verdict"] for row in read_csv(tmp_path / "public" / "concerns.csv")] == ["pending"]


def test_an_export_overwrites_only_its_own_kind_and_private_files_stay_out_of_a_public_folder(make_study, tmp_path):
    study, public, private = make_study(findings=[finding("f1")]), tmp_path / "public", tmp_path / "private"
    for _ in range(2):
        cli("export", study.folder, public)
        cli("export", study.folder, private, "--private")
    own_tables = study.folder.with_name(f"{study.folder.name}-tables")
    for target in (
        [study.folder],
        [study.folder, "--private"],
        [own_tables, "--private"],
        [private],
        [public, "--private"],
    ):
        assert "already holds" in cli_error("export", study.folder, *target)
    assert "for publishing" in cli_error("export", study.folder, public / "inner", "--private")
    assert "for publishing" in cli_error("report", study.folder, "--html", public / "report.html")


@st.composite
def untidy_tables(draw):
    keys = st.tuples(
        st.sampled_from(["c1", "=c2", "007", "c4", "c5", "c6"]), st.sampled_from(["a", "NA", "-b"]), st.integers(1, 2)
    )
    amounts = st.none() | st.floats(0, 1e6) | st.just(0)
    runs = [
        dict(zip(("case", "arm", "repetition"), key, strict=True))
        | draw(st.fixed_dictionaries({
            "status": st.sampled_from(["completed", "completed", "failed", "excluded"]),
            "seconds": amounts, "cost_usd": amounts, "drift": st.none() | st.floats(-1e6, 1e6),
        }))
        for key in draw(st.lists(keys, min_size=1, max_size=20, unique=True))
    ]  # fmt: skip
    references = [
        {"case": case, "reference": "r", "text": "A defect", "severity": "high"}
        for case in sorted({run["case"] for run in runs})[::2]
    ]
    findings, ratings, matches = [], [], []
    for at, run in enumerate(draw(st.lists(st.sampled_from(runs), max_size=14))):
        name = f"f{at}"
        findings.append(
            {column: run[column] for column in ("case", "arm", "repetition")}
            | {
                "finding": name,
                "text": draw(st.sampled_from(AWKWARD)),
                "concern": draw(st.sampled_from(["", "x", "y"])),
            }
            | {"published": draw(st.booleans()), "confirmed": draw(st.booleans())}
        )
        for rater in draw(st.lists(st.sampled_from(["rater-1", "rater-2", "rater-3"]), unique=True)):
            ratings.append(
                rating(name, rater, draw(st.sampled_from([S, U, X])), seconds=draw(amounts), severity="high")
            )
        if any(each["case"] == run["case"] for each in references) and draw(st.integers(0, 3)):
            matches.append({"finding": name, "reference": draw(st.sampled_from(["", "r"]))})
    tables = {"runs": runs, "references": references, "findings": findings, "ratings": ratings, "matches": matches}
    return {kind: rows for kind, rows in tables.items() if rows}


@settings(max_examples=12, phases=[Phase.generate])  # Shrinking a whole study takes minutes.
@given(untidy_tables())
def test_any_study_can_be_shown_and_gives_the_same_report_after_a_private_export(make_study, restore, tables):
    rule = "[adoption]\nmin_precision = 0.5\nmax_median_seconds = 9\n"
    rule += "max_rater_seconds_per_case = 9\nmax_cost_per_1000_reviews = 9"
    study = make_study(protocol=f'baseline = "{tables["runs"][0]["arm"]}"\n{rule}', **tables)
    assert cli_json("report", restore(study.folder)[1]) == cli_json("report", study.folder)
    assert not re.search(r"\b(nan|inf)\b", html_report(build_report(study), "study"))
    assert sanitized_files(study)


def test_git_ignores_a_private_export_and_not_a_sanitized_one(make_study, tmp_path):
    study, repository = make_study(findings=[finding("f1")]), Repository(tmp_path / "repository")
    for _ in range(2):
        cli("export", study.folder, repository.folder / "private", "--private")
    cli("export", study.folder, repository.folder / "public")
    assert repository.git("status", "--short") == "?? public/\n"
