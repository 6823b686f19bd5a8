"""Makes a study's folder, and keeps its results out of git."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewbench.store.engine.database_location import DATABASE_FILE, POINTER_FILE, TRACE_FOLDER
from reviewbench.support.errors import UserError

PROTOCOL_FILE = "study.toml"
BACKUPS_FOLDER = "backups"
REPOSITORIES_FOLDER = "repositories"

_RESTORING_FILE = "restore.unfinished"
_IGNORED = (
    f"/{DATABASE_FILE}*",
    f"/{BACKUPS_FOLDER}/",
    f"/{REPOSITORIES_FOLDER}/",
    *(
        f"/{kind}.{ending}"
        for kind in ("findings", "runs", "matches", "ratings")
        for ending in ("csv", "json*", "xlsx")
    ),
)


def require_study(folder: Path) -> None:
    if (folder / _RESTORING_FILE).exists():
        raise UserError(f"The restore to {folder} did not finish. Run it again: reviewbench restore FILE {folder}")
    if (folder / PROTOCOL_FILE).is_file():
        return
    if (folder / DATABASE_FILE).exists():
        raise UserError(
            f"{folder} has lost its {PROTOCOL_FILE}. Put it back, or take the copy that the database holds: "
            f"reviewbench restore {folder / DATABASE_FILE} NEW-FOLDER"
        )
    raise UserError(f"{folder} is not a study: it has no {PROTOCOL_FILE}. Run: reviewbench init {folder}")


@contextmanager
def new_study_folder(folder: Path) -> Iterator[None]:
    """Leaves no study behind if making it fails."""
    if (folder / _RESTORING_FILE).exists():
        _remove_study(folder)
    if any((folder / name).exists() for name in (PROTOCOL_FILE, DATABASE_FILE, POINTER_FILE, TRACE_FOLDER)):
        raise UserError(f"{folder} already holds a study. Choose another folder.")
    if any(folder.glob(f"{DATABASE_FILE}-*")):
        raise UserError(f"{folder} holds the journal of an earlier study's database. Choose another folder.")
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        _remove_study(folder)
        if not existed:
            shutil.rmtree(folder, ignore_errors=True)
        raise


@contextmanager
def restoring(folder: Path) -> Iterator[None]:
    """If the process is killed meanwhile, nothing opens the folder, and the next restore starts it afresh."""
    (folder / _RESTORING_FILE).touch()
    yield
    (folder / _RESTORING_FILE).unlink()


def keep_results_out_of_git(folder: Path) -> None:
    """A .gitignore that is already there keeps its lines."""
    path = folder / ".gitignore"
    own = path.read_bytes() if path.exists() else b""
    if missing := [pattern for pattern in _IGNORED if pattern.encode() not in own.splitlines()]:
        gap = "\n" if own else ""
        with path.open("a", encoding="utf-8") as file:
            print(f"{gap}# Whoever reads these can unblind the study.", *missing, sep="\n", file=file)


def _remove_study(folder: Path) -> None:
    shutil.rmtree(folder / TRACE_FOLDER, ignore_errors=True)
    database = (f"{DATABASE_FILE}{ending}" for ending in ("", "-journal", "-wal", "-shm"))
    for name in (PROTOCOL_FILE, POINTER_FILE, *database, _RESTORING_FILE):
        (folder / name).unlink(missing_ok=True)
