import io
import zipfile
from datetime import date

import pytest

from reviewbench.intake.tables.table_files import kind_of, read_folder, read_tables
from reviewbench.support.errors import UserError
from tests.intake.tables.reading import FORMATS, read, saved, workbook, written

RUNS = "case,arm,status,seconds,cost_usd\n007,NA,failed,1204.5,0.38\n"
RUN = {"case": "007", "arm": "NA", "status": "failed", "seconds": 1204.5, "cost_usd": 0.38}
CLAIM = {"case": "c", "arm": "a", "text": "t"}
TABLES = {
    "cases": {"case": "007", "title": "Café", "family": "f", "split": "holdout", "clean": True},
    "references": {"case": "007", "reference": "1.10", "text": "A, b", "severity": "high", "line": 3},
    "runs": RUN,
    "findings": CLAIM | {"text": 'A "b",\nc é 主 ⚠️', "repetition": 2, "published": False, "concern": "01"},
    "matches": {"finding": "f1", "reference": "r1"},
    "ratings": {"finding": "f1", "rater": "rater-1", "verdict": "unresolved", "round": "tiebreak", "seconds": 1.234},
}


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_reads_alike_in_every_format(kind, suffix):
    assert read(kind, written([TABLES[kind]], suffix), suffix) == [TABLES[kind]]


@pytest.mark.parametrize(
    "content",
    [
        *(RUNS.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        RUNS.replace("\n", "\r\n"),
        RUNS.replace("\n", "\r"),
        RUNS.replace("\n", ",\n"),
        RUNS.replace("0.38", "0.38,"),
        RUNS.replace(",", ", "),
        RUNS.replace(",", "\t"),
        "sep=;\n" + RUNS.replace(",", ";").replace(".", ","),
        "Runs, March\n\n,,,\n" + RUNS + "\n,,,,\n",
        "#TYPE System.Management.Automation.PSCustomObject\n" + RUNS,
        f"```csv\n{RUNS}```\n",
        RUNS + RUNS.splitlines()[0],
        ' Case ,ARM,Status,Seconds,Cost (USD)\n007 ,NA,Failed ,"1,204.50",$0.38\n',
        "case;arm;status;seconds;costUsd\n007;NA;FAILED;1.204,5;0,38 $\n",
        "case;arm;status;seconds;cost_usd\n007;NA;failed;1\u00a0204,5;3,8E-01\n",
        ",case,arm,status,seconds,cost_usd\n0,007,NA,failed,1204.5,.38\n",
    ],
)
def test_an_untidy_file_gives_the_clean_result(content):
    assert read("runs", content) == [RUN]


def test_flags_paths_and_lines_as_people_type_them():
    table = "case,arm,text,Published,path,line,End Line\nc,a,t,No,.\\src\\x.py,3.0,1.2E+03\nc,a,t,Yes,,NA,0\n"
    assert read("findings", table) == [
        CLAIM | {"published": False, "path": "src/x.py", "line": 3, "end_line": 1200},
        CLAIM,
    ]


def test_na_in_a_label_means_none():
    assert read("ratings", "finding,rater,verdict,category\nf,r,Unsupported ,NA\n") == [
        {"finding": "f", "rater": "r", "verdict": "unsupported"}
    ]


def test_other_numeric_columns_of_runs_are_metrics():
    batch = read_tables([("runs", "runs.csv", b"case,arm,Tool Calls,errors,note\nc,a,12,0,hm\nd,a,n/a,1,so\n")])
    assert [run.metrics for run in batch.runs] == [{"errors": 0, "tool_calls": 12}, {"errors": 1}]
    assert batch.notes == ["runs.csv: ignored the columns note."]


@pytest.mark.parametrize(
    ("table", "seconds"),
    [
        ("case,arm,seconds\nc,a,1.204", 1.204),
        ("case;arm;seconds\nc;a;1,204", 1.204),
        ("case;arm;seconds;cost_usd\nc;a;1.204;0,38", 1204),
        ("case;arm;seconds;cost_usd\nc;a;1.204;0.38", 1.204),
        ('case,arm,seconds,cost_usd\nc,a,"1,204",0.38', 1204),
    ],
)
def test_the_rest_of_the_table_settles_a_thousands_separator(table, seconds):
    assert read("runs", table)[0]["seconds"] == seconds


@pytest.mark.parametrize("suffix", ["json", "xlsx"])
def test_a_typed_number_is_not_reread_because_another_cell_has_a_comma(suffix):
    row = {"case": "c", "arm": "a", "seconds": 110.759, "cost_usd": "0,38"}
    assert read("runs", written([row], suffix), suffix) == [row | {"cost_usd": 0.38}]


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("runs", "", "it is empty"),
        ("runs", "case,arm\nc,é\n".encode("cp1252"), "line 2: the text's encoding"),
        ("runs", "case,tool\nc,a\n", "row 1: the column 'arm' is missing"),
        ("runs", "case_id,arm\nc,a\n", "Did you mean 'case'"),
        ("runs", "case,arm,Arm\nc,a,b\n", "both named 'arm'"),
        ("runs", "case,arm,stauts\nc,a,failed\n", "Did you mean 'status'"),
        ("runs", "case,arm,run_status\nc,a,failed\n", "Did you mean 'status'"),
        ("runs", "case,arm,rep\nc,a,2\n", "Did you mean 'repetition'"),
        ("runs", "case,arm,status\nc,a,crashed\n", "row 2: 'status' is 'crashed'"),
        ("runs", "case,arm,repetition\nc,a,NA\n", "row 2: 'repetition'"),
        ("runs", "case,arm,seconds\nc,a,-1\n", "row 2: 'seconds'"),
        ("runs", "case,arm,seconds\nc,a,10 20\n", "row 2: 'seconds'"),
        ("runs", "case,arm,cost_usd\nc,a,€0.38\n", "row 2: 'cost_usd'"),
        ("runs", 'case,arm,seconds\nc,a,"1,204"\n', "could be 1204 or 1.204"),
        ("runs", "case;arm;seconds\nc;a;1.204\n", "could be 1204 or 1.204"),
        ("runs", 'case,arm,seconds,cost_usd\nc,a,110.759,"0,38"\n', "could be 110759 or 110.759"),
        ("runs", "case,arm,calls\nc,a,1\nd,a,2\ne,a,3x\n", "row 4: 'calls' is '3x'"),
        ("findings", "case,arm,text,is_published\nc,a,t,no\n", "Did you mean 'published'"),
        ("findings", "case,arm,text\nc,a,\n", "row 2: 'text' is required"),
        ("findings", 'case,arm,text\nc,a,t\nc,a,"open\nc,a,t\n', "row 3: a quoted cell"),
        ("findings", "case,arm,text\nc,a,one, two\n", "row 2: 'two' stands beyond"),
        ("findings", "case,arm,text,path\nc,a,one, two,\nc,a,t,x.py\n", "row 2: it has 5 cells"),
        ("findings", "case,arm,text\nc,a,#NAME?\n", "row 2: 'text' is #NAME"),
        ("findings", "case,arm,text\n1.23457E+11,a,t\n", "shortened the id"),
        ("findings", "case,arm,text,concern\nc,a,t,NA\nc,a,u,NA\n", "row 2: 'concern' is 'NA'"),
        ("findings", "case,arm,text,line,end_line\nc,a,t,9,3\n", "comes before"),
        ("findings", "case,arm,text\nc,a," + "x" * 100_001, "at most 100000"),
        ("matches", "finding,golden\nf,r1\n", "no 'reference' column"),
        ("cases", "case" + ",x" * 1000, "limit is 1,000"),
        ("cases", "case\nc" + "\n" * 2**20, "limit of 1,048,576 rows"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_doubtful_file_is_refused_with_its_cause(kind, content, message):
    with pytest.raises(UserError, match=f"^{kind}.csv.*{message}"):
        read(kind, content)


def test_json_keeps_ids_as_written_and_takes_nan_for_empty():
    document = '{"findings": [{"case": 1.10, "arm": "a", "text": "t", "concern": NaN, "line": null}]}'
    assert read("findings", document, "json") == [CLAIM | {"case": "1.10"}]


def test_a_nested_json_column_is_reported_as_ignored():
    batch = read_tables([("runs", "runs.json", b'[{"case": "c", "arm": "a", "usage": {"tokens": 3}}]')])
    assert batch.notes == ["runs.json: ignored the columns usage."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" ", "it is empty"),
        ('[{"case": "c"},\n]', "line 2: not valid JSON"),
        ('[{"case": "c", "case": "d"}]', "same key twice"),
        ('[{"case": "c"}, 3]', "row 2: expected an object"),
        ('{"case": {"0": "c"}}', "must be a single value"),
        ('[{"case": "\\ud800"}]', "row 1: 'case'"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json_is_refused(content, message):
    with pytest.raises(UserError, match=message):
        read("cases", content, "json")


def edited(book, old, new):
    """A workbook with XML that openpyxl would not write."""
    source, file = zipfile.ZipFile(io.BytesIO(saved(book))), io.BytesIO()
    assert old in source.read("xl/worksheets/sheet1.xml")
    with zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_a_workbook_is_read_as_it_is_shown():
    book = workbook(Notes=[["Read me"]], Data=[["March"], [], ["case", "arm", "text"], [7, "a", "one_x000D_\ntwo"]])
    book["Data"]["A4"].number_format = "000"
    assert read("findings", saved(book), "xlsx") == [{"case": "007", "arm": "a", "text": "one\r\ntwo"}]


def test_the_sheet_named_after_the_table_is_chosen():
    sheets = {"Old": [["case"], ["c1"]], "Cases": [["case"], ["c2"]]}
    assert read("cases", saved(workbook(**sheets)), "xlsx") == [{"case": "c2"}]
    with pytest.raises(UserError, match="could each be the table"):
        read("cases", saved(workbook(Old=sheets["Old"], New=sheets["Cases"])), "xlsx")


def test_a_formula_gives_its_saved_result_and_is_refused_without_one():
    book = workbook(Runs=[["case", "arm", "cost_usd"], ["c", "a", 1], ["d", "a", "=1+1"]])
    with pytest.raises(UserError, match="row 3: 'cost_usd' is a formula with no saved result"):
        read("runs", saved(book), "xlsx")
    calculated = edited(book, b"<f>1+1</f>", b"<v>2</v><f>1+1</f>")
    assert [run["cost_usd"] for run in read("runs", calculated, "xlsx")] == [1, 2]


def test_an_id_that_became_a_date_is_refused():
    with pytest.raises(UserError, match="row 2: the spreadsheet holds 'case' as a date"):
        read("cases", saved(workbook(Cases=[["case"], [date(2026, 3, 1)]])), "xlsx")


def test_a_sheet_that_understates_its_size_loses_no_row():
    assert len(read("cases", edited(workbook(Cases=[["case"], ["c"], ["d"]]), b"A1:A3", b"A1:A2"), "xlsx")) == 2


def test_a_folder_names_the_files_that_it_did_not_read(tmp_path):
    (tmp_path / "ratings.xls").write_text("x")
    with pytest.raises(UserError, match=r"holds no table.*ratings\.xls is not read"):
        read_folder(tmp_path)
    (tmp_path / "Runs.CSV").write_text(RUNS)
    (tmp_path / "LICENSE").write_text("x")
    batch = read_folder(tmp_path)
    assert (len(batch.runs), len(batch.notes)) == (1, 1)
    assert kind_of("~$runs.xlsx") is None
    (tmp_path / "runs.tsv").write_text(RUNS)
    with pytest.raises(UserError, match="both runs tables"):
        read_folder(tmp_path)
