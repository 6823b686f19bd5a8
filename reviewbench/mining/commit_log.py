"""A repository's commits and their diffs, read with as few git commands as can be."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from reviewbench.support.git import Git

_LISTING = ("rev-list", "--date-order", "--encoding=UTF-8", "--format=%x00%P%x00%ct%x00%s%x00%b%x00", "HEAD", "--")
_PLAIN = ("-c", f"core.attributesFile={os.devnull}", "-c", "diff.suppressBlankEmpty=false", "--literal-pathspecs")
_DIFFS = ("diff-tree", "--stdin", "--always", "-r", "--patch", "--no-ext-diff", "--no-textconv")
_COMMIT_LINE = re.compile(r"^[0-9a-f]{40,64}\n", re.MULTILINE)
_LONGEST_PATH_LIST = 20_000
"""In characters. A longer command line fails on Windows."""


class LoggedCommit(NamedTuple):
    name: str
    parents: list[str]
    seconds: int
    subject: str
    body: str


def read_log(git: Git) -> list[LoggedCommit]:
    """Newest first, and each commit before its parents."""
    fields = iter(git.run(*_LISTING).decode(errors="replace").split("\0")[:-1])
    return [
        LoggedCommit(header.split()[1], parents.split(), int(seconds or 0), subject, body)
        for header, parents, seconds, subject, body in zip(*[fields] * 5, strict=True)
    ]


def read_diffs(git: Git, pairs: list[tuple[str, str]], *options: str, paths: Collection[str] = ()) -> list[str]:
    """For each commit and parent, the diff from the parent. It covers at least `paths`, or with none, every file."""
    if not pairs:
        return []
    only = sorted(paths) if sum(map(len, paths)) <= _LONGEST_PATH_LIST else []
    asked = "".join(f"{commit} {parent}\n" for commit, parent in pairs).encode()
    output = git.run(*_PLAIN, *_DIFFS, *options, "--", *only, send=asked)
    return _COMMIT_LINE.split(output.decode(errors="replace"))[1:]
