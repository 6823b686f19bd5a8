"""Opening a study of the first format, on whichever database the tests run."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from reviewbench.store import study_store, tables
from reviewbench.store.engine import backups, stored_format
from reviewbench.store.engine.database_location import open_database
from reviewbench.store.engine.transactions import transaction
from reviewbench.store.study_store import Store
from tests.store.stored_studies import FORMATS, assert_holds_every_row

FIRST = FORMATS / "0001.db"
HISTORY = ("events", "exposures", "machine_answers", "matches", "placements", "ratings", "raw_outputs", "rubric_scores")
OPEN_WHEN_TOLD = """
import pathlib, sys
from reviewbench.store.study_store import Store
print(flush=True)
input()
Store.open(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture
def old_folder(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (source, protocol), target = backups.open_backup(FIRST), open_database(folder)
    backups.copy_database(source, target)
    (folder / "study.toml").write_text(protocol, encoding="utf-8")
    source.dispose()
    target.dispose()
    return folder


def test_processes_that_open_it_at_once_make_one_backup_and_one_upgrade(old_folder):
    command = [sys.executable, "-c", OPEN_WHEN_TOLD, old_folder]
    openers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(2)]
    for opener in openers:
        opener.stdout.readline()
    for opener in openers:
        opener.stdin.write(b"\n")
    for opener in openers:
        opener.communicate(timeout=60)
    assert [opener.returncode for opener in openers] == [0, 0]

    (backup,) = (old_folder / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as saved:
        assert saved.execute("SELECT version_num FROM alembic_version").fetchall() == [("0001",)]
    for original in (FIRST, backup):
        assert_holds_every_row(Store.open(old_folder), original)


def test_derived_columns_are_worked_out_afresh(old_folder, tmp_path):
    engine = open_database(old_folder)
    with transaction(engine, writing=True) as connection:
        connection.execute(text("UPDATE concerns SET verdict = 'stale', wanted = 9"))
        connection.execute(text("UPDATE cases SET needs_matching = NOT needs_matching"))
    engine.dispose()
    derived = select(tables.concerns, tables.cases.c.needs_matching).join(tables.cases).order_by(tables.concerns.c.id)
    with Store.open(old_folder).read() as upgraded, Store.restore(FIRST, tmp_path / "sound").read() as sound:
        assert upgraded.execute(derived).all() == sound.execute(derived).all()


def test_history_is_still_append_only(old_folder):
    study = Store.open(old_folder)
    for table in HISTORY:
        for statement in (f"UPDATE {table} SET id = id", f"DELETE FROM {table}"):
            with pytest.raises(IntegrityError, match="append-only"), study.write() as connection:
                connection.execute(text(statement))


def test_an_upgrade_that_fails_at_its_last_step_changes_nothing(old_folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(study_store, "settle_cases", interrupt)
        Store.open(old_folder)
    with Store(old_folder).read() as connection:
        assert stored_format.readable_format(connection) == "0001"
    assert_holds_every_row(Store.open(old_folder), FIRST)
