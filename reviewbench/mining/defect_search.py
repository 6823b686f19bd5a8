"""From a repository's fixes to the commits that may have introduced their defects."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from reviewbench.domain.diff import CONTEXT, FileDiff, files_of_stored_diff
from reviewbench.domain.records import DefectCandidate, FixEvidence
from reviewbench.domain.vocabulary import Confidence
from reviewbench.intake.changes.branch_history import BranchHistory, MergedChange
from reviewbench.intake.changes.commit_range import merge_base_of
from reviewbench.mining.blame_ranking import LARGEST_FIX, BlameRanking, Culprit
from reviewbench.mining.code_lines import is_product_code, suspects_of
from reviewbench.mining.commit_log import LoggedCommit, read_diffs
from reviewbench.mining.fix_messages import Statement, defect_sentence, fix_signal, statements
from reviewbench.mining.line_tracing import Authored, LineTracer
from reviewbench.support import limits
from reviewbench.support.git import Git

_FIXES_AT_ONCE = 50


class SearchStep(NamedTuple):
    fixes: int
    """How many were finished in this step."""
    candidates: list[DefectCandidate]


class DefectSearch:
    def __init__(self, git: Git, history: BranchHistory, log: list[LoggedCommit]) -> None:
        self._git, self._history, self._log = git, history, log
        self._by_name = {commit.name: commit for commit in log}
        self._names = sorted(self._by_name)
        self._position = {commit.name: at for at, commit in enumerate(log)}
        self._by_subject = {commit.subject: commit for commit in reversed(log)}
        self._by_number = {change.number: self._by_name[change.commit] for change in history.changes if change.number}
        self._fork_points: dict[MergedChange, str] = {}
        self._ranking = BlameRanking(log)

    def is_fix(self, commit: LoggedCommit) -> bool:
        return len(commit.parents) == 1 and bool(self._stated(commit) or fix_signal(commit.subject, commit.body))

    def trace(self, fixes: list[LoggedCommit]) -> Iterator[SearchStep]:
        suspects = {}
        for start in range(0, len(fixes), _FIXES_AT_ONCE):
            some = fixes[start : start + _FIXES_AT_ONCE]
            for fix, diff in zip(some, self._diffs(some, "--ignore-all-space"), strict=True):
                files = files_of_stored_diff(diff)
                suspects[fix.name] = suspects_of(files) if self._is_small(fix, files) else []
        for finished in LineTracer(self._git, self._log, suspects).finished():
            culprits = {}
            for name, authored in finished.items():
                fix = self._by_name[name]
                blamed = self._from_statements(fix, authored) or self._ranking.culprits(fix, suspects[name], authored)
                if kept := self._of_earlier_changes(fix, blamed):
                    culprits[name] = kept
            traced = [self._by_name[name] for name in culprits]
            candidates = [
                self._candidate(fix, diff, culprit, change)
                for fix, diff in zip(traced, self._diffs(traced), strict=True)
                for change, culprit in culprits[fix.name].items()
            ]
            yield SearchStep(len(finished), candidates)

    def _diffs(self, fixes: list[LoggedCommit], *options: str) -> list[str]:
        return read_diffs(self._git, [(fix.name, fix.parents[0]) for fix in fixes], "--find-renames", *options)

    def _is_small(self, fix: LoggedCommit, files: list[FileDiff]) -> bool:
        signal = fix_signal(fix.subject, fix.body)
        changed = sum(line.kind != CONTEXT for file in files if is_product_code(file.path) for line in file.lines)
        return changed <= (LARGEST_FIX[signal] if signal else max(LARGEST_FIX.values()))

    def _stated(self, fix: LoggedCommit) -> list[LoggedCommit]:
        named = filter(None, map(self._named_by, statements(fix.subject, fix.body)))
        return [commit for commit in named if self._position[commit.name] > self._position[fix.name]]

    def _named_by(self, statement: Statement) -> LoggedCommit | None:
        if statement.commit is None:
            return self._by_number.get(statement.number or 0)
        at = bisect_left(self._names, statement.commit)
        names = [name for name in self._names[at : at + 2] if name.startswith(statement.commit)]
        if len(names) == 1:
            return self._by_name[names[0]]
        return self._by_subject.get(statement.subject) if statement.subject else None

    def _from_statements(self, fix: LoggedCommit, authored: list[Authored]) -> list[Culprit]:
        """Blame only finds their lines."""
        change_of = self._history.change_of
        lines = sorted(authored, key=lambda each: (not each.suspect.changed, each.suspect))
        return [
            Culprit(
                commit,
                Confidence.STATED,
                [each.written for each in lines if change_of(each.commit.name) == change_of(commit.name)],
            )
            for commit in self._stated(fix)
        ]

    def _of_earlier_changes(self, fix: LoggedCommit, culprits: list[Culprit]) -> dict[MergedChange, Culprit]:
        """One for each merged change. A defect that was fixed in its own pull request was never merged."""
        own = self._history.change_of(fix.name)
        kept: dict[MergedChange, Culprit] = {}
        for culprit in culprits:
            change = self._history.change_of(culprit.commit.name)
            if change and change != own and self._fork_point(change):
                kept.setdefault(change, culprit)
            elif culprit.confidence != Confidence.STATED:
                # The rest are less likely still.
                break
        return kept

    def _candidate(self, fix: LoggedCommit, diff: str, culprit: Culprit, change: MergedChange) -> DefectCandidate:
        own = self._history.change_of(fix.name)
        first = next(iter(culprit.blamed), None)
        changed = (file.old_path for file in files_of_stored_diff(diff, names_only=True) if file.old_path)
        return DefectCandidate(
            fix=fix.name,
            introduced=culprit.commit.name,
            confidence=culprit.confidence,
            path=first.path if first else min(changed, key=lambda path: not is_product_code(path), default=None),
            line=first.line if first else None,
            text=defect_sentence(fix.subject),
            evidence=FixEvidence(
                message=f"{fix.subject}\n\n{fix.body}".strip()[: limits.TEXT_CHARACTERS],
                diff=_shortened(diff),
                base=self._fork_point(change),
                head=change.head,
                title=change.title,
                fix_head=own.head if own else None,
                blamed=culprit.blamed,
            ),
        )

    def _fork_point(self, change: MergedChange) -> str:
        """What the change's case will have as its base. Empty where it brought in another project's history."""
        if change.head == change.commit:
            return change.base
        if change not in self._fork_points:
            self._fork_points[change] = merge_base_of(self._git, change.base, change.head) or ""
        return self._fork_points[change]


def _shortened(diff: str) -> str:
    """The product's code first, then as many whole files as a person might read."""
    parts = re.split(r"(?m)^(?=diff --git )", diff)
    parts.sort(key=lambda part: not all(is_product_code(f.path) for f in files_of_stored_diff(part, names_only=True)))
    kept = ""
    for part in parts:
        if len(kept) + len(part) <= limits.TEXT_CHARACTERS:
            kept += part
    return kept
