"""A fresh checkout of a case's head. It has two neutral commits, since a real one may give the defect away."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from reviewbench.domain.vocabulary import Side
from reviewbench.runner.briefing.brief import Brief, for_checkout
from reviewbench.store.study_store import Store
from reviewbench.store.tables import source_files
from reviewbench.support.git import SUBMODULE, Git, TreeEntry, new_repository
from reviewbench.support.writing.phrases import counted

File = tuple[str, str, bytes]
"""Mode, path and content."""

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_SIZES = range(120, 1024)


class Checkout(NamedTuple):
    base: str
    head: str
    gaps: str | None
    """What a full clone would have, and this lacks."""
    lacking: set[str]
    """The changed paths whose content is not there."""


def check_out(store: Store, brief: Brief, folder: Path) -> Checkout:
    if brief.repository and brief.base and brief.head:
        return _from_repository(Git(Path(brief.repository)), [brief.base, brief.head], for_checkout(brief), folder)
    with store.read() as connection:
        rows = connection.execute(select(source_files).where(source_files.c.case_id == brief.case_id)).all()
    base, head = ([("100644", row.path, row.content.encode()) for row in rows if row.side == side] for side in Side)
    # A case that was imported as a table has no stored files, but its diff holds those that it adds.
    stored = {path for _, path, _ in head}
    for file in brief.files:
        if file.status == "added" and not file.binary and file.path not in stored:
            head.append(("100644", file.path, "".join(f"{line.text}\n" for line in file.lines).encode()))
    present = {path for _, path, content in head if not content.startswith(_LFS_POINTER)}
    lacking = {file.new_path for file in brief.files if file.new_path and not file.binary} - present
    gaps = f"the repository and {counted(len(lacking), 'changed file')}" if lacking else "the rest of the repository"
    return Checkout(*_check_out_head(_rebuild(folder, brief, base, head)), gaps if brief.diff else None, lacking)


def _from_repository(source: Git, commits: list[str], brief: Brief, folder: Path) -> Checkout:
    base, head = map(source.tree, commits)
    if brief.withholding and brief.withholding.may_change({entry.path for entry in base + head}):
        git = _rebuild(folder, brief, _committed(source, base), _committed(source, head))
    else:
        git = _copy_trees(source, commits, folder)
    made = _check_out_head(git)
    shown = [entry for entry in head if not brief.withholding.hides(entry.path)]
    hollow = {
        "submodule": {entry.path for entry in shown if entry.mode == SUBMODULE},
        "Git LFS file": _lfs_pointers(folder, shown),
    }
    gaps = " and ".join(counted(len(paths), noun) for noun, paths in hollow.items() if paths)
    return Checkout(*made, gaps or None, brief.paths & set[str]().union(*hollow.values()))


def _copy_trees(source: Git, commits: list[str], folder: Path) -> Git:
    """Far quicker than rebuilding, because the files stay packed."""
    trees = source.text("rev-parse", *(f"{commit}^{{tree}}" for commit in commits)).split()
    git = new_repository(folder, sha256=len(trees[0]) == 64)
    objects = source.run("rev-list", "--objects", *trees)
    git.run("index-pack", "--stdin", send=source.run("pack-objects", "-q", "--stdout", send=objects))
    base = git.text("commit-tree", trees[0], "-m", "Review")
    git.run("update-ref", "HEAD", git.text("commit-tree", trees[1], "-p", base, "-m", "Review"))
    return git


def _committed(source: Git, tree: list[TreeEntry]) -> Iterable[File]:
    entries = [entry for entry in tree if entry.mode != SUBMODULE]
    for entry, content in zip(entries, source.blobs(entry.object_id for entry in entries), strict=True):
        yield entry.mode, entry.path, content


def _rebuild(folder: Path, brief: Brief, base: Iterable[File], head: Iterable[File]) -> Git:
    stream = bytearray()
    for files in (base, head):
        stream += b"commit refs/heads/review\ncommitter ReviewBench <reviewbench@localhost> 946684800 +0000\n"
        stream += b"data 7\nReview\ndeleteall\n"
        for mode, path, original in files:
            if not brief.withholding.hides(path) and _stays_inside(path):
                content = brief.withholding.content(original)
                quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
                stream += b'M %s inline "%s"\ndata %d\n%s\n' % (mode.encode(), quoted, len(content), content)
    git = new_repository(folder)
    git.run("fast-import", "--quiet", send=bytes(stream))
    return git


def _check_out_head(git: Git) -> tuple[str, str]:
    git.run("reset", "-q", "--hard")
    base, head = git.text("rev-parse", "HEAD~", "HEAD").split()
    return base, head


def _lfs_pointers(folder: Path, tree: list[TreeEntry]) -> set[str]:
    """Only a repository whose attributes name the filter can have any."""
    files = {entry.path: folder / entry.path for entry in tree if entry.mode.startswith("100")}
    attributes = (file for file in files.values() if file.name == ".gitattributes" and file.is_file())
    if not any(b"filter=lfs" in file.read_bytes() for file in attributes):
        return set()
    small = {path: file for path, file in files.items() if file.is_file() and file.stat().st_size in _LFS_POINTER_SIZES}
    return {path for path, file in small.items() if file.read_bytes().startswith(_LFS_POINTER)}


def _stays_inside(path: str) -> bool:
    """A patch may name any path."""
    return not {part.lower() for part in path.split("/")} & {"", ".", "..", ".git"}
