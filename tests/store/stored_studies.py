"""Studies as earlier releases stored them, and the check that one has come through whole."""

from pathlib import Path

from sqlalchemy import MetaData, select

from reviewbench.store import tables
from reviewbench.store.engine.sqlite import open_sqlite

FORMATS = Path(__file__).parent / "formats"
# A later release may work these out afresh, or restate them.
MAY_CHANGE = {
    "study": {"revision", "protocol"},
    "cases": {"needs_matching"},
    "concerns": {"card_id", "wanted", "verdict", "round", "category", "severity", "origin", "own_category"},
}


def assert_holds_every_row(study, database_file):
    """The study has exactly the file's rows, with the same value in each column that the file has."""
    engine, stored = open_sqlite(database_file, is_backup=True), MetaData()
    with engine.connect() as before, study.read() as after:
        stored.reflect(before)
        for name in sorted(stored.tables.keys() - {"alembic_version"}):
            old, new = stored.tables[name], tables.metadata.tables[name]
            kept = [column.name for column in old.columns if column.name not in MAY_CHANGE.get(name, ())]
            expected = before.execute(select(*old.c[*kept]).order_by(*old.primary_key)).all()
            assert after.execute(select(*new.c[*kept]).order_by(*new.primary_key)).all() == expected, name
    engine.dispose()
