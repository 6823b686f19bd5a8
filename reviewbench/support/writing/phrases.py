"""Small pieces of English that messages share."""

import re
from collections.abc import Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Sequence[str], conjunction: str = "and") -> str:
    """Such as `a, b and c`."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def excerpt(value: object, length: int = 60) -> str:
    """One line of at most `length` characters, with none that could drive a terminal."""
    line = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", " ".join(str(value).split()))
    return line if len(line) <= length else line[: length - 1] + "…"
