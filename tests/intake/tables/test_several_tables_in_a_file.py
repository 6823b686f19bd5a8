import io
import zipfile

import pytest
from openpyxl import Workbook

from reviewbench.export.delivery import zipped
from reviewbench.intake.table_sources import read_export_archive, read_source
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from tests.support import S, cli, cli_error, cli_json, finding, rating

FINDINGS = [["case", "arm", "text"], ["c1", "alpha", "A leak."]]
RUNS = [["case", "arm", "status"], ["c1", "alpha", "completed"], ["c1", "omega", "failed"]]
REFERENCES = [["case", "reference", "text"], ["c1", "r1", "A leak."]]


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sizes(batch):
    return len(batch.findings), len(batch.runs), len(batch.references)


@pytest.mark.parametrize(("name", "title"), [("results.xlsx", "Findings"), ("findings.xlsx", "Export")])
def test_each_sheet_that_is_named_after_a_kind_is_read(tmp_path, name, title):
    path = workbook(tmp_path / name, Runs=RUNS, references=REFERENCES, **{title: FINDINGS})
    batch = read_source(path, None, {})
    assert (sizes(batch), batch.notes) == ((1, 2, 1), [])
    assert batch.runs[1].source == f"{path}, sheet 'Runs', row 3"
    assert sizes(read_source(path, "findings", {})) == (1, 0, 0)


def test_runs_are_not_taken_without_a_sheet_that_may_be_their_findings(tmp_path):
    with pytest.raises(UserError, match='add kind="KIND"'):
        read_source(workbook(tmp_path / "results.xlsx", Export=FINDINGS, Runs=RUNS), None, {})


def test_a_file_of_its_own_wins_over_a_sheet(tmp_path):
    workbook(tmp_path / "findings.xlsx", Findings=FINDINGS, Runs=RUNS, References=REFERENCES)
    (tmp_path / "runs.csv").write_text("case,arm\nc1,alpha\n")
    batch = read_source(tmp_path, None, {})
    assert sizes(batch) == (1, 1, 1) and "'Runs' is not read" in batch.notes[0]


@pytest.mark.parametrize("folder", ["", "private/", "private\\", "評価\u3000結果/", "at 9.41\u202fAM/"])
def test_a_private_exports_zip_gives_the_same_report(make_study, tmp_path, folder):
    study = make_study(1, findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    files = {folder + name: content for name, content in Study(study).export_files(private=True).items()}
    strays = ["__MACOSX/private/._cases.csv", f"{folder}Icon\r", f"{folder}.ipynb_checkpoints/cases.csv"]
    (tmp_path / "private.zip").write_bytes(zipped(files | dict.fromkeys(strays, b"")))
    copy = make_study()
    cli("import", copy.folder, tmp_path / "private.zip")
    assert cli_json("report", copy.folder) == cli_json("report", study.folder)


@pytest.mark.parametrize("name", ["cases.csv", "runs.csv", "ratings.csv", "rubric-scores.jsonl"])
def test_a_private_export_that_has_lost_a_file_is_refused(make_study, tmp_path, name):
    files = Study(make_study(1, findings=[finding("f1")])).export_files(private=True)
    del files[name]
    (tmp_path / "private.zip").write_bytes(zipped(files))
    copy = make_study()
    assert f"lacks {name}" in cli_error("import", copy.folder, tmp_path / "private.zip")
    assert cli_json("status", copy.folder)["cases"] == 0


def test_a_holdout_stays_seen_in_a_study_that_keeps_its_own_protocol(make_study, tmp_path):
    study = make_study(1, cases=[{"case": "c1", "split": "holdout"}], findings=[finding("f1")])
    cli("report", study.folder)
    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study(1, "[adoption]")
    assert "only its reveals" in cli("import", copy.folder, tmp_path / "private")
    assert "holdout_used" in [caveat["code"] for caveat in cli_json("report", copy.folder)["validity"]]
    for again in (copy, study):
        assert "only its reveals" not in cli("import", again.folder, tmp_path / "private")


EXPORT = {"study.toml": b"", "audit-log.jsonl": b"", "findings.csv": b"case,arm,text\nc1,alpha,A leak.\n"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"case,arm", "not a readable zip"),
        (zipped({"worksheet.csv": b""}), "not a private export"),
        (zipped(EXPORT | {"../runs.csv": b""}), "named '../runs.csv'"),
        (zipped(EXPORT | {"/runs.csv": b""}), "named '/runs.csv'"),
        (zipped(EXPORT | {"older/runs.csv": b""}), "one folder"),
        (zipped({f"{number}.csv": b"" for number in range(101)}), "the limit is 100"),
        (zipped(EXPORT | {"runs.csv": b"case\nc1\n"}), "private.zip/runs.csv, row 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_is_no_export_is_refused(content, cause):
    with pytest.raises(UserError, match=cause):
        read_export_archive(content, "private.zip")


def test_a_zip_that_is_too_large_or_damaged_is_refused(monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in EXPORT.items():
            archive.writestr(name, content)
    with pytest.raises(UserError, match="damaged"):
        read_export_archive(buffer.getvalue().replace(b"A leak", b"A look"), "private.zip")
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", limits.MEGABYTE)
    with pytest.raises(UserError, match=r"unpacked.*the limit is 1 MB"):
        read_export_archive(zipped(EXPORT | {"runs.csv": bytes(limits.MEGABYTE)}), "private.zip")
