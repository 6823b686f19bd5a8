"""A passing copy of a study's records, under study.toml as it is now. A check works on one, and so changes nothing."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from sqlalchemy import Engine, select

from reviewbench.domain.protocol.protocol_upgrade import upgraded_protocol
from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.store.engine import backups
from reviewbench.store.engine.database_location import DATABASE_FILE, read_pointer
from reviewbench.store.engine.postgres import URL_VARIABLE
from reviewbench.store.engine.sqlite import open_sqlite
from reviewbench.store.moved_repositories import moved_repositories, store_moves
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_text, replace_file
from reviewbench.support.git import Git

_FROM_REPOSITORIES = select(*cases.c["id", "repository", "head"]).where(
    cases.c.repository.is_not(None), cases.c.head.is_not(None)
)


class StudyCopy(Store):
    """Always in SQLite, wherever the study is. Its `folder` is the real one, which holds the arms' own files."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.engine = folder, open_sqlite(folder / DATABASE_FILE)
        self._write_lock = threading.Lock()
        weakref.finalize(self, _discard, self.engine, folder)

    @classmethod
    def of_backup(cls, backup: Path, folder: Path) -> Self:
        source, _ = backups.open_backup(backup)
        try:
            return cls.of(source, folder)
        finally:
            source.dispose()

    @classmethod
    def of(cls, records: Engine, folder: Path) -> Self:
        if not (folder / PROTOCOL_FILE).is_file():
            raise UserError(
                f"{folder} has no {PROTOCOL_FILE} to say how the arm is configured now. Name the folder that has: "
                "reviewbench check FOLDER --backup FILE --arm ARM"
            )
        text = read_text(folder / PROTOCOL_FILE, limits.PROTOCOL_BYTES)
        # First, so that a mistake is reported under the file's real name.
        parse_protocol(upgraded_protocol(text), str(folder / PROTOCOL_FILE))
        scratch = Path(tempfile.mkdtemp(prefix="reviewbench-check-"))
        try:
            target = open_sqlite(scratch / DATABASE_FILE)
            backups.copy_database(records, target)
            target.dispose()
            replace_file(scratch / PROTOCOL_FILE, text)
            copy = cls.open(scratch)
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        copy.folder = folder
        return copy

    def original(self) -> Store | None:
        """The study that this is a copy of, if its records are at hand in the folder. In CI they are not."""
        is_on_a_server = os.environ.get(URL_VARIABLE) and read_pointer(self.folder)
        if not (is_on_a_server or (self.folder / DATABASE_FILE).is_file()):
            return None
        store = Store.open(self.folder, as_stored=True)
        return store if store.key == self.key else None

    def find_repositories(self, clones: Sequence[Path]) -> None:
        """Point each case at a clone that holds its head: one that is named or, if its own is gone, the study's."""
        named = [_top_of(clone) for clone in clones]
        with self.write() as connection:
            store_moves(connection, moved_repositories(connection, self.folder))
            left = list(connection.execute(_FROM_REPOSITORIES))
            for clone in [*named, *_around(self.folder)]:
                sought = [row for row in left if clone in named or not Path(row.repository).is_dir()]
                held = _commits_in(clone, [row.head for row in sought]) if sought else set()
                for row in (row for row in sought if row.head in held):
                    connection.execute(cases.update().filter_by(id=row.id).values(repository=str(clone)))
                    left.remove(row)


def _discard(engine: Engine, folder: Path) -> None:
    engine.dispose()
    shutil.rmtree(folder, ignore_errors=True)


def _top_of(clone: Path) -> Path:
    return Path(Git(clone).text("rev-parse", "--show-toplevel")).resolve()


def _around(folder: Path) -> list[Path]:
    place = folder.resolve()
    return [each for each in (place, *place.parents) if (each / ".git").exists()][:1]


def _commits_in(clone: Path, commits: list[str]) -> set[str]:
    asked = "".join(f"{commit}^{{tree}} {commit}\n" for commit in commits).encode()
    return set(Git(clone).run("cat-file", "--batch-check=%(rest)", send=asked).decode().splitlines())
