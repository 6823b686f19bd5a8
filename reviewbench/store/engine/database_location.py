"""Where a study's records are: in its folder, or on a PostgreSQL server that several machines share."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError
from sqlalchemy import Engine

from reviewbench.store.engine.postgres import URL_VARIABLE, open_postgres
from reviewbench.store.engine.sqlite import open_sqlite
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_text, replace_file

DATABASE_FILE = "study.db"
POINTER_FILE = "study.postgres.json"
TRACE_FOLDER = ".reviewbench"
"""Shows that the folder has had a database. It hides itself from git, so a fresh clone starts a new study."""


class Pointer(BaseModel):
    """Stands in the folder of a study on PostgreSQL. It holds no address or password."""

    schema_name: str
    """Each study has a schema of its own, so that one URL serves many."""
    protocol: str | None = None
    """A digest of study.toml as this copy of the folder last shared it. None until the study first opens."""


def read_pointer(folder: Path) -> Pointer | None:
    path = folder / POINTER_FILE
    try:
        return Pointer.model_validate_json(read_text(path)) if path.exists() else None
    except ValidationError as error:
        raise UserError(f"{path}: it is damaged. Copy it again from another of the study's machines.") from error


def write_pointer(folder: Path, pointer: Pointer) -> None:
    replace_file(folder / POINTER_FILE, pointer.model_dump_json())


def open_database(folder: Path) -> Engine:
    """A study is only ever in one place. Guessing between two would split its ratings."""
    # A study that was last opened by the first release has no trace, but may have a journal.
    had_database = (folder / TRACE_FOLDER).exists() or any(folder.glob(f"{DATABASE_FILE}-*"))
    url, pointer = os.environ.get(URL_VARIABLE), read_pointer(folder)
    if had_database and not pointer and not (folder / DATABASE_FILE).exists():
        raise lost_database(folder)
    if not url:
        if pointer:
            raise UserError(f"{folder} keeps its records in PostgreSQL. Set {URL_VARIABLE} to that server's URL.")

        return open_sqlite(folder / DATABASE_FILE)

    if (folder / DATABASE_FILE).exists():
        raise UserError(
            f"{folder} keeps its records in {DATABASE_FILE}, but {URL_VARIABLE} is set. Unset it, or move the study: "
            "run `reviewbench backup` without it, then `reviewbench restore` with it."
        )

    pointer = pointer or _first_pointer(folder)
    return open_postgres(url, pointer.schema_name, is_new=pointer.protocol is None)


def leave_trace(folder: Path) -> None:
    ignore = folder / TRACE_FOLDER / ".gitignore"
    if not ignore.exists() and os.access(folder, os.W_OK):
        ignore.parent.mkdir(exist_ok=True)
        ignore.write_text("# This folder shows that the study has had a database.\n*\n", encoding="utf-8")


def lost_database(folder: Path) -> UserError:
    name = POINTER_FILE if os.environ.get(URL_VARIABLE) else DATABASE_FILE
    return UserError(
        f"{folder} has held a study's records, but its {name} is missing or leads to none. Put it back, or run: "
        "reviewbench restore FILE NEW-FOLDER. To start again with no records, copy study.toml to a new folder."
    )


def _first_pointer(folder: Path) -> Pointer:
    """Of several processes that open a new study at once, the first names its schema."""
    pointer = Pointer(schema_name=f"reviewbench_{secrets.token_hex(6)}")
    draft = folder / f"{pointer.schema_name}.new"
    draft.write_text(pointer.model_dump_json(), encoding="utf-8")
    with suppress(FileExistsError):
        (folder / POINTER_FILE).hardlink_to(draft)
    draft.unlink()
    return read_pointer(folder) or pointer
