"""What a commit's message says: whether it fixes a defect, and which change brought that in."""

import re
from enum import Enum, auto
from typing import NamedTuple

from reviewbench.intake.changes.merge_messages import without_numbers

_ID = r"([0-9a-f]{7,64})\b"
_BLAMING = (
    r"\b(?:(?:regression|regressed)(?: (?:was|is))?(?: introduced| caused)? (?:from|in|by|since|with|after)"
    r"|(?:broken|broke) (?:by|in|since|with)"
    r"|(?:bug|issue|problem|error|crash|leak|defect|failure|this),?(?: that| which)?(?: was| is| got)?"
    r" (?:introduced|caused) (?:by|in|with))"
    r":? (?:v?\d+\.[\d.]+ (?:by|in|with) )?(?:(?:the )?(?:commit|PR|MR|pull request|merge request) )?[(`]?"
)
_FIXES_LINE = re.compile(rf"^ *fixes:? *(?:commit )?{_ID}(?: *\(?[\"'“](.+?)[\"'”]?\)? *$)?", re.I | re.M)
_NAMED_COMMIT = re.compile(rf"(?:\bthis reverts commit |{_BLAMING}(?:\S+/commit/)?){_ID}", re.I)
_NAMED_NUMBER = re.compile(rf"(?:\breverts (?:[\w.-]+/[\w.-]+)?[#!]|{_BLAMING}(?:[#!]|GH-))(\d{{1,9}})\b", re.I)
_REVERTED_NUMBER = re.compile(r'Revert ".*\([#!](\d{1,9})\)"')
_REAPPLIES = re.compile(r'Reapply\b|Reland\b|Revert "Revert\b', re.I)

_OTHER_WORK = re.compile(
    r"(?:feat|feature|chore|docs?|documentation|tests?|testing|refactor|style|ci|build|perf|deps|release)"
    r"(?:\(.*?\))?!?:|(?:fixup|squash)!"
    r"|.*\b(?:typos?|spelling|grammar|lint\w*|clippy|flake8|checkpatch|whitespace|indentation|formatting|flaky"
    r"|(?:fix\w*|update) (?:\w+ )?(?:comments?|docs?|docstrings?|documentation|tests?|CI|style|warnings?)\W*$)",
    re.I,
)
_AREA = re.compile(r"(?:\[[^\]]*\] *|[\w./,()!-]+(?:, [\w./-]+)*: +)*")
_NEW_WORK = re.compile(
    r"(?:add(?!\w* (?:a |the )?missing)|implement|introduc|support|refactor|renam|mov|bump|upgrad|simplif|clean"
    r"|split|extract|convert|migrat|deprecat|optimi[sz]|document|prepar|releas|expos|extend)\w*\b",
    re.I,
)
_SYMPTOMS = (
    r"bugs?|crash\w*|segfault\w*|panic\w*|leak\w*|regression|deadlock\w*|race|overflow\w*|underflow|corrupt\w*"
    r"|use.after.free|double.free|uninitiali[sz]ed|off.by.one|out.of.bounds|infinite loop|null.(?:pointer|deref\w*)"
    r"|incorrect\w*|wrong\w*|broken|mistaken\w*|erroneous\w*|accidental\w*"
)
_SAYS_FIX = re.compile(rf"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|correct(?:s|ed|ly)?|{_SYMPTOMS})\b", re.I)
_GUARDS = re.compile(r"\b(?:avoid|prevent|don'?t|do not|missing|proper(?:ly)?|ensure|make sure|restore|handle)\b", re.I)
_TELLS_OF_A_DEFECT = re.compile(rf"\b(?:fix(?:es)? (?:this|that|it|by|the)|{_SYMPTOMS})\b", re.I)
_TELLS_OF_TROUBLE = re.compile(
    r"\b(?:fail\w*|however|caus(?:es?|ed|ing)|(?:result\w* in|lead\w* to)|otherwise|issue|problem|unexpected\w*)\b",
    re.I,
)
_REPORTED = re.compile(r"^Reported-\w+:", re.I | re.M)
# A squash lists its commits, and most features had a fix along the way.
_LISTED_OR_TRAILING = re.compile(r"^ *(?:[*-] |[\w-]+: ).*", re.M)
_FIX_PREFIX = re.compile(r"^(?:bug|hot)?fix(?:e[sd])?(?:\(.*?\))?!?:? +(?:for )?", re.I)
_CONVENTIONAL_PREFIX = re.compile(r"^fix(?:\(.*?\))?!?: ", re.I)
_READ_CHARACTERS = 10_000


class Signal(Enum):
    """How plainly a message says that it fixes a defect."""

    PLAIN = auto()
    HINTED = auto()


class Statement(NamedTuple):
    """A message's pointer to the change at fault."""

    commit: str | None = None
    """Perhaps abbreviated."""
    subject: str | None = None
    """It outlives a rebase, which the id does not."""
    number: int | None = None


def statements(subject: str, body: str) -> list[Statement]:
    if _REAPPLIES.match(subject):
        return []
    message = f"{subject}\n{body}"[:_READ_CHARACTERS]
    unwrapped = " ".join(message.split())
    numbers = _NAMED_NUMBER.findall(unwrapped) + _REVERTED_NUMBER.findall(subject)
    return [
        *(Statement(commit.lower(), quoted or None) for commit, quoted in _FIXES_LINE.findall(message)),
        *(Statement(commit.lower()) for commit in _NAMED_COMMIT.findall(unwrapped)),
        *(Statement(number=int(number)) for number in numbers),
    ]


def fix_signal(subject: str, body: str) -> Signal | None:
    subject, body = subject[:_READ_CHARACTERS], body[:_READ_CHARACTERS]
    if _OTHER_WORK.match(subject) or _REAPPLIES.match(subject):
        return None
    if _FIX_PREFIX.match(subject):
        return Signal.PLAIN
    if _NEW_WORK.match(_AREA.sub("", subject, 1)):
        return None
    story = _LISTED_OR_TRAILING.sub("", body)
    if _SAYS_FIX.search(subject) or _TELLS_OF_A_DEFECT.search(story):
        return Signal.PLAIN
    if _GUARDS.search(subject) or _TELLS_OF_TROUBLE.search(story) or _REPORTED.search(body):
        return Signal.HINTED
    return None


def words_of(subject: str, body: str = "") -> set[str]:
    story = _LISTED_OR_TRAILING.sub("", body[:_READ_CHARACTERS])
    return set(re.findall(r"[^\W\d_][^\W_]{2,}", f"{subject} {story}".lower()))


def defect_sentence(subject: str) -> str:
    """A first draft, for the lead to edit. A subject mostly names the remedy, so it must not pass for the defect."""
    title = without_numbers(subject) or "a commit with no message"
    return f"A later fix says: {_CONVENTIONAL_PREFIX.sub('', title)}"
