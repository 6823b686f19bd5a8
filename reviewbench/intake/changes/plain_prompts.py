"""Cases with no diff: a plain prompt, perhaps with a gold review and an answer key in files beside it."""

import json
import re
from pathlib import Path
from typing import Any

from reviewbench.intake.changes.change import Change
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_text
from reviewbench.support.json_text import json_values
from reviewbench.support.writing.phrases import counted

PROSE_FILES = (".md", ".markdown", ".txt")
# Loose on purpose: a gold review that was taken for a prompt would be sent to the arms.
_COMPANION = re.compile(
    r"(?:(?P<case>.+?)[-_. ]+)?(?:(?P<gold>gold(?:en)?(?:[-_. ]?(?:review|answer))?)|(?:answers?[-_. ]?)?key)",
    re.IGNORECASE,
)
_KEY_DEPTH = 10


def read_prompts(source: Path) -> list[Change]:
    """One file, or each text file in a folder."""
    if not source.is_dir():
        change, beside = _change(source), _visible(source.parent)
        if (found := _COMPANION.fullmatch(source.stem)) and _name(found["case"]) in {_name(p.stem) for p in beside}:
            raise UserError(f"{source}: its name marks it as an answer to '{found['case']}', which no arm may see.")
        for path, case, column in _companions(beside):
            if case == _name(source.stem):
                _attach(change, path, column)
        return [change]
    paths = _visible(source)
    companions = _companions(paths)
    others = sorted(set(paths) - {path for path, _, _ in companions})
    changes: dict[str, Change] = {}
    for path in filter(_is_prose, others):
        if changes.setdefault(_name(path.stem), change := _change(path)) is not change:
            raise UserError(f"{path}: another prompt in the folder is named '{path.stem}' too. Rename one.")
    if not changes:
        raise UserError(f"{source}: it holds no prompt. Prompts are {', '.join(PROSE_FILES)} files.")
    for path, case, column in companions:
        if case not in changes:
            raise UserError(f"{path}: it is named like a gold review or answer key, but for no prompt here. Rename it.")
        _attach(changes[case], path, column)
    if unread := [path.name for path in others if not _is_prose(path)]:
        note = (
            f"Left out {counted(len(unread), 'other file or folder', 'other files or folders')}, such as {unread[0]}."
        )
        next(iter(changes.values())).notes.append(note)
    return list(changes.values())


def read_prose(path: Path) -> str:
    text = re.sub(r"\r\n?", "\n", read_text(path, limits.DIFF_CHARACTERS))
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UserError(f"{path}: it is not plain text. Save the document as text or Markdown.")
    if not text.strip():
        raise UserError(f"{path}: it is empty.")
    return text


def read_answer_key(path: Path) -> str:
    return answer_key_text(parse_answer_key(read_text(path, limits.MEGABYTE), str(path)))


def answer_key_text(key: Any) -> str:
    """The same however its file was laid out, because a case is frozen."""
    return json.dumps(key, ensure_ascii=False, sort_keys=True).encode(errors="replace").decode()


def parse_answer_key(text: str, source: str) -> dict[str, Any]:
    values = [value for _, value in json_values(text, source)]
    if len(values) != 1 or not isinstance(values[0], dict) or not values[0]:
        raise UserError(f'{source}: an answer key is one JSON object of fields, such as {{"risk": "high"}}.')
    level: list[Any] = values
    for _ in range(_KEY_DEPTH):
        nested = (value.values() if isinstance(value, dict) else value for value in level)
        level = [item for items in nested for item in items if isinstance(item, dict | list)]
    if level:
        raise UserError(f"{source}: the answer key is nested more than {_KEY_DEPTH} deep.")
    return values[0]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))


def _is_prose(path: Path) -> bool:
    return path.suffix.lower() in PROSE_FILES and path.is_file()


def _name(stem: str | None) -> str:
    return (stem or "").casefold()


def _companions(paths: list[Path]) -> list[tuple[Path, str, str]]:
    """Each gold review and answer key, with its case and its column."""
    readable = (path for path in paths if _is_prose(path) or path.suffix.lower() == ".json")
    named = ((path, _COMPANION.fullmatch(path.stem)) for path in readable)
    return [
        (path, _name(found["case"]), "gold_review" if found["gold"] else "answer_key") for path, found in named if found
    ]


def _change(path: Path) -> Change:
    return Change(str(path), {"case": path.stem, "context": read_prose(path)})


def _attach(change: Change, path: Path, column: str) -> None:
    if column in change.values:
        raise UserError(f"{path}: {change.source} has another {column.replace('_', ' ')} too. Keep one.")
    change.values[column] = read_prose(path) if column == "gold_review" else read_answer_key(path)
