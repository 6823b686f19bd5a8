"""Reads a repository at a frozen commit, and nowhere else in its history."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reviewbench.intake.frozen_paths import paths_at
from reviewbench.store.study_files import StudyFiles
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.git import SUBMODULE, Git

_LOG = logging.getLogger(__name__)
_GREP = ("grep", "--no-color", "--no-column", "-I", "-F", "-i", "-n", "-z")


@dataclass(frozen=True)
class Repository:
    """It gives out no file of a study that was committed to it."""

    path: Path
    study_files: StudyFiles

    def read(self, commit: str, path: str) -> str | None:
        with _failure_said():
            if path not in paths_at(self.path, commit) or self.study_files.among([path]):
                return None
            # A submodule is listed, but its commit is in another repository.
            if Git(self.path).run("--literal-pathspecs", "ls-tree", commit, "--", path).startswith(SUBMODULE.encode()):
                return None
            content = self._git("cat-file", "blob", f"{commit}:{path}")
        is_text = len(content) < limits.SOURCE_FILE_BYTES and b"\0" not in content
        return content.decode(errors="replace") if is_text else None

    def paths_with(self, commit: str, text: str, most: int) -> list[str]:
        with _failure_said():
            found = iter(sorted(path for path in paths_at(self.path, commit) if text.casefold() in path.casefold()))
        shown: list[str] = []
        while paths := list(islice(found, most - len(shown))):
            hidden = self.study_files.among(paths)
            shown += [path for path in paths if path not in hidden]
        return shown

    def search(self, commit: str, text: str, most: int) -> list[tuple[str, int, str]]:
        """The path, number and text of lines that hold `text`, in any letter case."""
        hidden: set[str] = set()
        while True:
            hits = self._grep(commit, text, most, hidden)
            # A study's table may have crowded out every other hit.
            if not (newly_hidden := self.study_files.among({path for path, _, _ in hits}) - hidden):
                return [hit for hit in hits if hit[0] not in hidden]
            hidden |= newly_hidden

    def _grep(self, commit: str, text: str, most: int, without: Iterable[str]) -> list[tuple[str, int, str]]:
        with _failure_said():
            found = self._git(*_GREP, "-e", text, commit, "--", *(f":(exclude,literal){path}" for path in without))
        fields = (line.split("\0", 2) for line in found.decode(errors="replace").split("\n"))
        hits = (field for field in fields if len(field) == 3)
        return [(name.removeprefix(f"{commit}:"), int(number), line) for name, number, line in islice(hits, most)]

    def _git(self, *arguments: str) -> bytes:
        # In English, since an unreadable file is told by git's word for it.
        return Git(self.path, LANGUAGE="en").first_bytes(limits.SOURCE_FILE_BYTES, *arguments)


@contextmanager
def _failure_said() -> Iterator[None]:
    """Git's own words go to the log, because they name folders on the server."""
    try:
        yield
    except UserError as error:
        _LOG.error("%s", error)
        raise UserError(
            "Git could not read this change's repository, so this tells you nothing about the code. "
            "Ask your lead to look at the server's log."
        ) from error
