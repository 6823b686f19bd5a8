import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect, text

from reviewbench.store import tables
from reviewbench.store.engine import stored_format
from reviewbench.store.engine.sqlite import wal_is_safe
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from tests.support import sqlite_only


def test_the_format_is_alembics_head():
    assert ScriptDirectory(str(stored_format.MIGRATIONS)).get_heads() == [stored_format.FORMAT]


@sqlite_only
def test_the_migrations_make_the_declared_tables(make_study):
    def layout(connection):
        """Alembic's comparison leaves out primary keys and the conditions of partial indexes."""
        keys = {name: inspect(connection).get_pk_constraint(name) for name in tables.metadata.tables}
        indexes = connection.scalars(text("SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"))
        return keys, set(indexes)

    with make_study().read() as migrated, create_engine("sqlite://").begin() as declared:
        tables.metadata.create_all(declared)
        assert compare_metadata(MigrationContext.configure(migrated), tables.metadata) == []
        assert layout(migrated) == layout(declared)


@sqlite_only
def test_a_newer_format_is_refused_and_left_alone(make_study):
    study = make_study()
    with study.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    study.engine.dispose()
    before = (study.folder / "study.db").read_bytes()
    with pytest.raises(UserError, match="format 9999, from a newer ReviewBench"):
        Store.open(study.folder)
    assert (study.folder / "study.db").read_bytes() == before


@sqlite_only
def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "study.toml").write_text("")
    (tmp_path / "study.db").write_text("Not a database. " * 100)
    with pytest.raises(UserError, match=r"study\.db: file is not a database"):
        Store.open(tmp_path)


def test_a_study_is_neither_made_twice_nor_opened_where_none_is(make_study, tmp_path):
    with pytest.raises(UserError, match="already holds a study"):
        Store.create(make_study().folder)
    with pytest.raises(UserError, match="is not a study"):
        Store.open(tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists()


def test_wal_is_used_only_where_its_reset_bug_is_fixed():
    assert all(map(wal_is_safe, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 52, 0)]))
    assert not any(map(wal_is_safe, [(3, 40, 1), (3, 44, 5), (3, 45, 1), (3, 50, 6), (3, 51, 2)]))
