"""The changes that were merged into a branch."""

from collections.abc import Callable, Iterator
from itertools import islice

from reviewbench.intake.changes.branch_history import BranchHistory, MergedChange
from reviewbench.intake.changes.bulk.harvest import Candidate, FrozenCase, Harvest, gather
from reviewbench.intake.changes.bulk.selection import Selection
from reviewbench.intake.changes.bulk.skipping import (
    ChangedLines,
    Skip,
    skip_by_author,
    skip_by_content,
    skip_by_outline,
)
from reviewbench.intake.changes.commit_range import RangeReader, merge_base_of, shallow_hint
from reviewbench.support.errors import UserError
from reviewbench.support.git import Git

_OUTLINES_AT_ONCE = 50


def harvest_branch(
    git: Git, branch: str, selection: Selection, frozen: list[FrozenCase], on_progress: Callable[[int], None]
) -> Harvest:
    history = BranchHistory(git, branch)
    by_head = {case.head: case for case in frozen}
    changes = selection.ordered((each.commit, each) for each in history.changes if selection.covers(each.merged_at))
    if selection.sample and (hint := shallow_hint(git)):
        raise UserError(f"{git.folder}: a sample needs the whole history.{hint}")
    return gather(str(git.folder), _candidates(git, changes, selection, by_head), selection, on_progress)


def _candidates(
    git: Git, changes: Iterator[MergedChange], selection: Selection, by_head: dict[str | None, FrozenCase]
) -> Iterator[Candidate]:
    """Outlines are read many at a time, because a narrow --path may pass over thousands of changes."""
    reader, hint = RangeReader(git), shallow_hint(git)
    cut_short = UserError(f"{git.folder}: its history ends before the changes that you asked for.{hint}")
    while batch := list(islice(changes, _OUTLINES_AT_ONCE)):
        bases = {each.head: _fork_point(git, each) for each in batch}
        outlines = reader.changed_lines({head: base for head, base in bases.items() if base})
        for merged in batch:
            base, files = bases[merged.head], [ChangedLines(*file) for file in outlines.get(merged.head, [])]
            if base is None and hint:
                raise cut_short
            if base is None:
                yield Skip.UNRELATED
            elif skip := skip_by_author(selection, merged.author) or skip_by_outline(selection, files):
                yield skip
            elif merged.head in by_head:
                yield by_head[merged.head]
            else:
                change = reader.read(base, merged.head, merged.title)
                yield skip_by_content(selection, files, change) or change
    if hint:
        raise cut_short


def _fork_point(git: Git, merged: MergedChange) -> str | None:
    return merged.base if merged.head == merged.commit else merge_base_of(git, merged.base, merged.head)
