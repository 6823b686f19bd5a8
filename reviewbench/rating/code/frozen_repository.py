"""Reads a repository at a frozen commit, and nowhere else in its history."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from reviewbench.support import limits
from reviewbench.support.git import Git


@dataclass(frozen=True)
class Repository:
    path: Path

    @classmethod
    def at(cls, path: str) -> Self | None:
        return cls(Path(path)) if Path(path).is_dir() else None

    def read(self, commit: str, path: str) -> str | None:
        if path not in self.paths(commit):
            return None
        content = self._git("cat-file", "blob", f"{commit}:{path}")
        is_text = content and len(content) < limits.SOURCE_FILE_BYTES and b"\0" not in content
        return content.decode(errors="replace") if is_text else None

    def paths(self, commit: str) -> list[str]:
        return self._git("ls-tree", "-r", "-z", "--name-only", commit).decode(errors="replace").split("\0")[:-1]

    def search(self, commit: str, text: str, most: int) -> list[tuple[str, int, str]]:
        """The path, number and text of lines that hold `text`, in any letter case."""
        found = self._git("grep", "--no-color", "--no-column", "-I", "-F", "-i", "-n", "-z", "-e", text, commit, "--")
        fields = (line.split("\0", 2) for line in found.decode(errors="replace").split("\n"))
        hits = (field for field in fields if len(field) == 3)
        return [(name.removeprefix(f"{commit}:"), int(number), line) for name, number, line in islice(hits, most)]

    def _git(self, *arguments: str) -> bytes:
        return Git(self.path).first_bytes(limits.SOURCE_FILE_BYTES, *arguments)
