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
        raise UserError(f"{git.folder}: there is no revision '{revision}' in this repository.{_shallow_hint(git)}")
    return commit


def _shallow_hint(git: Git) -> str:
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
    folder = git.folder
    base_commit, head_commit = find_commit(git, base), find_commit(git, head)
    try:
        merge_base = git.text("merge-base", base_commit, head_commit)
    except UserError as error:
        raise UserError(f"{folder}: '{base}' and '{head}' have no common ancestor.{_shallow_hint(git)}") from error
    values = {
        "case": f"{git.folder.name}-{head_commit[:10]}",
        "title": git.text("rev-list", "-1", "--format=%s", head_commit).partition("\n")[2][:500] or None,
        "base": merge_base,
        "head": head_commit,
    }
    change = Change(str(folder), values, repository=str(git.folder))
    with tempfile.TemporaryDirectory() as empty:
        # Away from the working tree and its index, no `.gitattributes` can hide a file's lines from the diff.
        objects = Git(Path(git.text("rev-parse", "--absolute-git-dir")), GIT_INDEX_FILE=str(Path(empty, "index")))
        values["diff"] = objects.run(*_PLAIN, *_COMPARE, "--patch", merge_base, head_commit).decode(errors="replace")
        versions = list(_changed_versions(objects.run(*_COMPARE, "--raw", "-z", merge_base, head_commit)))
    if not values["diff"]:
        raise UserError(f"{folder}: '{head}' changes nothing since its merge base with '{base}'. Are they swapped?")
    sizes = git.sizes(object_id for *_, object_id in versions)
    versions = [version for version, size in zip(versions, sizes, strict=True) if size <= limits.SOURCE_FILE_BYTES]
    for (side, path, _), content in zip(versions, git.blobs(object_id for *_, object_id in versions), strict=True):
        change.keep_file(side, path, content)
    return change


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
