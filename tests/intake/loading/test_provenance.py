import json

import pytest
from sqlalchemy import event

from reviewbench.intake.importing import import_batch
from reviewbench.intake.table_sources import read_source
from reviewbench.store import tables
from tests.intake.loading.stored import everything, rows
from tests.support import cli, cli_error, finding, write_tables

PROTOCOL = 'raters = 3\nbaseline = "alpha"\n'
INVITE = {"at": 1.5, "kind": "invite", "actor": None, "after_reveal": False, "detail": {"person": "rater-1"}}


@pytest.fixture
def export(tmp_path):
    folder = write_tables(tmp_path / "export", cases=[{"case": "c1"}])
    (folder / "study.toml").write_text(PROTOCOL)
    (folder / "audit-log.jsonl").write_text(json.dumps(INVITE))
    return folder


def test_a_new_study_takes_the_protocol_and_the_log_once(make_study, export):
    study = make_study()
    for _ in range(2):
        assert "Took the export's" in cli("import", study.folder, export)
    assert (study.folder / "study.toml").read_text() == PROTOCOL
    assert study.protocol.raters == 3
    assert [row.kind for row in rows(study, tables.events)] == ["invite", "import", "import_contents"]


@pytest.mark.parametrize("own", [{"protocol": "seed = 4"}, {"findings": [finding("f1")]}])
def test_a_study_with_a_protocol_or_runs_keeps_its_own(make_study, export, own):
    study = make_study(**own)
    assert "Kept this study's own" in cli("import", study.folder, export)
    assert study.protocol.raters == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("audit-log.jsonl", "[]"),
        ("audit-log.jsonl", json.dumps(INVITE | {"at": 1.7e12})),
        ("study.toml", "rater = 1"),
        ("matches.csv", "finding\nnobody"),
    ],
)
def test_a_damaged_export_changes_nothing(make_study, export, name, content):
    study = make_study()
    (export / name).write_text(content)
    assert name in cli_error("import", study.folder, export)
    assert not any(everything(study).values())
    assert (study.folder / "study.toml").read_text() == "raters = 2\n"


def test_a_commit_that_fails_puts_the_protocol_file_back(make_study, export):
    def fail(_):
        raise OSError("No space left on device")

    study = make_study()
    event.listen(study.engine, "commit", fail)
    with pytest.raises(OSError, match="No space"):
        import_batch(study, read_source(export, None, {}))
    assert (study.folder / "study.toml").read_text() == "raters = 2\n"


def test_a_time_in_milliseconds_is_refused(make_study, tmp_path):
    (folder := write_tables(tmp_path / "export", cases=[{"case": "c1"}])).joinpath("study.toml").touch()
    (folder / "audit-log.jsonl").touch()
    answer = dict.fromkeys(("finding", "arm", "repetition", "cost_usd")) | {"case": "c1", "task": "t", "model": "m"}
    (folder / "machine-answers.jsonl").write_text(json.dumps(answer | {"answer": {}, "at": 1_700_000_000_000}))
    assert "machine-answers.jsonl, line 1: 'at'" in cli_error("import", make_study().folder, folder)
