"""Joins the patches of a series into one diff, from only the lines that the patches show."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from reviewbench.domain.diff import ADDED, REMOVED, FileDiff, parse_diff
from reviewbench.domain.diff_names import NO_FILE, quote
from reviewbench.intake.changes.diff_cutting import HUNK_HEADER, file_sections, header_and_hunks, hunk_text, lines_of
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError

MOST_LINES = 5_000_000
"""In all the files that a series changes more than once, up to the last line that it changes."""

_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
_MODE = re.compile(r"^(?:new file|deleted file|new) mode (\d+)", re.MULTILINE)

Step = tuple[FileDiff, str]
"""One patch's change to one file, parsed and as text."""


class _DoesNotFollow(Exception):
    pass


def joined_series(diff: str, source: str) -> str:
    """A file that only one patch changes keeps its text."""
    histories = _histories(diff, source)
    parts, room = [], MOST_LINES
    for steps in histories:
        if len(steps) == 1:
            parts.append(steps[0][1])
            continue
        room -= max((line.old or line.new or 0 for file, _ in steps for line in file.lines), default=0)
        if room < 0 or any(int(found[1]) > MOST_LINES for _, text in steps for found in HUNK_HEADER.finditer(text)):
            advice = f"Add {option('repo')} and {option('base')}."
            raise UserError(f"{source}: the series spans over {MOST_LINES:,} lines. {advice}")
        try:
            parts.append(_joined(steps))
        except _DoesNotFollow:
            raise UserError(
                f"{source}: it changes {steps[-1][0].path} more than once, and a later change does not follow from the "
                "one before. Give each patch once, oldest first."
            ) from None
    if not any(parts):
        raise UserError(f"{source}: the series changes nothing in the end.")
    return "".join(parts)


def _histories(diff: str, source: str) -> list[list[Step]]:
    histories: list[list[Step]] = []
    at_path: dict[str | None, list[Step]] = {}
    for section in file_sections(diff):
        file = next(iter(parse_diff(section, source)), FileDiff(None, None, False, []))
        is_copy = "\ncopy from " in header_and_hunks(section)[0]
        steps = [] if is_copy else at_path.pop(file.old_path, [])
        if not steps:
            histories.append(steps)
        steps.append((file, section))
        if file.new_path:
            if file.new_path in at_path:
                raise UserError(f"{source}: it makes {file.new_path} more than once. Give each patch once.")
            at_path[file.new_path] = steps
    return histories


def _joined(steps: list[Step]) -> str:
    old_path, new_path = steps[0][0].old_path, steps[-1][0].new_path
    if not (old_path or new_path):
        return ""
    old, new = quote(f"a/{old_path or new_path}"), quote(f"b/{new_path or old_path}")
    headers = [header_and_hunks(text)[0] for _, text in steps]
    mode = ["100644", *_MODE.findall("".join(headers))][-1]
    header = f"diff --git {old} {new}\n"
    if not (old_path and new_path):
        header += f"{'new' if new_path else 'deleted'} file mode {mode}\n"
    elif old_path != new_path:
        header += f"rename from {quote(old_path)}\nrename to {quote(new_path)}\n"
    old, new = old if old_path else NO_FILE, new if new_path else NO_FILE
    if any(file.binary for file, _ in steps):
        return f"{header}Binary files {old} and {new} differ\n"

    file, blob = _PartlyKnownFile(), ""
    for (_, text), written in zip(steps, headers, strict=True):
        before, after = found.groups() if (found := _BLOBS.search(written)) else ("", "")
        if not (before.startswith(blob) or blob.startswith(before)):
            raise _DoesNotFollow
        blob = after
        file.apply(header_and_hunks(text)[1])
    if hunks := file.hunks():
        return f"{header}--- {old}\n+++ {new}\n{hunks}"
    return "" if old_path == new_path else header


@dataclass
class _PartlyKnownFile:
    base: list[str | None] = field(default_factory=list)
    """The lines before the series. None is a line that no patch has shown."""
    now: list[int | str] = field(default_factory=list)
    """A line of the base, by its index, or the text of a line that was added."""

    def apply(self, hunks: list[str]) -> None:
        after: list[int | str] = []
        at = 0
        for hunk in hunks:
            stated = HUNK_HEADER.match(hunk)
            assert stated
            # A side with no lines is numbered by the line before it.
            start = int(stated[1]) - (stated[2] != "0")
            if start < at:
                raise _DoesNotFollow
            self._reach(start)
            after += self.now[at:start]
            at = start
            for kind, text in _signed_lines(hunk):
                if kind == ADDED:
                    after.append(text)
                    continue
                self._learn(at, text)
                if kind != REMOVED:
                    after.append(self.now[at])
                at += 1
        self.now = after + self.now[at:]

    def hunks(self) -> str:
        """Each stretch between lines that no patch has shown is compared by itself."""
        parts: list[str] = []
        old_start = new_start = 0
        for new_end, line in enumerate([*self.now, len(self.base)]):
            if isinstance(line, int) and (line == len(self.base) or self.base[line] is None):
                if line > old_start or new_end > new_start:
                    old = [text or "" for text in self.base[old_start:line]]
                    new = [self._text(each) or "" for each in self.now[new_start:new_end]]
                    parts += _compared(old, new, old_start, new_start)
                old_start, new_start = line + 1, new_end + 1
        return "".join(parts)

    def _text(self, line: int | str) -> str | None:
        return self.base[line] if isinstance(line, int) else line

    def _reach(self, length: int) -> None:
        more = length - len(self.now)
        self.now += range(len(self.base), len(self.base) + more)
        self.base += [None] * more

    def _learn(self, at: int, text: str) -> None:
        self._reach(at + 1)
        line = self.now[at]
        if isinstance(line, int) and self.base[line] is None:
            self.base[line] = text
        if self._text(line) != text:
            raise _DoesNotFollow


def _signed_lines(hunk: str) -> list[tuple[str, str]]:
    """Each line's sign, and its text as the file has it."""
    stated = HUNK_HEADER.match(hunk)
    assert stated
    signed: list[tuple[str, str]] = []
    owed_old, owed_new = int(stated[2] or 1), int(stated[4] or 1)
    for line in lines_of(hunk)[1:]:
        if line[0] == "\\" and signed:
            signed[-1] = signed[-1][0], signed[-1][1].removesuffix("\n")
        elif owed_old > 0 or owed_new > 0:
            signed.append((line[0], line[1:] or "\n"))
            owed_old, owed_new = owed_old - (line[0] != ADDED), owed_new - (line[0] != REMOVED)
    return signed


def _compared(old: list[str], new: list[str], old_offset: int, new_offset: int) -> list[str]:
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes():
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                lines += [f" {text}" for text in old[old_from:old_to]]
            else:
                lines += [f"-{text}" for text in old[old_from:old_to]] + [f"+{text}" for text in new[new_from:new_to]]
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
        starts = old_offset + old_from + (old_to > old_from), new_offset + new_from + (new_to > new_from)
        hunks.append(hunk_text(*starts, lines_of("".join(ended))))
    return hunks
