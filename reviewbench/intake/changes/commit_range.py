"""A change between two revisions of a git repository."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from reviewbench.domain.vocabulary import Side
from reviewbench.intake.changes.change import Change
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.git import SUBMODULE, Git

_COMPARE = ("diff-tree", "-r", "--find-renames", "-l20000", "--no-ext-diff", "--no-textconv")
_PLAIN = ("-c", f"core.attributesFile={os.devnull}", "-c", "diff.suppressBlankEmpty=false")


def open_repository(folder: Path) -> Git:
    """At its root, from any folder inside it."""
    if not folder.is_dir():
        raise UserError(f"{folder}: there is no such folder.")
    return Git((folder / Git(folder).text("rev-parse", "--show-cdup")).resolve())


def find_commit(git: Git, revision: str) -> str:
    commit = git.commit(revision)
    if commit is None:
        raise UserError(f"{git.folder}: there is no revision '{revision}' in this repository.{shallow_hint(git)}")
    return commit


def shallow_hint(git: Git) -> str:
    if not git.shallow_commits():
        return ""
    return (
        " It is a shallow clone. Run: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        " (in GitHub Actions, check out with fetch-depth: 0)."
    )


def read_repository(folder: Path, base: str, head: str) -> Change:
    change = read_range(open_repository(folder), base, head)
    change.source = str(folder)
    return change


def read_range(git: Git, base: str, head: str) -> Change:
    base_commit, head_commit = find_commit(git, base), find_commit(git, head)
    merge_base = merge_base_of(git, base_commit, head_commit)
    if merge_base is None:
        raise UserError(f"{git.folder}: '{base}' and '{head}' have no common ancestor.{shallow_hint(git)}")
    title = git.text("rev-list", "-1", "--format=%s", head_commit).partition("\n")[2][:500] or None
    change = RangeReader(git).read(merge_base, head_commit, title)
    if not change.values["diff"]:
        raise UserError(f"{git.folder}: '{head}' changes nothing since its merge base with '{base}'. Are they swapped?")
    return change


def merge_base_of(git: Git, base: str, head: str) -> str | None:
    try:
        return git.text("merge-base", "--end-of-options", base, head)
    except UserError:
        return None


class RangeReader:
    """Compares commits that are given by their full ids."""

    def __init__(self, git: Git) -> None:
        self._git, self._git_folder = git, Path(git.text("rev-parse", "--absolute-git-dir"))

    def read(self, base: str, head: str, title: str | None) -> Change:
        git = self._git
        listing, _, patch = self._compare("--raw", "--patch", base, head).partition(b"\0\0")
        values = {"case": f"{git.folder.name}-{head[:10]}", "title": title, "base": base, "head": head}
        change = Change(str(git.folder), values | {"diff": patch.decode(errors="replace")}, repository=str(git.folder))
        versions = list(_changed_versions(listing + b"\0")) if listing else []
        sizes = git.sizes(object_id for *_, object_id in versions)
        versions = [version for version, size in zip(versions, sizes, strict=True) if size <= limits.SOURCE_FILE_BYTES]
        for (side, path, _), content in zip(versions, git.blobs(object_id for *_, object_id in versions), strict=True):
            change.keep_file(side, path, content)
        return change

    def changed_lines(self, bases: dict[str, str]) -> dict[str, list[tuple[str, int]]]:
        """For each head that differs from its base, each file's path and how many lines it gains and loses."""
        pairs = "".join(f"{head} {base}\n" for head, base in bases.items())
        fields = iter(self._compare("--numstat", "--stdin", send=pairs.encode()).decode(errors="replace").split("\0"))
        by_head: dict[str, list[tuple[str, int]]] = {}
        for field in filter(None, fields):
            if field in bases:
                files = by_head[field] = []
                continue
            *counts, path = field.split("\t", 2)
            if not path:
                _old_path, path = next(fields), next(fields)
            files.append((path, sum(int(count) for count in counts if count != "-")))
        return by_head

    def _compare(self, *arguments: str, send: bytes = b"") -> bytes:
        with tempfile.TemporaryDirectory() as empty:
            # Away from the working tree and its index, no `.gitattributes` can hide a file's lines from the diff.
            objects = Git(self._git_folder, GIT_INDEX_FILE=str(Path(empty, "index")))
            return objects.run(*_PLAIN, *_COMPARE, "-z", *arguments, send=send)


def _changed_versions(listing: bytes) -> Iterator[tuple[Side, str, str]]:
    fields = iter(listing.decode(errors="replace").split("\0")[:-1])
    for about in fields:
        old_mode, new_mode, old_id, new_id, status = about.removeprefix(":").split()
        old_path = next(fields)
        new_path = next(fields) if status[0] in "RC" else old_path
        if old_mode not in ("000000", SUBMODULE):
            yield Side.LEFT, old_path, old_id
        if new_mode not in ("000000", SUBMODULE):
            yield Side.RIGHT, new_path, new_id
