"""The code that a judge is shown with a claim. It cannot browse as a rater does, so the likeliest parts come first."""

from collections.abc import Iterator

from sqlalchemy import Connection

from reviewbench.domain.diff import FileDiff
from reviewbench.machine.question_prompts import Block
from reviewbench.rating.code.case_code import CaseCode, Revision, split_lines
from reviewbench.rating.code.places import Place
from reviewbench.runner.briefing.withholding import Withholding

LEFT_OUT = "[more is left out]"
_LONGEST_LINE = 500


class Excerpts:
    """Of one case, without a committed study or what the protocol withholds."""

    def __init__(self, code: CaseCode, withholding: Withholding, characters: int) -> None:
        self._code, self._withholding, self._characters = code, withholding, characters
        self._files = {path: file for path, file in code.files.items() if not self._hides(file)}
        self._listings = {path: self._listing(file) for path, file in self._files.items()}

    def for_claim(self, connection: Connection, claim: str, place: Place | None) -> list[Block]:
        lines = self._cited_file(connection, place) if place else []
        cited = _around(lines, ((place and place.line) or 1) - 1, self._characters // 3)
        return [("cited-file", cited), ("diff", "\n\n".join(self._diff(claim, place, self._characters - len(cited))))]

    def _hides(self, file: FileDiff) -> bool:
        return self._withholding.hides(file.old_path) or self._withholding.hides(file.new_path)

    def _listing(self, file: FileDiff) -> list[str]:
        """Patterns see the code as it is in the file, without signs or numbers."""
        texts = self._withholding.text("\n".join(line.text for line in file.lines)).split("\n")
        return [
            f"{line.old or '':>5} {line.new or '':>5} {line.kind}{text[:_LONGEST_LINE]}"
            for line, text in zip(file.lines, texts, strict=True)
        ]

    def _cited_file(self, connection: Connection, place: Place) -> list[str]:
        code, changed = self._code, self._code.changed_file(place.path)
        path = changed.old_path if changed and place.on_base else place.path
        if not path or self._withholding.hides(path) or (changed and self._hides(changed)):
            return []
        revision: Revision = "base" if place.on_base else "head"
        text = code.stored_files(connection, revision, path).get(path)
        if text is None and code.repository:
            text = code.repository.read(code.commit(revision), path)
        lines = split_lines(self._withholding.text(text or ""))
        return [f"{number:>5} {line[:_LONGEST_LINE]}" for number, line in enumerate(lines, 1)]

    def _diff(self, claim: str, place: Place | None, room: int) -> Iterator[str]:
        # An imported diff may be a mere excerpt, in which withheld files cannot be told from others.
        if not self._code.files and not self._withholding:
            yield _around([line[:_LONGEST_LINE] for line in split_lines(self._code.diff)], 0, room)
        cited = place.path if place else None
        for path in sorted(self._files, key=lambda path: (path != cited, path.rpartition("/")[2] not in claim)):
            if room < _LONGEST_LINE:
                yield LEFT_OUT
                return
            file = self._files[path]
            heading = f"File {path} ({file.status})\n"
            centre = _nearest(file, place) if place and path == cited else 0
            yield (text := heading + _around(self._listings[path], centre, room - len(heading)))
            room -= len(text)


def _nearest(file: FileDiff, place: Place) -> int:
    numbers = [line.old if place.on_base else line.new for line in file.lines]
    return min(((abs(n - (place.line or 0)), at) for at, n in enumerate(numbers) if n), default=(0, 0))[1]


def _around(lines: list[str], centre: int, room: int) -> str:
    """As many lines as fit, spreading from the centre."""
    start = end = max(0, min(centre, len(lines) - 1))
    while start > 0 or end < len(lines):
        is_downward = end < len(lines) and (start == 0 or end - centre <= centre - start)
        room -= len(lines[end if is_downward else start - 1]) + 1
        if room < 0:
            break
        start, end = (start, end + 1) if is_downward else (start - 1, end)
    return "\n".join([LEFT_OUT] * (start > 0) + lines[start:end] + [LEFT_OUT] * (end < len(lines)))
