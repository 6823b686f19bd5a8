import pytest
from sqlalchemy.exc import IntegrityError

from reviewbench.domain.vocabulary import Role
from reviewbench.store import tables
from reviewbench.study import Study
from tests.intake.loading.stored import rows
from tests.rating.simulated import Rater
from tests.support import S, U, cli, cli_error, cli_json, finding, rating

STORED = [table for name, table in tables.metadata.tables.items() if name not in ("events", "study")]


def stored(study):
    return {table.name: [tuple(row) for row in rows(study, table)] for table in STORED if "id" in table.c}


@pytest.fixture
def two_imports(make_study, add_tables):
    study = make_study(1, findings=[finding("f1", "The cache is never cleared.")])
    add_tables(study, findings=[finding("f2", "Totals overflow on large carts.", arm="omega")])
    return study


def test_taking_back_leaves_the_study_as_it_was(make_study, add_tables, tmp_path):
    study = make_study(1, findings=[finding("f1", "The cache is never cleared.")])
    cli("dedup", study.folder)
    before = stored(study)
    mistake = {
        "cases": [{"case": "c1"}, {"case": "c2"}],
        "references": [{"case": "c2", "reference": "r1", "text": "A leak."}],
        "findings": [
            finding("f2", "The cache is never cleared.", arm="omega"),
            finding("f3", arm="omega", case="c2"),
            finding("f4", arm="omega", case="c2", concern="k1"),
        ],
        "matches": [{"finding": "f4", "reference": "r1"}],
    }
    add_tables(study, "--silence", "clean", **mistake)
    output = tmp_path / "linter.json"
    output.write_text('{"findings": []}')
    cli("import", study.folder, output, "--arm", "linter", "--case", "c2")
    cli("dedup", study.folder)

    assert "import 3 builds on it" in cli_error("take-back", study.folder, 2, "--yes")
    assert "Took back import 3: 1 run." in cli("take-back", study.folder, 3, "--yes")
    cli("take-back", study.folder, 2, "--yes")
    after = stored(study)
    assert [name for name in before if before[name] != after[name]] == []
    assert cli("take-back", study.folder).startswith("Import 1: 1 case, 1 run, 1 finding (command line")
    assert "taken back already" in cli_error("take-back", study.folder, 2, "--yes")
    assert "command line: took back import 3  1 run" in cli("log", study.folder)

    add_tables(study, "--silence", "clean", **mistake)
    assert [past.number for past in Study(study).imports()] == [4, 1]
    with pytest.raises(IntegrityError, match="append-only"), study.write() as connection:
        connection.execute(tables.matches.delete())


def test_the_wording_that_stays_becomes_the_card(make_study, add_tables):
    study = make_study(1, cases=[{"case": "c1"}])
    add_tables(study, findings=[finding("f1", "The opened file is never closed, so its handle leaks.")])
    add_tables(study, findings=[finding("f2", "The opened file is never closed and its handle leaks.", arm="omega")])
    cli("dedup", study.folder)
    (card,) = [row for row in rows(study, tables.findings) if row.confirmed]
    cli("take-back", study.folder, card.id + 1, "--yes")
    assert len(Rater(study, "rater-1").rate_all(U)) == 1
    assert cli_json("status", study.folder)["verdicts"][U] == 1


def test_the_command_asks_first(two_imports):
    before = stored(two_imports)
    assert "Aborted" in cli_error("take-back", two_imports.folder, 2)
    assert stored(two_imports) == before


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        ("rated", "someone has rated"),
        ("dealt", "a rater has it open"),
        ("revealed", "results have been revealed"),
        ("described", "import 3 has changed its rows"),
        ("ratings imported", "someone has rated"),
    ],
)
def test_work_and_seen_results_are_never_taken_back(two_imports, add_tables, event, reason):
    study = two_imports
    cli("dedup", study.folder)
    {
        "rated": lambda: Rater(study, "rater-1").rate_all(U),
        "dealt": lambda: Rater(study, "rater-1").deck(),
        "revealed": lambda: Study(study).reveal(),
        "described": lambda: add_tables(study, runs=[{"case": "c1", "arm": "omega", "seconds": 3}]),
        "ratings imported": lambda: add_tables(study, ratings=[rating("f2", "rater-1", S)]),
    }[event]()
    before = stored(study)
    assert reason in cli_error("take-back", study.folder, 2, "--yes")
    if event in ("described", "ratings imported"):
        assert "cannot be taken back" in cli_error("take-back", study.folder, 3, "--yes")
    assert stored(study) == before


def test_a_lead_who_revealed_earlier_cannot_drop_a_later_import(two_imports, add_tables):
    Rater(two_imports, "lead-1", Role.LEAD)
    Study(two_imports, "lead-1", in_app=True).reveal()
    add_tables(two_imports, runs=[{"case": "c1", "arm": "omega", "repetition": 2, "status": "failed"}])
    assert "results have been revealed" in cli_error("take-back", two_imports.folder, 3, "--yes")


@pytest.mark.parametrize(
    ("changes", "is_warned"),
    [
        ({"text": "The cache is never emptied."}, True),
        ({"text": "Stale entries are served."}, True),
        ({"line": 9}, True),
        ({"text": "Totals overflow.", "line": 9}, False),
        ({"arm": "omega"}, False),
    ],
)
def test_a_row_that_looks_like_a_correction_is_warned_of(make_study, add_tables, changes, is_warned):
    row = {"case": "c1", "arm": "alpha", "text": "The cache is never cleared.", "path": "a.py", "line": 3}
    said = add_tables(make_study(findings=[row]), findings=[row | changes])
    assert ("1 new finding looks like a correction" in said) == is_warned
    assert "correction" not in add_tables(make_study(findings=[row]), findings=[row, row | changes])


def test_a_reference_under_a_new_id_is_warned_of(make_study, add_tables):
    row = {"case": "c1", "reference": "r1", "text": "The cache is never cleared."}
    assert "1 new reference looks" in add_tables(make_study(references=[row]), references=[row | {"reference": "r2"}])
