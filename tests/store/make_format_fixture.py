"""Rewrites the fixture of a format that is not yet released: python -m tests.store.make_format_fixture

It is the first format's study, upgraded, with made-up values in what has been added since.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store import tables
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.engine.stored_format import FORMAT
from reviewbench.store.events import read_events
from reviewbench.store.study_store import Store
from tests.store.stored_studies import FORMATS

FIX = {"fix_commit": "f" * 40, "fix_message": "Restore the guard", "fix_diff": "@@ -1 +1 @@\n-if True:\n+if items:\n"}
CANDIDATE = {
    "repository": "project",
    "fix": FIX["fix_commit"],
    "introduced": "a" * 40,
    "confidence": "likely",
    "text": "An empty list divides by zero.",
    "path": "stats.py",
    "line": 1,
    "severity": "high",
    "decision": "rejected",
    "decided_by": "simulated-1",
    "decided_at": 1_800_000_000.0,
    "evidence": {"message": FIX["fix_message"], "diff": FIX["fix_diff"], "base": "b" * 40, "head": "a" * 40},
}


def fill_what_is_new(connection):
    first_import = read_events(connection, EventKind.IMPORT)[0]
    for table in (tables.cases, tables.references, tables.runs, tables.findings):
        connection.execute(table.update().filter_by(id=1).values(import_id=first_import.id))
    connection.execute(tables.references.update().values(FIX))
    connection.execute(tables.runs.update().filter_by(id=1).values(checkout_gaps="1 submodule"))
    insert_rows(connection, tables.left_out_passages, [{"run_id": 1, "reason": "summary", "text": "Adds a mean."}])
    insert_rows(connection, tables.defect_candidates, [dict(CANDIDATE)])


def main():
    target = FORMATS / f"{FORMAT}.db"
    with tempfile.TemporaryDirectory() as scratch:
        study = Store.restore(FORMATS / "0001.db", Path(scratch) / "study")
        with study.write() as connection:
            fill_what_is_new(connection)
        target.unlink(missing_ok=True)
        study.back_up(target)
        study.engine.dispose()
    with closing(sqlite3.connect(target)) as small:
        small.executescript("PRAGMA page_size=512; VACUUM")


if __name__ == "__main__":
    main()
