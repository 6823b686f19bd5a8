"""A branch's history as the changes that were merged into it: a whole pull request, or a single commit."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import find_commit, read_range
from reviewbench.intake.changes.merge_messages import (
    merged_branch,
    pull_request_number,
    title_of_merge,
    without_numbers,
)
from reviewbench.support.errors import UserError
from reviewbench.support.git import Git

_TRUNKS = ("main", "master", "trunk")
_LISTING = ("rev-list", "--encoding=UTF-8", "--format=%x00%P%x00%ct%x00%an <%ae>%x00%s%x00%b%x00")


class MergedChange(NamedTuple):
    commit: str
    """The merge commit, or the change's only commit."""
    base: str
    """The branch just before. The change is what `head` holds since its merge base with this."""
    head: str
    title: str | None
    number: int | None
    """The pull request's, if the message gives it."""
    author: str
    """Of its first commit, as `name <address>`."""
    merged_at: datetime


class _Commit(NamedTuple):
    name: str
    parents: list[str]
    seconds: int
    author: str
    subject: str
    body: str

    @property
    def number(self) -> int | None:
        return pull_request_number(self.subject, self.body)


class BranchHistory:
    """Read with one git command, however many commits are then looked up."""

    def __init__(self, git: Git, branch: str = "HEAD") -> None:
        if not git.text("rev-list", "-1", "--all"):
            raise UserError(f"{git.folder}: this repository has no commits.")
        tip = find_commit(git, branch)
        own_name = git.text("branch", "--show-current") if branch == "HEAD" else branch.removeprefix("origin/")
        self._git, self._trunks = git, {*_TRUNKS, own_name}
        self._commits = {commit.name: commit for commit in _read_commits(git, tip)}
        self._owners: dict[str, MergedChange | None] = {}
        self.changes = list(self._oldest_first(tip))[::-1]
        """The last to be merged comes first."""

    def change_of(self, commit: str) -> MergedChange | None:
        """By its full id. None for a first commit, a merge that only joins lines of work, or one not on the branch."""
        return self._owners.get(commit)

    def read(self, merged: MergedChange) -> Change:
        change = read_range(self._git, merged.base, merged.head)
        change.values["title"] = merged.title
        return change

    def _oldest_first(self, tip: str) -> Iterator[MergedChange]:
        waiting = self._unseen_line(tip)
        while waiting:
            commit = waiting.pop()
            if commit.name in self._owners:
                continue
            side = [each for parent in commit.parents[1:] for each in self._unseen_line(parent)]
            if not commit.parents or self._only_joins(commit, side):
                self._owners[commit.name] = None
                waiting += side
            else:
                merged = _merged_change(commit, side)
                self._own(commit.name, merged)
                yield merged

    def _only_joins(self, commit: _Commit, side: list[_Commit]) -> bool:
        """As `git pull` does, or the merge of a release branch. What it brings in are changes of their own."""
        if len(commit.parents) == 1:
            return False
        if len(commit.parents) > 2 or not side:
            return True
        if commit.number:
            return _gathers_pull_requests(side)
        return merged_branch(commit.subject) in self._trunks or any(c.number for c in side)

    def _unseen_line(self, name: str) -> list[_Commit]:
        """First parents, newest first."""
        line = []
        while name in self._commits and name not in self._owners:
            line.append(commit := self._commits[name])
            name = commit.parents[0] if commit.parents else ""
        return line

    def _own(self, name: str, merged: MergedChange) -> None:
        waiting = [name]
        while waiting:
            if (name := waiting.pop()) not in self._owners:
                self._owners[name] = merged
                waiting += self._commits[name].parents


def _read_commits(git: Git, tip: str) -> Iterator[_Commit]:
    fields = iter(git.run(*_LISTING, tip, "--").decode(errors="replace").split("\0")[:-1])
    for header, parents, seconds, author, subject, body in zip(*[fields] * 6, strict=True):
        yield _Commit(header.split()[1], parents.split(), int(seconds or 0), author, subject, body)


def _gathers_pull_requests(line: list[_Commit]) -> bool:
    """A plain commit's number may be an issue's, so squashes count only where they are most of the line."""
    merged = [commit for commit in line if commit.number and len(commit.parents) > 1]
    numbers = {commit.number for commit in line if commit.number}
    plain = [commit for commit in line if len(commit.parents) == 1]
    return len(merged) > 1 or len(numbers) > max(1, (len(plain) + len(merged)) / 2)


def _merged_change(commit: _Commit, side: list[_Commit]) -> MergedChange:
    first = side[-1] if side else commit
    title = title_of_merge(commit.subject, commit.body) or first.subject
    return MergedChange(
        commit=commit.name,
        base=commit.parents[0],
        head=commit.parents[1] if side else commit.name,
        title=without_numbers(title),
        number=commit.number,
        author=first.author,
        merged_at=datetime.fromtimestamp(commit.seconds, UTC),
    )
