"""Which files of a repository under review are a study's own, and so are kept from arms, raters and judges."""

import glob
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reviewbench.domain.cited_paths import folders_of
from reviewbench.domain.diff import FileDiff, changed_paths
from reviewbench.domain.records import TABLE_KINDS
from reviewbench.store.engine.database_location import DATABASE_FILE, POINTER_FILE
from reviewbench.store.study_folder import BACKUPS_FOLDER, PROTOCOL_FILE
from reviewbench.support.errors import UserError
from reviewbench.support.git import SUBMODULE, Git

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx")
_TABLE_NAMES = {f"{kind}{suffix}" for kind in TABLE_KINDS for suffix in _TABLE_SUFFIXES}
_OUTPUT_SUFFIXES = (".sarif", ".rdjson", ".rdjsonl")
# The files by which the folder of a study, a private export or a sanitized export is known.
_FOLDER_SIGNS = (
    (PROTOCOL_FILE, DATABASE_FILE),
    (PROTOCOL_FILE, POINTER_FILE),
    (PROTOCOL_FILE, "audit-log.jsonl"),
    ("manifest.json", "worksheet.csv"),
)
# The columns or keys by which a table, a report or a reviewer's saved output is known, under any name.
_FIELD_SIGNS = (
    {"case", "arm"},
    {"case", "reference", "text"},
    *({"case", hint} for hint in ("gold_review", "answer_key", "reproduce", "acceptable", "irrelevant")),
    {"finding", "rater"},
    {"finding", "reference"},
    {"arm", "precision"},
    {"findings", "path", "line"},
    {"pull_request_review_id"},
)
_PROTOCOL = re.compile(r"^(?:\[arms\b|raters *=|repetitions *=)", re.MULTILINE)
_REPORT = re.compile(r"<title>[^<]*ReviewBench")
_START_BYTES = 8192
_SMALL_BYTES = 2**18
_FILES_AT_ONCE = 500


def study_files_in(repository: Path, study_folder: Path) -> list[str]:
    """As .gitignore patterns. A study that is kept in the repository may have been committed, references and all."""
    folder = study_folder.resolve()
    if not folder.is_relative_to(repository):
        return []
    inside = folder.relative_to(repository).as_posix()
    if inside != ".":
        return [f"/{glob.escape(inside)}/"]
    return ["/study.*", "/references.*", f"/{BACKUPS_FOLDER}/*.db", *(f"/{name}" for name in sorted(_TABLE_NAMES))]


class StudyFiles:
    """Knows them by their form, because tables are imported from anywhere, and studies are moved and exported."""

    def __init__(
        self, changed: Iterable[FileDiff], repository: Path | None, commits: Sequence[str], work_tree: Path | None
    ) -> None:
        """`work_tree` is the user's own checkout, where a study's database shows its folder without being committed."""
        self._changed = {path: file for file in changed for path in changed_paths([file])}
        self._git = Git(repository) if repository and commits else None
        self._commits, self._work_tree = commits, work_tree
        self._starts: dict[str, str] = {}

    def among(self, paths: Collection[str]) -> set[str]:
        folders = self._study_folders({folder for path in paths for folder in folders_of(path)})
        return {path for path in paths if folders.intersection(folders_of(path)) or self._is_study_file(path)}

    def in_change(self) -> set[str]:
        """A renamed file is hidden under both of its names."""
        own = self.among(self._changed)
        return changed_paths(self._changed[path] for path in own)

    def in_commits(self) -> set[str]:
        """Small files are read together, since a repository may hold thousands that could be tables."""
        if not self._git:
            return set()
        entries = {entry.path: entry for commit in reversed(self._commits) for entry in self._git.tree(commit)}
        ids = {path: entry.object_id for path, entry in entries.items() if entry.mode != SUBMODULE and _is_read(path)}
        sizes = zip(ids, self._git.sizes(ids.values()), strict=True)
        small = [path for path, size in sizes if size <= _SMALL_BYTES]
        for first in range(0, len(small), _FILES_AT_ONCE):
            paths = small[first : first + _FILES_AT_ONCE]
            self._starts.update(zip(paths, map(_start, self._git.blobs(ids[path] for path in paths)), strict=True))
        return self.among(entries)

    def _study_folders(self, folders: set[str]) -> set[str]:
        first_signs = self._present({f"{folder}/{sign[0]}" for folder in folders for sign in _FOLDER_SIGNS})
        folders = {path.rpartition("/")[0] for path in first_signs}
        present = self._present({f"{folder}/{name}" for folder in folders for sign in _FOLDER_SIGNS for name in sign})
        return {
            folder
            for folder in folders
            if any(all(f"{folder}/{name}" in present for name in sign) for sign in _FOLDER_SIGNS)
            or (f"{folder}/{PROTOCOL_FILE}" in present and self._is_study_file(f"{folder}/{PROTOCOL_FILE}"))
        }

    def _present(self, paths: set[str]) -> set[str]:
        present = paths & self._changed.keys()
        if self._work_tree:
            with suppress(OSError):
                present |= {path for path in paths if (self._work_tree / path).is_file()}
        asked = [(commit, path) for path in paths if "\n" not in path for commit in self._commits]
        if self._git and asked:
            # What git cannot read, it cannot show either.
            with suppress(UserError):
                names = "".join(f"{commit}:{path}\n" for commit, path in asked).encode()
                kinds = self._git.run("cat-file", "--batch-check=%(objecttype)", send=names).split(b"\n")
                present |= {path for (_, path), kind in zip(asked, kinds, strict=False) if kind == b"blob"}
        return present

    def _is_study_file(self, path: str) -> bool:
        file = PurePosixPath(path.lower())
        if file.suffix in _OUTPUT_SUFFIXES or file.name in (DATABASE_FILE, POINTER_FILE):
            return True
        if not _is_read(path):
            return False
        start = self._start_of(path)
        if start is None or file.suffix == ".xlsx":
            return file.name == PROTOCOL_FILE or file.name in _TABLE_NAMES
        if file.name == PROTOCOL_FILE:
            return bool(_PROTOCOL.search(start))
        if file.suffix == ".html":
            return bool(_REPORT.search(start))
        fields = _fields(start)
        return any(sign <= fields for sign in _FIELD_SIGNS)

    def _start_of(self, path: str) -> str | None:
        if path in self._starts:
            return self._starts[path]
        if self._git:
            for commit in self._commits:
                with suppress(UserError):
                    return _start(self._git.first_bytes(_START_BYTES, "cat-file", "blob", f"{commit}:{path}"))
        lines = self._changed[path].lines if path in self._changed else []
        is_from_the_top = lines and 1 in (lines[0].old, lines[0].new)
        return "\n".join(line.text for line in lines)[:_START_BYTES] if is_from_the_top else None


def _is_read(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.name == PROTOCOL_FILE or file.suffix in (*_TABLE_SUFFIXES, ".html")


def _start(content: bytes) -> str:
    """Without its zero bytes, UTF-16 reads well enough to find a header."""
    return content[:_START_BYTES].replace(b"\0", b"").decode(errors="ignore")


def _fields(start: str) -> set[str]:
    """The keys of JSON, or the cells of a table's first few lines, since a title may stand above its header."""
    text = start.lstrip("\ufeff \r\n").lower()
    if text.startswith(("{", "[")):
        names = re.findall(r'"([\w -]+)"\s*:', text)
    else:
        rows = (re.split(r"[,;\t|]", line) for line in text.splitlines()[:5])
        names = [cell.strip('" ') for row in rows if len(row) > 1 for cell in row]
    return {re.sub(r"[ -]", "_", name).removesuffix("_id") for name in names} | set(names)
