"""Runs git, the same way whatever the user's settings."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt

SUBMODULE = "160000"
# A hook sets these, and they would point git at another repository.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_DIFF_OPTS")
_IDENTITY = {"NAME": "ReviewBench", "EMAIL": "reviewbench@localhost", "DATE": "2000-01-01T00:00:00Z"}
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in _IDENTITY.items()
}


class TreeEntry(NamedTuple):
    mode: str
    object_id: str
    path: str


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTING}


class Git:
    def __init__(self, folder: Path, *, ours: bool = False, **variables: str) -> None:
        """In a repository of `ours`, the user's hooks, filters and line-ending settings do not apply."""
        self.folder = folder
        self._environment = plain_environment() | variables | (_ISOLATED if ours else {})

    def run(self, *arguments: str, send: bytes = b"") -> bytes:
        with self._start(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as git:
            output, complaint = git.communicate(send)
        if git.returncode:
            raise UserError(f"{self.folder}: git says: {excerpt(complaint.decode(errors='replace'), 400)}")
        return output

    def first_bytes(self, most: int, *arguments: str) -> bytes:
        """The start of an output that may be huge. Status 1 with no error is a search that found nothing."""
        with tempfile.TemporaryFile() as errors:
            with self._start(arguments, stdin=subprocess.DEVNULL, stderr=errors.fileno()) as git:
                assert git.stdout
                output = git.stdout.read(most)
                status = git.wait() if len(output) < most else 0
            errors.seek(0)
            complaint = errors.read().decode(errors="replace")
        # A search passes over a file that it cannot read, and its status does not tell.
        if status not in (0, 1) or "\nerror: " in f"\n{complaint}":
            raise UserError(f"{self.folder}: git says: {excerpt(complaint, 400)}")
        return output

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def commit(self, revision: str) -> str | None:
        try:
            return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except UserError:
            return None

    def tree(self, commit: str) -> list[TreeEntry]:
        rows = (row.split(b"\t", 1) for row in self.run("ls-tree", "-rz", "--full-tree", commit).split(b"\0") if row)
        return [TreeEntry(about[:6].decode(), about.split()[2].decode(), os.fsdecode(path)) for about, path in rows]

    def sizes(self, object_ids: Iterable[str]) -> list[int]:
        listed = self.run("cat-file", "--batch-check=%(objectsize)", send=_lines(object_ids))
        return [int(size) for size in listed.split()]

    def blobs(self, object_ids: Iterable[str]) -> Iterator[bytes]:
        output = self.run("cat-file", "--batch", send=_lines(object_ids))
        position = 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            size = int(output[position:start].split()[2])
            yield output[start : start + size]
            position = start + size + 1

    def copy_history(self, base: str, head: str, target: Path) -> "Git":
        """A new repository with the commits from base to head and no others: a later one may hold the fix."""
        copy = new_repository(target, sha256=len(head) == 64)
        listed = self.text("rev-list", "--boundary", head, f"^{base}").split()
        commits = dict.fromkeys([head, base, *(name.removeprefix("-") for name in listed)])
        objects = self.run("rev-list", "--objects", "--no-walk", "--stdin", send=_lines(commits))
        with_history = {name for name in listed if not name.startswith("-")} - self.shallow_commits()
        copy.run("index-pack", "--stdin", send=self.run("pack-objects", "-q", "--stdout", send=objects))
        (target / ".git" / "shallow").write_bytes(_lines(name for name in commits if name not in with_history))
        return copy

    def shallow_commits(self) -> set[str]:
        """The commits at which a shallow clone's history is cut."""
        listing = self.folder / self.text("rev-parse", "--git-path", "shallow")
        return set(listing.read_text().split()) if listing.is_file() else set()

    @contextmanager
    def _start(self, arguments: Iterable[str], *, stdin: int, stderr: int) -> Iterator[subprocess.Popen[bytes]]:
        command = ["git", "-C", str(self.folder), "-c", "core.quotePath=false", *arguments]
        try:
            git = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=self._environment)
        except FileNotFoundError as error:
            raise UserError("git is not installed, or is not on the PATH.") from error
        with git:
            try:
                yield git
            finally:
                git.kill()


def new_repository(folder: Path, *, sha256: bool = False) -> Git:
    folder.mkdir(parents=True, exist_ok=True)
    git = Git(folder, ours=True)
    git.run("init", "-q", "--template=", "--initial-branch=review", *(["--object-format=sha256"] if sha256 else []))
    return git


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
