"""Reads and replaces users' files."""

import json
import os
from pathlib import Path

from reviewbench.support import limits
from reviewbench.support.errors import UserError


def user_path(path: str | Path) -> Path:
    """With `~` expanded, since no shell stands between a notebook and the package."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises on a name such as ~$book.xlsx)


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            check_size(path.stat().st_size, str(path), limit)
            return file.read(limit)
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from error


def check_size(size: int, source: str, limit: int = limits.FILE_BYTES) -> None:
    if size > limit:
        raise UserError(f"{source}: it holds {size:,} bytes, and the limit is {limit // limits.MEGABYTE} MB.")


def decode(content: bytes, source: str, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32. Older code pages cannot be told apart, so they are refused and never guessed."""
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{source}, line {line}: the text's encoding is not UTF-8 or UTF-16. "
            "Save the file as UTF-8 (in Excel, choose 'CSV UTF-8')."
        ) from error


def read_text(path: Path, limit: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
