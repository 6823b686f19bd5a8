"""Delivers an export, without overwriting anything else or mixing private files with public ones."""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import log_event
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError

MANIFEST_FILE = "manifest.json"
WORKSHEET_FILE = "worksheet.csv"
_IGNORE_FILE = ".gitignore"
_DRAFT = ".new"


def check_folder(folder: Path, names: Collection[str], *, private: bool) -> None:
    """It must be new, empty, or hold one earlier export of the same kind."""
    _refuse_file_as_folder(folder)
    # An export that was killed leaves its drafts, which may be private.
    for draft in folder.glob(f".*{_DRAFT}"):
        if draft.name.removeprefix(".").removesuffix(_DRAFT) not in names:
            raise UserError(f"{folder} holds {draft.name}, from an export that was cut short. Delete the folder first.")
    held = {path.name for path in folder.iterdir() if not path.name.startswith(".")} if folder.is_dir() else set()
    if held and held != set(names):
        example = min(held.difference(names) or held)
        raise UserError(
            f"{folder} already holds other files, such as {example}. An export needs a folder to itself, so that it "
            "overwrites nothing and nothing private is published with it. Name a new or empty folder."
        )
    if private:
        _refuse_public_place(folder)


def check_html_file(path: Path) -> None:
    if path.is_dir() or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise UserError(f"{path} exists and is not an HTML file. Give another name, such as report.html.")
    _refuse_file_as_folder(path.parent)
    _refuse_public_place(path)


def _refuse_file_as_folder(folder: Path) -> None:
    for place in (folder, *folder.parents):
        if place.is_file():
            raise UserError(f"{place} is a file, and a folder is needed there.")


def _refuse_public_place(path: Path) -> None:
    for parent in path.resolve().parents:
        if (parent / MANIFEST_FILE).is_file() and (parent / WORKSHEET_FILE).is_file():
            raise UserError(
                f"{parent} holds a sanitized export, which is for publishing. Keep private files out of it."
            )


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def keep_out_of_git(folder: Path) -> None:
    """A .gitignore that is already there keeps its lines."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _IGNORE_FILE
    own = path.read_bytes() if path.exists() else b""
    if b"*" not in own.splitlines():
        path.write_bytes(own + b"\n*\n" if own else b"*\n")


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Every file is written in full before any earlier one is replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {folder / f".{name}{_DRAFT}": name for name in files}
    try:
        for draft, name in drafts.items():
            draft.write_bytes(files[name])
        for draft, name in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def log_export(store: Store, lead: str | None, what: str) -> None:
    with store.write(changes_results=False) as connection:
        log_event(connection, EventKind.EXPORT, lead, what=what)
