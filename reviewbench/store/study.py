"""A study: a folder with study.toml and its database."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select
from sqlalchemy.exc import DatabaseError, IntegrityError

from reviewbench.domain import limits
from reviewbench.domain.errors import UserError
from reviewbench.domain.protocol import Protocol, parse_protocol
from reviewbench.store import amendments, schema, tables
from reviewbench.store.engine import WRITING, open_engine
from reviewbench.store.files import read_text

PROTOCOL_FILE = "study.toml"
DATABASE_FILE = "study.db"
TEMPLATE = Path(__file__).parent / "study.template.toml"


class StorageError(UserError):
    """The database cannot be used just now: the disk is full, say. The same request may work later."""


class Study:
    key: str
    """Tells this study from others on the same host. Not a secret."""
    secret: str
    """Keys pseudonyms and request tokens. It never leaves the database."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.engine = open_engine(folder / DATABASE_FILE)
        # Threads queue here, in order. Left to SQLite, they would sleep and retry.
        self._write_lock = threading.Lock()

    @classmethod
    def create(cls, folder: Path, raters: int = 2) -> Self:
        if (folder / PROTOCOL_FILE).exists() or (folder / DATABASE_FILE).exists():
            raise UserError(f"{folder} already holds a study. Choose another folder.")
        text = read_text(TEMPLATE).replace("raters = 2", f"raters = {raters}", 1)
        parse_protocol(text)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PROTOCOL_FILE).write_text(text, encoding="utf-8", newline="")
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / PROTOCOL_FILE).is_file():
            raise UserError(f"{folder} is not a study: it has no {PROTOCOL_FILE}. Run: reviewbench init {folder}")
        study = cls(folder)
        text = study._protocol_on_disk()
        study._migrate(text)
        study.key, study.secret = study._setting("key"), study._setting("secret")
        study.sync_protocol()
        return study

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. Keep it short: without WAL, writers wait for it."""
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def write(self, *, changes_results: bool = True) -> Iterator[Connection]:
        """The only writer until it ends. Everything in it is saved, or nothing."""
        with self._write_lock, self._transaction(writing=True) as connection:
            if changes_results:
                connection.execute(tables.study.update().values(revision=tables.study.c.revision + 1))
            yield connection

    @property
    def protocol(self) -> Protocol:
        with self.read() as connection:
            return amendments.stored_protocol(connection)

    @property
    def revision(self) -> int:
        """Rises whenever the results may have changed, so it can key a cache."""
        return int(self._setting("revision"))

    def sync_protocol(self) -> None:
        """Take in study.toml as it is on disk. After the first run, a change is logged as an amendment."""
        text = self._protocol_on_disk()
        if text != self._setting("protocol"):
            with self.write() as connection:
                amendments.store_protocol(connection, text)

    def replace_protocol_file(self, text: str) -> None:
        draft = self.folder / f"{PROTOCOL_FILE}.new"
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(self.folder / PROTOCOL_FILE)

    def _protocol_on_disk(self) -> str:
        path = self.folder / PROTOCOL_FILE
        text = read_text(path, limits.PROTOCOL_BYTES)
        parse_protocol(text, str(path))
        return text

    def _setting(self, name: str) -> str:
        with self.read() as connection:
            return str(connection.scalar(select(tables.study.c[name])))

    def _migrate(self, protocol_text: str) -> None:
        with self.read() as connection:
            if schema.stored_format(connection) == schema.FORMAT:
                return
        with self.write(changes_results=False) as connection:
            is_new = schema.stored_format(connection) is None
            schema.upgrade(connection)
            if is_new:
                identity = {"key": secrets.token_hex(6), "secret": secrets.token_hex(32)}
                connection.execute(tables.study.insert().values(id=1, revision=0, protocol=protocol_text, **identity))

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection, connection.execution_options(**{WRITING: writing}).begin():
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StorageError(f"{self.folder / DATABASE_FILE}: {error.orig}. Nothing was changed.") from error
