"""A study: a folder with study.toml and its database."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select

from reviewbench.domain.protocol.protocol_upgrade import upgraded_protocol
from reviewbench.domain.protocol.study_toml import Protocol, parse_protocol
from reviewbench.store import amendments, tables
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine import backups, stored_format
from reviewbench.store.engine.database_location import (
    TRACE_FOLDER,
    leave_trace,
    lost_database,
    open_database,
    read_pointer,
    write_pointer,
)
from reviewbench.store.engine.sqlite import open_scratch, readers_stall_writers
from reviewbench.store.engine.transactions import transaction
from reviewbench.store.moved_repositories import moved_repositories, store_moves
from reviewbench.store.person_names import fold_stored_names
from reviewbench.store.stored_protocol import stored_protocol, stored_text
from reviewbench.store.study_folder import (
    BACKUPS_FOLDER,
    PROTOCOL_FILE,
    keep_results_out_of_git,
    new_study_folder,
    require_study,
    restoring,
)
from reviewbench.support import limits
from reviewbench.support.files import read_text, replace_file
from reviewbench.support.hashing import digest

TEMPLATE = Path(__file__).parent / "study.template.toml"

_NEXT_REVISION = tables.study.update().values(revision=tables.study.c.revision + 1)
_NEXT_ANSWERS = _NEXT_REVISION.values(answer_revisions=tables.study.c.answer_revisions + 1)


def results_changed(connection: Connection) -> None:
    """For a write that learns only part of the way through that it changes them."""
    connection.execute(_NEXT_REVISION)


class Store:
    key: str
    """Tells this study from others on the same host. Not a secret."""
    secret: str
    """Keys pseudonyms and request tokens. It never leaves the database."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.engine = open_database(folder)
        # Threads queue here, in order. Left to SQLite, they would sleep and retry.
        self._write_lock = threading.Lock()

    @classmethod
    def create(cls, folder: Path, raters: int = 2) -> Self:
        text = read_text(TEMPLATE).replace("raters = 2", f"raters = {raters}", 1)
        parse_protocol(text)
        with new_study_folder(folder):
            replace_file(folder / PROTOCOL_FILE, text)
            return cls.open(folder)

    @classmethod
    def restore(cls, backup: Path, folder: Path) -> Self:
        """Make a new folder from a backup. Personal links keep working in it."""
        source, text = backups.open_backup(backup)
        with new_study_folder(folder):
            with restoring(folder):
                keep_results_out_of_git(folder)
                target = open_database(folder)
                try:
                    backups.copy_database(source, target)
                finally:
                    source.dispose()
                    target.dispose()
                replace_file(folder / PROTOCOL_FILE, text)
            return cls.open(folder)

    @classmethod
    def open(cls, folder: Path, *, as_stored: bool = False) -> Self:
        """`as_stored` leaves study.toml unread, for what must work even while it has a mistake."""
        require_study(folder)
        if not as_stored:
            # Before anything is created or migrated.
            parse_protocol(upgraded_protocol(_protocol_on_disk(folder)), str(folder / PROTOCOL_FILE))
        store = cls(folder)
        store._migrate()
        leave_trace(folder)
        store._follow_move()
        store.key, store.secret = store._setting("key"), store._setting("secret")
        if not as_stored:
            store.sync_protocol()
        return store

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. Keep it short: on SQLite without WAL, writers wait for it."""
        return transaction(self.engine, writing=False)

    @contextmanager
    def read_at_length(self) -> Iterator[Connection]:
        """A snapshot that may be kept. Where it would stall raters it is a copy, which is quicker made than read."""
        with ExitStack() as stack:
            engine = self.engine
            if readers_stall_writers(engine):
                engine = open_scratch()
                stack.callback(engine.dispose)
                backups.copy_database(self.engine, engine)
            yield stack.enter_context(transaction(engine, writing=False))

    @contextmanager
    def write(self, *, changes_results: bool = True, only_answers: bool = False) -> Iterator[Connection]:
        """The only writer until it ends. Everything in it is saved, or nothing.

        `only_answers` promises that it changes no case, run, finding, match or setting, so those need not be reread.
        """
        with self._write_lock, transaction(self.engine, writing=True) as connection:
            if changes_results:
                connection.execute(_NEXT_ANSWERS if only_answers else _NEXT_REVISION)
            yield connection

    @property
    def protocol(self) -> Protocol:
        with self.read() as connection:
            return stored_protocol(connection)

    @property
    def revision(self) -> int:
        """Rises whenever the results may have changed, so it can key a cache."""
        return int(self._setting("revision"))

    def sync_protocol(self) -> None:
        """Take in study.toml as it is on disk. After the first run, a change is logged as an amendment."""
        text, stored = _protocol_on_disk(self.folder), self._setting("protocol")
        pointer = read_pointer(self.folder)
        if text != stored and pointer and pointer.protocol == digest(text):
            # The change was made on another machine, and this copy must not undo it.
            self.replace_protocol_file(text := stored)
        elif text != stored:
            parse_protocol(text, str(self.folder / PROTOCOL_FILE))
            with self.write() as connection:
                amendments.store_protocol(connection, text)
        if pointer and pointer.protocol != digest(text):
            write_pointer(self.folder, pointer.model_copy(update={"protocol": digest(text)}))

    def replace_protocol_file(self, text: str) -> None:
        replace_file(self.folder / PROTOCOL_FILE, text)

    def back_up(self, target: Path | None = None, label: str = "backup") -> Path:
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        target = target or self.folder / BACKUPS_FOLDER / f"{label}-{stamp}.db"
        backups.write_backup(self.engine, target)
        return target

    def _setting(self, name: str) -> str:
        with self.read() as connection:
            return str(connection.scalar(select(tables.study.c[name])))

    def _follow_move(self) -> None:
        with self.read() as connection:
            moved = moved_repositories(connection, self.folder)
        if moved:
            with self.write(changes_results=False) as connection:
                store_moves(connection, moved)

    def _migrate(self) -> None:
        with self.read() as connection:
            if stored_format.readable_format(connection) == stored_format.FORMAT:
                return
        with self.write(changes_results=False) as connection:
            # Another process may have got here first.
            stored = stored_format.readable_format(connection)
            if stored is None:
                if (self.folder / TRACE_FOLDER).exists():
                    raise lost_database(self.folder)
                keep_results_out_of_git(self.folder)
                stored_format.upgrade(connection, stored_format.FORMAT)
                identity = {"key": secrets.token_hex(6), "secret": secrets.token_hex(32)}
                connection.execute(tables.study.insert().values(id=1, revision=0, protocol="", **identity))
            elif stored != stored_format.FORMAT:
                # Under the write lock, so that the backup holds exactly what is migrated.
                self.back_up(label=f"format-{stored}")
                stored_format.upgrade(connection, stored_format.FORMAT)
                self._upgrade_protocol(connection)
                # The release that stored the derived columns may have had other rules for them.
                fold_stored_names(connection)
                settle_cases(connection, stored_protocol(connection).raters, None)
                results_changed(connection)

    def _upgrade_protocol(self, connection: Connection) -> None:
        """The stored text and the file alike, so that no amendment is logged for a change that nobody made."""
        connection.execute(tables.study.update().values(protocol=upgraded_protocol(stored_text(connection))))
        on_disk = _protocol_on_disk(self.folder)
        if (upgraded := upgraded_protocol(on_disk)) != on_disk:
            self.replace_protocol_file(upgraded)
            if (pointer := read_pointer(self.folder)) and pointer.protocol == digest(on_disk):
                write_pointer(self.folder, pointer.model_copy(update={"protocol": digest(upgraded)}))


def _protocol_on_disk(folder: Path) -> str:
    return read_text(folder / PROTOCOL_FILE, limits.PROTOCOL_BYTES)
