"""A fresh checkout of a case's head, which leads neither to the study nor to later commits."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from reviewbench.domain.vocabulary import Side
from reviewbench.runner.briefing.brief import Brief
from reviewbench.store.study_store import Store
from reviewbench.store.tables import source_files
from reviewbench.support.git import SUBMODULE, Git, new_repository

File = tuple[str, str, bytes]
"""Mode, path and content."""


class Checkout(NamedTuple):
    base: str
    head: str
    lacks_changed_files: bool = False


def check_out(store: Store, brief: Brief, folder: Path) -> Checkout:
    """Where something is withheld, or there is no repository, base and head are rebuilt, and have new ids."""
    if brief.repository and brief.base and brief.head:
        source = Git(Path(brief.repository))
        if not (brief.withholding and brief.withholding.may_change(source.paths_between(brief.base, brief.head))):
            source.copy_history(brief.base, brief.head, folder).run("reset", "-q", "--hard", brief.head)
            return Checkout(brief.base, brief.head)
        return _rebuild(folder, brief, _committed(source, brief.base), _committed(source, brief.head))
    with store.read() as connection:
        rows = connection.execute(select(source_files).where(source_files.c.case_id == brief.case_id)).all()
    sides = [[("100644", row.path, row.content.encode()) for row in rows if row.side == side] for side in Side]
    needed = {file.new_path for file in brief.files if file.new_path and file.hunks}
    lacking = not brief.files or bool(needed - {path for _, path, _ in sides[1]})
    return _rebuild(folder, brief, *sides)._replace(lacks_changed_files=lacking)


def _committed(source: Git, commit: str) -> Iterable[File]:
    entries = [entry for entry in source.tree(commit) if entry.mode != SUBMODULE]
    for entry, content in zip(entries, source.blobs(entry.object_id for entry in entries), strict=True):
        yield entry.mode, entry.path, content


def _rebuild(folder: Path, brief: Brief, base: Iterable[File], head: Iterable[File]) -> Checkout:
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
    git.run("reset", "-q", "--hard")
    new_base, new_head = git.text("rev-parse", "HEAD~", "HEAD").split()
    return Checkout(new_base, new_head)


def _stays_inside(path: str) -> bool:
    """A patch may name any path."""
    return not {part.lower() for part in path.split("/")} & {"", ".", "..", ".git"}
