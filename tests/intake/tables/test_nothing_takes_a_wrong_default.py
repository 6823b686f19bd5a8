import pytest

from reviewbench.intake.tables.table_files import read_tables
from reviewbench.support.errors import UserError
from tests.intake.tables.reading import FORMATS, read, saved, workbook, written

RUN = {"case": "c", "arm": "a"}
CLAIM = RUN | {"text": "t"}


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("columns", "status"),
    [
        ({"success": 0}, "failed"),
        ({"Succeeded": False}, "failed"),
        ({"is_ok": "No"}, "failed"),
        ({"timed_out": 1}, "timeout"),
        ({"success": False, "timedOut": True, "error": "Killed"}, "timeout"),
        ({"error": "HTTP 500"}, "failed"),
        ({"error_message": "HTTP 500"}, "failed"),
        ({"is_error": True}, "failed"),
        ({"failed": 1, "exit_code": 2}, "failed"),
        ({"success": 1, "timed_out": 0, "error": "NA", "exit_code": 0}, "completed"),
        ({"timeout": 600, "errors": 3, "result": "2 findings", "error": "false"}, "completed"),
        ({"status": "completed", "error": "Retried once", "exit_code": 1}, "completed"),
    ],
)
def test_a_run_with_no_status_takes_it_from_what_its_row_says(columns, status, suffix):
    [run] = read("runs", written([RUN | columns], suffix), suffix)
    assert run.get("status", "completed") == status


@pytest.mark.parametrize(
    "columns", [{"exit_code": 1}, {"success": "partly"}, {"outcome": "Timed out"}, {"exclusion_reason": "Outage"}]
)
def test_a_run_that_may_have_failed_needs_a_status(columns):
    with pytest.raises(UserError, match=f"row 2: '{next(iter(columns))}' is .*Give it a 'status'"):
        read("runs", written([RUN | columns], "csv"))


WHOLE = "case,arm,text,path,published\nc,a,one,a.py,false\nc,a,two,b.py,false\n"


@pytest.mark.parametrize("length", range(WHOLE.index("c,a,two") + 1, len(WHOLE) - 1))
def test_a_file_cut_off_in_its_last_row_never_takes_a_default(length):
    try:
        assert read("findings", WHOLE[:length]) == read("findings", WHOLE)
    except UserError as error:
        assert "row 3" in str(error)


def test_short_rows_are_whole_where_they_are_the_files_habit():
    assert len(read("findings", "case,arm,text,path\nc,a,one\nc,a,two,b.py\nc,a,three\n")) == 3
    assert len(read("findings", "case,arm,text,path\nc,a,one,\nc,a,two,b.py\nc,a,three,")) == 3
    with pytest.raises(UserError, match="row 3: the file seems to be cut off"):
        read("findings", "case,arm,text,path\nc,a,one,a.py\nc,a,tw\n")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"line": "12-15"}, {"line": 12, "end_line": 15}),
        ({"line": "L12"}, {"line": 12}),
        ({"line": "L12–L15", "end_line": "L15"}, {"line": 12, "end_line": 15}),
        ({"line": "Lines 12 to 15"}, {"line": 12, "end_line": 15}),
        ({"path": "a.py:12"}, {"path": "a.py", "line": 12}),
        ({"path": "a.py:12:5", "line": 12}, {"path": "a.py", "line": 12}),
        ({"path": "a.py:12", "line": "NA"}, {"path": "a.py", "line": 12}),
        ({"path": "C:\\x\\a.py:12-15"}, {"path": "C:/x/a.py", "line": 12, "end_line": 15}),
        ({"path": "a.py#L12-L15"}, {"path": "a.py", "line": 12, "end_line": 15}),
        ({"path": "a.py (line 12)"}, {"path": "a.py", "line": 12}),
        ({"path": "docs/issue#12"}, {"path": "docs/issue#12"}),
        ({"path": "cache L2"}, {"path": "cache L2"}),
    ],
)
def test_places_are_read_as_meant(given, meant):
    assert read("findings", written([CLAIM | given], "csv")) == [CLAIM | meant]
    reference = {"case": "c", "reference": "r", "text": "t"}
    assert read("references", written([reference | given], "json"), "json") == [reference | meant]


def test_two_different_lines_for_one_place_are_refused():
    with pytest.raises(UserError, match="row 2: 'path' gives line 12, but 'line' is 30"):
        read("findings", "case,arm,text,path,line\nc,a,t,a.py:12,30\n")


def test_json_copied_from_markdown_is_read():
    assert read("findings", '```json\r\n[{"case": "c", "arm": "a", "text": "t"}]\r\n```\r\n', "json") == [CLAIM]


def test_a_merged_value_fills_its_rows_and_makes_no_row():
    rows = [["March"], ["case", "arm", "text", "published"], ["c", "a", "one", False], [None, None, "two"], []]
    book = workbook(Findings=[*rows, ["d", "a", "three"]])
    for cells in ("A1:D1", "A3:A5", "B3:B5", "C4:C5", "D3:D5"):
        book["Findings"].merge_cells(cells)
    found = [(row["case"], row["text"], row.get("published")) for row in read("findings", saved(book), "xlsx")]
    assert found == [("c", "one", False), ("c", "two", False), ("d", "three", None)]


def test_every_unread_sheet_is_named_with_the_reason():
    table = [["case", "arm", "text"], ["c", "a", "t"]]
    others = {"More": table, "Old": table, "Runs": [["case", "arm"]], "Bot": [["case", "arm", "comment"]], "Empty": []}
    book = workbook(findings=table, **others)
    book["Old"].sheet_state = "hidden"
    notes = read_tables([("findings", "all.xlsx", saved(book))]).notes
    assert [note.removeprefix("all.xlsx: the sheet ").split(". ")[0] for note in notes] == [
        "'More' is not read, because 'findings' is taken as the table",
        "'Runs' is not read, because it holds runs",
        "'Bot' is not read, because it has no column 'text'.",
        "'Old' is not read, because it is hidden.",
    ]
