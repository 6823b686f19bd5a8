"""Blame for many fixes in one walk down the history.

`git blame` walks the history again for each file of each fix, and compares the same versions each time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from reviewbench.domain.diff import ADDED, FileDiff, parse_diff
from reviewbench.domain.records import BlamedLine
from reviewbench.mining.code_lines import MovedCode, Suspect
from reviewbench.mining.commit_log import LoggedCommit, read_diffs
from reviewbench.support.git import Git

DAY = 24 * 60 * 60
HORIZON_DAYS = 5 * 365
"""A line that is older than this at its fix is not followed."""
_COMMITS_AT_ONCE = 100
_BARE = ("--unified=0", "--ignore-all-space")


class Authored(NamedTuple):
    suspect: Suspect
    commit: LoggedCommit
    written: BlamedLine


@dataclass
class _Trace:
    fix: LoggedCommit
    suspect: Suspect
    path: str
    line: int


class LineTracer:
    def __init__(self, git: Git, log: list[LoggedCommit], suspects: Mapping[str, list[Suspect]]) -> None:
        """`suspects` is by fix."""
        self._git, self._log = git, log
        self._waiting: dict[str, list[_Trace]] = defaultdict(list)
        self._open = {fix: len(lines) for fix, lines in suspects.items()}
        self._found: dict[str, list[Authored]] = defaultdict(list)
        self._paths: set[str] = set()
        self._diffs: dict[tuple[str, str], str] = {}
        for fix in log:
            for each in suspects.get(fix.name, ()):
                self._waiting[fix.parents[0]].append(_Trace(fix, each, each.path, each.line))

    def finished(self) -> Iterator[dict[str, list[Authored]]]:
        """Who wrote each fix's lines, a few fixes at a time, as soon as that is known."""
        for start in range(0, len(self._log), _COMMITS_AT_ONCE):
            commits = self._log[start : start + _COMMITS_AT_ONCE]
            self._paths = set()
            for at, commit in enumerate(commits):
                if traces := self._within_horizon(commit):
                    if not self._paths.issuperset(trace.path for trace in traces):
                        self._read_ahead(commits[at:], traces)
                    self._pass_on(commit, traces)
            if done := [fix for fix, left in self._open.items() if not left]:
                yield {fix: self._close(fix) for fix in done}
            if not self._open:
                return

    def _close(self, fix: str) -> list[Authored]:
        del self._open[fix]
        return self._found.pop(fix, [])

    def _within_horizon(self, commit: LoggedCommit) -> list[_Trace]:
        kept = []
        for trace in self._waiting.pop(commit.name, ()):
            if commit.parents and trace.fix.seconds - commit.seconds <= HORIZON_DAYS * DAY:
                kept.append(trace)
            else:
                self._open[trace.fix.name] -= 1
        return kept

    def _read_ahead(self, commits: list[LoggedCommit], traces: list[_Trace]) -> None:
        coming = [trace for commit in commits for trace in self._waiting.get(commit.name, ())]
        self._paths = {trace.path for trace in (*traces, *coming)}
        pairs = [(commit.name, commit.parents[0]) for commit in commits if commit.parents]
        diffs = read_diffs(self._git, pairs, *_BARE, "--no-renames", paths=self._paths)
        self._diffs = dict(zip(pairs, diffs, strict=True))

    def _pass_on(self, commit: LoggedCommit, traces: list[_Trace]) -> None:
        """Each line goes to the first parent that has it. The commit wrote those that none has."""
        for parent in commit.parents:
            pair = (commit.name, parent)
            diff = self._diffs.get(pair)
            if diff is None:
                [diff] = read_diffs(self._git, [pair], *_BARE, "--no-renames", paths={each.path for each in traces})
            if not (traces := self._inherited_from(parent, parse_diff(diff, names_only=True), traces)):
                return
        # Only the whole diff shows a renamed file, or code that came from another.
        for parent in commit.parents:
            [diff] = read_diffs(self._git, [(commit.name, parent)], *_BARE, "--find-renames")
            files = parse_diff(diff)
            traces = self._moved_from(parent, MovedCode(files), self._inherited_from(parent, files, traces))
            if not traces:
                return
        added = {(file.path, line.new): line.text for file in files for line in file.lines if line.kind == ADDED}
        for trace in traces:
            self._open[trace.fix.name] -= 1
            if text := added.get((trace.path, trace.line)):
                written = BlamedLine(path=trace.path, line=trace.line, text=text)
                self._found[trace.fix.name].append(Authored(trace.suspect, commit, written))

    def _inherited_from(self, parent: str, files: list[FileDiff], traces: list[_Trace]) -> list[_Trace]:
        """Hands the parent its lines, and returns the rest."""
        by_path = {file.new_path: file for file in files}
        rest = []
        for trace in traces:
            if file := by_path.get(trace.path):
                line = _line_before(file, trace.line)
                if line is None or file.old_path is None:
                    rest.append(trace)
                    continue
                trace.path, trace.line = file.old_path, line
            self._waiting[parent].append(trace)
        return rest

    def _moved_from(self, parent: str, moved: MovedCode, traces: list[_Trace]) -> list[_Trace]:
        rest = []
        for trace in traces:
            if source := moved.source_of(trace.path, trace.line):
                trace.path, trace.line = source
                self._waiting[parent].append(trace)
            else:
                rest.append(trace)
        return rest


def _line_before(file: FileDiff, number: int) -> int | None:
    """None for a line that the diff, which has no context, adds."""
    if file.binary:
        return None
    before = number
    for hunk in file.hunks:
        removed, start, added = _extent(hunk.header)
        # A hunk that only removes lines is numbered by the line before it.
        if number < (start if added else start + 1):
            break
        if number < start + added:
            return None
        before += removed - added
    return before


@lru_cache(maxsize=4096)
def _extent(header: str) -> tuple[int, int, int]:
    """How many lines a hunk removes, where its new lines start, and how many they are."""
    _, removed, start, added = map(int, re.findall(r"\d+", header)[:4])
    return removed, start, added
