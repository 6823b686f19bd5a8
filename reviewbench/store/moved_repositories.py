"""Finds the repositories inside a study's folder again, after the folder was renamed or moved."""

import time
from pathlib import Path, PureWindowsPath

from sqlalchemy import Connection, func, select

from reviewbench.store.tables import cases, run_holds
from reviewbench.support.git import Git

_REPOSITORIES = (
    select(cases.c.repository, func.max(cases.c.head))
    .where(cases.c.repository.is_not(None), cases.c.head.is_not(None))
    .group_by(cases.c.repository)
)


def moved_repositories(connection: Connection, folder: Path) -> dict[str, str]:
    """The present path of each, by its stored path."""
    moved = {}
    for stored, head in connection.execute(_REPOSITORIES).all():
        if not Path(stored).is_dir():
            # This class splits the paths of any system.
            parts = PureWindowsPath(stored).parts
            for place in (folder.joinpath(*parts[-depth:]).resolve() for depth in (1, 2)):
                if (place / ".git").is_dir() and Git(place).commit(head):
                    moved[stored] = str(place)
    return {} if moved and _may_be_in_use_elsewhere(connection) else moved


def store_moves(connection: Connection, moved: dict[str, str]) -> None:
    for stored, present in moved.items():
        connection.execute(cases.update().where(cases.c.repository == stored).values(repository=present))


def _may_be_in_use_elsewhere(connection: Connection) -> bool:
    """Another machine may be running arms from the stored path."""
    running = select(run_holds.c.arm).where(run_holds.c.expires_at > time.time())
    return connection.dialect.name != "sqlite" and connection.scalar(running) is not None
