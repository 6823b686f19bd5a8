"""A diff that was saved with a terminal's colours."""

import re

from reviewbench.intake.changes.diff_cutting import HUNK_HEADER, lines_of
from reviewbench.support.errors import UserError

_CODE = r"\x1b\[[\d;]*m"
_COLOUR = re.compile(_CODE)
_COLOURED_HEADER = re.compile(rf"^{_CODE}(?:diff -|--- |@@ -)", re.MULTILINE)
_RESET_BEFORE_GITS = re.compile(r"\x1b\[(?:0|39)m\x1b\[m")


def without_colour(text: str, source: str) -> str:
    """In a plain diff, such codes belong to the files, and stay."""
    if not _COLOURED_HEADER.search(text):
        return text
    lines, is_in_hunk = [], False
    for line in lines_of(text):
        lines.append(plain := _COLOUR.sub("", line))
        is_in_hunk = is_in_hunk and plain.startswith(("+", "-", " ", "\\"))
        if is_in_hunk and _has_codes_of_its_own(line):
            raise UserError(
                f"{source}: its colours cannot be told from colour codes in the files. Save the diff without colour."
            )
        is_in_hunk = is_in_hunk or bool(HUNK_HEADER.match(plain))
    return "".join(lines)


def _has_codes_of_its_own(line: str) -> bool:
    """A diff colours a line's sign, its text and the blanks around that, each as a whole."""
    signed, *rest = filter(None, _COLOUR.split(line))
    return sum(bool(piece.strip()) for piece in (signed[1:], *rest)) > 1 or bool(_RESET_BEFORE_GITS.search(line))
