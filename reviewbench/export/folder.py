"""Writes an export to disk, without overwriting anything else or mixing private files with public ones."""

from collections.abc import Collection
from pathlib import Path

from reviewbench.domain.errors import UserError

MANIFEST_FILE = "manifest.json"
WORKSHEET_FILE = "worksheet.csv"


def check_folder(folder: Path, names: Collection[str], *, private: bool) -> None:
    """It must be new, empty, or hold one earlier export of the same kind."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new or empty folder.")
    held = {path.name for path in folder.iterdir() if not path.name.startswith(".")} if folder.is_dir() else set()
    if held and held != set(names):
        example = min(held.difference(names) or held)
        raise UserError(
            f"{folder} already holds other files, such as {example}. An export needs a folder to itself, so that it "
            "overwrites nothing and nothing private is published with it. Name a new or empty folder."
        )
    for parent in folder.resolve().parents if private else ():
        if (parent / MANIFEST_FILE).is_file() and (parent / WORKSHEET_FILE).is_file():
            raise UserError(
                f"{parent} holds a sanitized export, which is meant to be published. Name a folder outside it."
            )


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Every file is written in full before any earlier one is replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {folder / f".{name}.new": name for name in files}
    try:
        for draft, name in drafts.items():
            draft.write_bytes(files[name])
        for draft, name in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
