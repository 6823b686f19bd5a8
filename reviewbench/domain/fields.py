"""Field types that accept values as people type them."""

import re
from functools import lru_cache
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from reviewbench.support import limits
from reviewbench.support.writing.phrases import excerpt

_COMPOUNDS = {
    word.replace("_", ""): word
    for word in ("tiebreak", "preexisting", "holdout", "timeout", "runtime", "unsupported", "unresolved", "not_a_claim")
}


@lru_cache(maxsize=1024)
def _squeeze(spelling: str) -> str:
    squeezed = re.sub(r"[\s_-]", "", spelling.lower())
    return _COMPOUNDS.get(squeezed, spelling.strip().lower())


def _fold(value: object) -> object:
    return _squeeze(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    # PostgreSQL rejects NUL in text.
    return text.replace("\x00", "\ufffd")


def _forward_slashes(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./")


AnyCase = BeforeValidator(_fold)
"""Reads `Supported `, `Tie-break` and `pre existing` as the vocabulary's words."""

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARACTERS, pattern=r"^[^\x00-\x1f]*$"
    ),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARACTERS), AfterValidator(_storable)]
Document = Annotated[str, StringConstraints(max_length=limits.DIFF_CHARACTERS), AfterValidator(_storable)]
FilePath = Annotated[Text, AfterValidator(_forward_slashes)]
Flag = Annotated[bool, AnyCase]
Ordinal = Annotated[int, Field(ge=1, lt=2**31)]
# Tools write line 0 for a claim about a whole file.
Line = Annotated[int, Field(ge=0, lt=2**31), AfterValidator(lambda line: line or None)]
Number = Annotated[float, Field(allow_inf_nan=False, gt=-1e15, lt=1e15)]
Amount = Annotated[Number, Field(ge=0)]
Timestamp = Annotated[Amount, Field(lt=1e11)]
"""Seconds since 1970. A time in milliseconds is past the limit."""


def as_it_looks(name: str) -> str:
    """The same for names that differ only in letter case, spacing or the encoding of a letter."""
    return " ".join(normalize("NFKC", normalize("NFKC", name).casefold()).split())


def explain(error: ValidationError) -> str:
    """The first problem that pydantic found, as a plain clause."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"'{field}' is required and has no value"
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
        return f"{field}: {cause}" if field else cause
    cause = problem["msg"][0].lower() + problem["msg"][1:]
    if problem["type"] == "string_pattern_mismatch":
        cause = "it holds a line break or another character that is not allowed here"
    return f"'{field}' is '{excerpt(problem['input'])}': {cause}" if field else cause
