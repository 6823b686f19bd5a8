import subprocess
import sys

import pytest
from sqlalchemy import text

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store import tables
from reviewbench.store.engine.transactions import StorageError
from reviewbench.store.events import log_event
from reviewbench.store.study_store import Store
from tests.intake.loading.stored import rows
from tests.support import ROOT, sqlite_only

OPEN = """
import sys
from pathlib import Path
from reviewbench.store.events import log_event, read_events
from reviewbench.store.study_store import Store
study = Store.open(Path(sys.argv[1]))
"""
READ_THEN_WRITE = """
for _ in range(25):
    with study.write() as connection:
        log_event(connection, "import", seen=len(read_events(connection)))
"""
WRITE_AND_WAIT = """
with study.write() as connection:
    log_event(connection, "invite")
with study.write() as connection:
    if study.engine.name == "sqlite":
        connection.exec_driver_sql("PRAGMA cache_size=1")
    log_event(connection, "import", filler="x" * 1_000_000)
    print("writing", flush=True)
    sys.stdin.read()
"""


def start(script, folder):
    command = [sys.executable, "-c", OPEN + script, folder]
    return subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_processes_that_create_and_write_at_once_take_turns(tmp_path):
    (tmp_path / "study.toml").write_text("")
    for process in [start(READ_THEN_WRITE, tmp_path) for _ in range(3)]:
        process.communicate(timeout=120)
        assert process.returncode == 0
    study = Store.open(tmp_path)
    assert [event.detail["seen"] for event in rows(study, tables.events)] == list(range(75))
    assert study.revision == 75


def test_a_killed_writer_keeps_what_it_committed_and_nothing_else(make_study):
    study = make_study()
    with start(WRITE_AND_WAIT, study.folder) as process:
        assert process.stdout.readline().strip() == b"writing"
        process.kill()
    assert [event.kind for event in rows(study, tables.events)] == ["invite"]


@sqlite_only
def test_a_full_database_gives_a_message_and_recovers(make_study):
    study = make_study()
    before = study.revision
    with pytest.raises(StorageError, match=r"full\. Nothing was changed"), study.write() as connection:
        connection.execute(text("PRAGMA max_page_count=1"))
        log_event(connection, EventKind.IMPORT, filler="x" * 1_000_000)
    assert study.revision == before
    with study.write() as connection:
        log_event(connection, EventKind.INVITE)
    assert [event.kind for event in rows(study, tables.events)] == ["invite"]
